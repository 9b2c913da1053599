package step

import (
	"slices"
	"time"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
)

// Record is all that is kept of a trial: what happened, what it measured, and how it ended.
type Record struct {
	// ID is empty if the spec stopped outside any trial, as when it is skipped.
	ID    string
	Start time.Duration
	// Events are those of the trial that are still in the recorder's window.
	Events []*event.Event
	Spans  []timeline.Span

	// Timed is set if the trial measured a latency, which is the sum of its spans.
	Timed bool
	// FloorMS is a round trip without firmware, taken right after; zero if none.
	FloorMS float64
	// The counts go on growing until the series ends, as late messages arrive.
	Messages, MessageBytes int
	LLMCalls, PromptBytes  int
	// UsageBefore is read before the first trial of a timed series, and UsageAfter
	// after the last. They are nil elsewhere, and if the rig cannot tell.
	UsageBefore, UsageAfter map[wire.Role]chip.Usage
	Values                  []Value
	Notes                   []string

	// If none of these three is set, the firmware failed.
	Passed, Skipped, RigFault bool
	// TimedOut is set if it ended by waiting in vain.
	TimedOut bool
	// Crashed is set if it ended because a board went down by itself.
	Crashed bool
	// Reason is why it did not pass, and At the spec's line, as "file:line".
	Reason, At string
	// Excuse is a fault of the bench that may have caused the failure.
	Excuse string
}

// Took is the trial's latency, or its length if it measured none.
func (r *Record) Took() time.Duration { return r.Spans[len(r.Spans)-1].End - r.Spans[0].Start }

// Record brings the trial's record up to date. If an incident decides the trial, that is its reason.
func (t *Trial) Record() *Record {
	r, history := t.record, t.began
	r.ID, r.Start, r.RigFault, r.TimedOut = t.ID, t.start, t.rigFault, t.series.timedOut
	r.Events, _ = history.Rest() // evidence may be partial
	if incident, rigFault := t.decisiveIncident(); incident != "" {
		r.Reason, r.RigFault, r.Crashed = incident, rigFault, !rigFault
	}

	interval := Interval{Lane: wire.Coordinator.Short(), From: t.start, To: t.Rig.Recorder.Now()}
	if t.measured != nil {
		interval = *t.measured
	}
	own := slices.DeleteFunc(slices.Clone(r.Events), func(e *event.Event) bool { return t.series.ownerOf(e) != r })
	r.Spans = timeline.Spans(own, interval.Lane, interval.From, interval.To)
	return r
}

// Failure is the Record of a trial that has failed. The firmware is blamed only
// if the bench finds nothing wrong with itself.
func (t *Trial) Failure() *Record {
	t.Rig.SettlePanics(t.ctx)
	r := t.Record()
	if r.Reason == "" && !r.RigFault {
		r.Excuse = t.excuse()
		r.RigFault = r.Excuse != ""
	}
	return r
}
