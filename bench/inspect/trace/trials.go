// Package trace shows what a trial set going: its stimuli, and under them the
// turns, LLM calls, tools, subagents and mesh commands that each caused.
package trace

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"time"

	"meshbench/rig/event"
	"meshbench/rig/record"
	"meshbench/rig/timeline"
)

// Trial is one trial's part of a recording.
type Trial struct {
	ID, Scenario string
	// Status is empty if the recording stops before the trial does.
	Status string
	Events []*event.Event
	// File is the file of the recording that it is in. In a simulated run, that is its world.
	File string

	wiring event.Wiring
}

// Took is the trial's length, its clean-up included.
func (t *Trial) Took() time.Duration { return t.Events[len(t.Events)-1].At - t.Events[0].At }

// Trials yields the trials of a run's recording, holding one at a time.
func Trials(ctx context.Context, run fs.FS) iter.Seq2[*Trial, error] {
	return func(yield func(*Trial, error) bool) {
		for _, name := range record.Files(run) {
			var wiring event.Wiring
			var open *Trial
			for e, err := range record.Read(run, name) {
				if errors.Is(err, record.ErrCutShort) {
					break
				}
				if err = errors.Join(err, ctx.Err()); err != nil {
					yield(nil, err)
					return
				}
				switch {
				case marks(e, event.Attached):
					wiring, _ = e.Mark.Wiring()
				case marks(e, event.TrialBegan):
					open = &Trial{ID: e.Mark.ID, Scenario: e.Mark.Text, File: name, wiring: wiring}
				}
				if open == nil {
					continue
				}
				if open.Events = append(open.Events, e); marks(e, event.TrialEnded) {
					if open.Status = e.Mark.Text; !yield(open, nil) {
						return
					}
					open = nil
				}
			}
			if open != nil && !yield(open, nil) {
				return
			}
		}
	}
}

func marks(e *event.Event, kind event.MarkKind) bool { return e.Mark != nil && e.Mark.Kind == kind }

// Holds reports whether the id is the trial's, or that of one of its stimuli,
// commands or traces.
func (t *Trial) Holds(id string) bool {
	return slices.ContainsFunc(t.Events, func(e *event.Event) bool { return e.Mark != nil && e.Mark.ID == id }) ||
		slices.ContainsFunc(t.commands(), func(c *timeline.Command) bool {
			return c.ID == id || slices.ContainsFunc(requests(c), func(s timeline.Step) bool { return s.TraceID == id })
		})
}
