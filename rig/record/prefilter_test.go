package record

import (
	"testing"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

func TestNoPieceOfALineSievesItsEventOut(t *testing.T) {
	logged := func(text string) event.Event {
		return event.Event{Board: wire.Sensor, Line: &event.Line{Kind: event.Log, Level: "W", UptimeMS: 7654321, Tag: "aht20", Text: text}}
	}
	for _, e := range []event.Event{
		logged("id=7ff84f1af6_x max98357温度 \x1b12345678 free_8000123"),
		logged("One\ntwo\ttimes\x1bfeed\xffZ9\u200bad_id\U000e0001x\U0010ffffc0de 温度 Été \ufffdq"),
		logged("5\u212aelvin"),
		logged("m\u0130xture"),
		{Origin: event.Node, LLM: &event.LLM{Call: 12, Body: "{}"}},
		{Origin: event.Harness, LLM: &event.LLM{Call: 12, Status: 429}},
		{Origin: event.Node, Chat: &event.Chat{Channel: "cli", ChatID: "room", Text: "Hi"}},
		{Board: wire.Control, Effect: &wire.Effect{Pin: 48, Signal: wire.SignalLight}},
		{Mark: &event.Mark{Kind: event.TrialBegan, ID: "7ff84f1af6", Text: "policy/expired"}},
		{Incident: &event.Incident{Kind: event.LinkLost, Link: event.BrokerLink, Detail: "EOF"}},
		{Message: &event.Message{Topic: "alerts", Payload: "hot"}},
	} {
		encoded := appendBatch(nil, []*event.Event{&e})
		line := []rune(string(AppendLine(nil, &e)))
		for from := range line {
			for to := from + 1; to <= min(from+16, len(line)); to++ {
				if text := string(line[from:to]); !newPrefilter(text).mayHold(encoded) {
					t.Errorf("a search for %q misses %q", text, string(line))
				}
			}
		}
	}
}
