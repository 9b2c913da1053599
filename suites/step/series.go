package step

import (
	"context"
	"math/rand/v2"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

// Series is the trials of one scenario in one round. Scenarios never see it;
// package engine drives it.
type Series struct {
	// Timed is set if the trials measure latency.
	Timed bool
	// Fail ends the spec, as Gomega's handler does.
	Fail func(message string, callerSkip ...int)

	ctx      context.Context
	rig      *rig.Rig
	scenario string
	rand     *rand.Rand
	ids      *IDs

	// owners maps command ids and script names to the trials that count them.
	owners   map[string]*Record
	counted  record.Cursor
	targets  roles
	timedOut bool
}

// NewSeries prepares the trials of a scenario.
func NewSeries(ctx context.Context, r *rig.Rig, scenario string, random *rand.Rand, ids *IDs) *Series {
	flushPins(ctx, r)
	return &Series{
		ctx: ctx, rig: r, scenario: scenario, rand: random, ids: ids,
		owners: map[string]*Record{}, counted: r.Recorder.Cursor(), targets: roles{},
	}
}

// flushPins keeps the last effects of one scenario out of the next. A probe that
// fails here fails again in the step that needs it.
func flushPins(ctx context.Context, r *rig.Rig) {
	ctx, cancel := r.Patiently(ctx, 0)
	defer cancel()
	for _, board := range r.Boards() {
		if board.Probe != nil {
			_ = board.Probe.Flush(ctx)
		}
	}
}

// Usage reads what the firmware has used so far, or returns nil if the rig cannot tell.
func (s *Series) Usage() map[wire.Role]chip.Usage {
	usage, _ := s.rig.Usage(s.ctx) // an interruption also ends the next trial
	return usage
}

func (s *Series) ownerOf(e *event.Event) *Record {
	switch {
	case e.Message != nil:
		return s.owners[e.Message.Payload.CommandID()]
	case e.LLM != nil:
		return s.owners[e.LLM.Script]
	}
	return nil
}

func (s *Series) count() {
	events, _ := s.counted.Rest() // a trial long enough to overrun is not a timed one
	for _, e := range events {
		owner := s.ownerOf(e)
		switch {
		case owner == nil || e.Origin != event.Node:
		case e.Message != nil:
			owner.Messages++
			owner.MessageBytes += len(e.Message.Payload)
		default:
			owner.LLMCalls++
			owner.PromptBytes += len(e.LLM.Body)
		}
	}
}

// Own marks a command id or a script's name as the trial's, for its stages and counts.
func (t *Trial) Own(ids ...string) {
	for _, id := range ids {
		if id != "" {
			t.series.owners[id] = t.record
		}
	}
}
