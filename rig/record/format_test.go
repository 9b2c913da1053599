package record_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// everyField is what testdata/format-1.zst holds. That file never changes: gob
// goes by the names of fields, so renaming one would empty it in users' runs.
func everyField() []*event.Event {
	return []*event.Event{
		{At: 1, Origin: event.Node, Board: wire.Sensor, Line: &event.Line{Kind: event.Log, Level: "I", UptimeMS: 5, Tag: "tag", Text: "text"}},
		{At: 2, Origin: event.Harness, Message: &event.Message{Topic: wire.PolicyCheck, Payload: "{}", Retained: true}},
		{At: 3, LLM: &event.LLM{Call: 1, Script: "script", Path: "/v1/messages", Status: 200, Body: "{}"}},
		{At: 4, Effect: &wire.Effect{Pin: 1, Signal: "pwm", Level: 1, R: 2, G: 3, B: 4, PulseUS: 5, DutyPercent: 6, FrequencyHz: 7}},
		{At: 5, Chat: &event.Chat{Channel: "feishu", ChatID: "chat", Text: "text"}},
		{At: 6, Incident: &event.Incident{Kind: event.LinkLost, Link: event.ConsoleLink, Detail: "EOF"}},
		{At: 7, Mark: &event.Mark{Kind: event.Stimulus, ID: "a.1", Parent: "a", Text: "text"}},
	}
}

func TestAStoredRecordingOpensWhole(t *testing.T) {
	g := NewWithT(t)
	stored, err := os.ReadFile("testdata/format-1.zst")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(read(stored)).To(Equal(everyField()))
}
