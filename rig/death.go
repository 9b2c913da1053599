package rig

import (
	"fmt"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// lastOutput is how much of a dead node's output is shown.
const lastOutput = 600

// Death is the event for an emulated node that ended by itself.
func Death(role wire.Role, status string, output []byte) event.Event {
	detail := "the node ended with " + status
	if len(output) > 0 {
		detail += fmt.Sprintf(", and its last output was %q", output[max(0, len(output)-lastOutput):])
	}
	return event.Event{Origin: event.Node, Board: role, Incident: &event.Incident{Kind: event.PowerOff, Detail: detail}}
}
