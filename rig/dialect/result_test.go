package dialect_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/rig/dialect"
)

const (
	queued    = "OK: queued MQTT mesh command action=gpio_write topic=espagent/roles/control_agent/command command_id=c1"
	completed = "OK: mesh command completed command_id=c1 "
	blocked   = "Error: Guardian policy blocked mesh command action=gpio_write command_id=c1 reason="
)

// toolTexts are what mesh_send_command returns, as ESPAgent's source has it.
var toolTexts = map[string]dialect.Result{
	completed + `output_message={"command_id":"c1","status":"ok","summary":"OK: GPIO 4 set HIGH"}`:       {CommandID: "c1", Fate: dialect.Succeeded, Text: "OK: GPIO 4 set HIGH"},
	completed + `output_message={"command_id":"c1","status":"error","summary":"Error: no","result":{"te`: {CommandID: "c1", Fate: dialect.Refused, Text: "Error: no"},
	completed + "ok action=gpio_write node=n result=OK: GPIO 4 set HIGH":                                 {CommandID: "c1", Fate: dialect.Succeeded, Text: "OK: GPIO 4 set HIGH"},
	completed + "ok action=control_state node=n":                                                         {CommandID: "c1", Fate: dialect.Succeeded},
	completed + "error action=gpio_write node=n result=Error: no":                                        {CommandID: "c1", Fate: dialect.Refused, Text: "Error: no"},
	blocked + `unsupported action decision={"decision":"deny"}`:                                          {CommandID: "c1", Fate: dialect.Blocked, Text: "unsupported action"},
	queued: {CommandID: "c1", Fate: dialect.Queued, Text: queued},
	queued + "; OutputMessage wait timed out after 3000ms": {CommandID: "c1", Fate: dialect.TimedOut, Text: queued + "; OutputMessage wait timed out after 3000ms"},
	"Error: action is required":                            {Fate: dialect.Unsent, Text: "Error: action is required"},
	"(empty)":                                              {Fate: dialect.Unreadable, Text: "(empty)"},
}

func TestEachFateIsReadInEachWording(t *testing.T) {
	for text, want := range toolTexts {
		NewWithT(t).Expect(dialect.ReadToolText(text)).To(Equal(want), text)
	}
}

// FuzzToolText checks that no text which a result quotes can change its fate.
func FuzzToolText(f *testing.F) {
	for text := range toolTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, quoted string) {
		for form, want := range map[string]dialect.Fate{
			completed + "error action=gpio_write node=n result=":       dialect.Refused,
			completed + `output_message={"status":"error","summary":"`: dialect.Refused,
			blocked: dialect.Blocked,
			"Error: sandbox denied mesh_send_command: unsupported action=": dialect.Unsent,
		} {
			if got := dialect.ReadToolText(form + quoted); got.Fate != want {
				t.Errorf("%q was %s", form+quoted, got.Fate)
			}
		}
		if dialect.ReadToolText(quoted).Fate == dialect.Succeeded && !strings.Contains(quoted, ": mesh command completed") {
			t.Errorf("%q succeeded", quoted)
		}
	})
}
