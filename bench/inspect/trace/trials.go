// Package trace shows what a trial set going: its stimuli, and under them the
// turns, LLM calls, tools, subagents and mesh commands that each caused.
package trace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strings"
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
	// Defects are those that were met before the next trial began. The first trial has those of the boot too.
	Defects []*event.Event
	// Session is the part of the recording that it is in. In a simulated run, that is its world.
	Session record.Session

	wiring event.Wiring
}

// Took is the trial's length, its clean-up included.
func (t *Trial) Took() time.Duration { return t.Events[len(t.Events)-1].At - t.Events[0].At }

// Trials yields the trials of a run's recording, holding one at a time.
func Trials(ctx context.Context, run fs.FS) iter.Seq2[*Trial, error] {
	return func(yield func(*Trial, error) bool) {
		for session, events := range record.Sessions(run) {
			var wiring event.Wiring
			trial := new(Trial)
			for e, err := range events {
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
					if trial.ID != "" {
						if !yield(trial, nil) {
							return
						}
						trial = new(Trial)
					}
					trial.ID, trial.Scenario, trial.Session, trial.wiring = e.Mark.ID, e.Mark.Text, session, wiring
				}
				trial.add(e)
			}
			if trial.ID != "" && !yield(trial, nil) {
				return
			}
		}
	}
}

func (t *Trial) add(e *event.Event) {
	if isDefect(e) {
		t.Defects = append(t.Defects, e)
	}
	if t.ID == "" || t.Status != "" {
		return
	}
	if t.Events = append(t.Events, e); marks(e, event.TrialEnded) {
		t.Status = e.Mark.Text
	}
}

// Outcome is the trial's status in words. A defect does not end a trial, so one that met it may have passed.
func (t *Trial) Outcome() string {
	if t.Status == event.TrialPassed && len(t.Defects) > 0 {
		return "passed its checks, but met a defect"
	}
	return cmp.Or(t.Status, "cut short")
}

func isDefect(e *event.Event) bool { return e.Incident != nil && e.Incident.Kind == event.Defect }

func headline(defect *event.Event) string {
	line, _, _ := strings.Cut(defect.Incident.Detail, "\n")
	return line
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
