package rig

import (
	"bytes"
	"fmt"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// lastOutput is how much of a dead node's output is shown.
const lastOutput = 600

// Death is the event for an emulated node that ended by itself.
func Death(role wire.Role, status string, output []byte) event.Event {
	from := max(0, len(output)-lastOutput)
	// A Go stack trace has its cause at the top.
	if at := bytes.Index(output, []byte("panic: ")); at >= 0 {
		from = min(from, at)
	}
	detail := "the node ended with " + status
	if len(output) > 0 {
		detail += fmt.Sprintf(", and its last output was %.*q", lastOutput, output[from:])
	}
	return event.Event{Origin: event.Node, Board: role, Incident: &event.Incident{Kind: event.PowerOff, Detail: detail}}
}

// deathError ends a wait for a node that has ended.
type deathError string

func (e deathError) Error() string { return string(e) }

// death adds the last console output to a node's end.
func (b *Board) death(end *event.Incident) deathError {
	b.mu.Lock()
	last := b.monitor.lastLines
	b.mu.Unlock()
	var lines []string
	for _, e := range last {
		if e != nil {
			lines = append(lines, b.recorder.MaskEvent(e).String())
		}
	}
	if words := strings.TrimSpace(strings.Join(append(lines, b.Console.Unfinished()), "\n")); words != "" {
		return deathError(fmt.Sprintf("%s; its console ended with %q", end.Detail, words[max(0, len(words)-lastOutput):]))
	}
	return deathError(end.Detail)
}
