package event_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"meshbench/rig/event"
)

func FuzzPayload(f *testing.F) {
	const output = `{"schema":"espagent.output.v1","type":"output","event":"mesh_command_result","command_id":"cmd-7","summary":"OK: \u4e2d"}`
	for _, seed := range []string{output, output[:90], output[:len(output)-5], `{"command_id":7}`, "\x1b[2J\xff", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		message := &event.Message{Topic: "agent/timeline", Payload: event.Payload(text)}
		if shown := (&event.Event{Message: message}).String(); strings.ContainsFunc(shown, unicode.IsControl) || !utf8.ValidString(shown) {
			t.Errorf("%q could steer a terminal", shown)
		}
		if got, want := message.Payload.Valid(), json.Valid([]byte(text)); got != want {
			t.Errorf("Valid() = %v, want %v", got, want)
		}
		// However a payload is cut, the id that came before the cut is read.
		if id := event.Payload(`{"command_id":"cmd-7",` + text).CommandID(); id != "cmd-7" {
			t.Errorf("CommandID() = %q", id)
		}
	})
}
