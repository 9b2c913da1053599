package step

import (
	"slices"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// Flush returns once the harness has read all that the boards will print or publish
// about what they were asked before.
func (t *Trial) Flush() {
	t.Fence(wire.Sensor)
	t.Fence(wire.Control)
	t.Drain()
}

// Drain returns once the harness has read what the boards have printed or published so far.
func (t *Trial) Drain() {
	t.Must(t.Rig.AwaitIdle(t.ctx))
	t.flushMesh()
	for _, board := range t.Rig.Boards() {
		if role := board.Identity().Role; !t.off[role] {
			t.Console(role, "wifi_status")
		}
	}
}

// First returns the first event so far that matches and names no fence, and moves past
// them all. Nil shows that there will be none only after Flush.
func (w *Watch) First(match func(*event.Event) bool) *event.Event {
	events, err := w.cursor.Rest()
	w.t.Must(err)
	for _, e := range events {
		if match(e) && !slices.ContainsFunc(w.t.fences, func(id string) bool { return strings.Contains(e.String(), id) }) {
			return e
		}
	}
	return nil
}
