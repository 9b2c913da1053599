// Package timeline rebuilds mesh commands from their events, and divides the time
// that a request took into stages.
//
// A stage runs from one named event to the next, so stages add up to the total:
//
//	agent      the start, or an LLM response, to whatever comes next
//	llm        an LLM request to its response
//	policy     a policy check to its decision
//	dispatch   the decision to the command
//	execution  the command to its result
//	return     the result to whatever comes next
package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// Stage names a part of a request's time.
type Stage string

// The stages.
const (
	Agent     Stage = "agent"
	LLM       Stage = "llm"
	Policy    Stage = "policy"
	Dispatch  Stage = "dispatch"
	Execution Stage = "execution"
	Return    Stage = "return"
)

// Span is one stretch of a stage, in the lane of whoever was at work.
type Span struct {
	Stage      Stage
	Lane       string
	Start, End time.Duration
}

// Spans divides the time from start to end by the events given, which should be
// only the request's own. The request began on the board in the given lane.
func Spans(events []*event.Event, lane string, start, end time.Duration) []Span {
	spans := []Span{{Stage: Agent, Lane: lane, Start: start}}
	events = slices.DeleteFunc(slices.Clone(events), func(e *event.Event) bool { return e.At < start })
	for _, e := range events {
		switch {
		case e.LLM == nil || e.At > end:
		case e.Origin == event.Node:
			spans = append(spans, Span{Stage: LLM, Lane: "llm", Start: e.At})
		default:
			spans = append(spans, Span{Stage: Agent, Lane: lane, Start: e.At})
		}
	}
	for _, c := range Commands(events) {
		spans = append(spans, c.stages(lane, end)...)
	}

	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	for i := range spans {
		spans[i].End = end
		if i+1 < len(spans) {
			spans[i].End = spans[i+1].Start
		}
	}
	return spans
}

// stages begins each stage at the first step of its kind. It keeps an effect from
// preceding its cause, or following the end, which the broker's delivery order
// and the observer's delay would otherwise allow.
func (c *Command) stages(home string, end time.Duration) []Span {
	var spans []Span
	var latest time.Duration
	begin := func(stage Stage, lane string, steps []Step) {
		if len(steps) > 0 {
			latest = min(max(latest, steps[0].Event.At), end)
			spans = append(spans, Span{Stage: stage, Lane: lane, Start: latest})
		}
	}
	begin(Policy, wire.Guardian.Short(), c.Checks)
	begin(Dispatch, home, c.Decisions)
	if len(c.Sent) > 0 {
		begin(Execution, targetLane(c.Sent[0]), c.Sent)
	}
	begin(Return, home, c.Results)
	return spans
}

func targetLane(sent Step) string {
	for _, role := range wire.MeshRoles() {
		if strings.Contains(string(sent.Event.Message.Topic), role.Short()) {
			return role.Short()
		}
	}
	return sent.Role.Short()
}
