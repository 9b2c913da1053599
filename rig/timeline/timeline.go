// Package timeline divides the time that a request took into stages.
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

// meshOrder is the order in which one command's stages begin.
var meshOrder = []Stage{Policy, Dispatch, Execution, Return}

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
	commands := map[string]map[Stage]Span{}
	var ids []string
	for _, e := range events {
		switch {
		case e.At < start:
		case e.LLM != nil && e.At > end:
		case e.LLM != nil && e.Origin == event.Node:
			spans = append(spans, Span{Stage: LLM, Lane: "llm", Start: e.At})
		case e.LLM != nil:
			spans = append(spans, Span{Stage: Agent, Lane: lane, Start: e.At})
		case e.Message != nil:
			span, ok := begunBy(e, lane)
			if !ok {
				continue
			}
			id := e.Message.Payload.CommandID()
			if commands[id] == nil {
				commands[id], ids = map[Stage]Span{}, append(ids, id)
			}
			if _, repeat := commands[id][span.Stage]; !repeat {
				commands[id][span.Stage] = span
			}
		}
	}
	for _, id := range ids {
		spans = append(spans, inCausalOrder(commands[id], end)...)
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

// inCausalOrder keeps an effect from preceding its cause, or the end, which the
// broker's delivery order and the observer's delay would otherwise allow.
func inCausalOrder(begun map[Stage]Span, end time.Duration) []Span {
	var spans []Span
	var latest time.Duration
	for _, stage := range meshOrder {
		if span, ok := begun[stage]; ok {
			latest = min(max(latest, span.Start), end)
			span.Start = latest
			spans = append(spans, span)
		}
	}
	return spans
}

// begunBy returns the stage that a message begins, if it begins one.
func begunBy(e *event.Event, home string) (Span, bool) {
	span, m := Span{Lane: home, Start: e.At}, e.Message
	switch {
	case m.Topic == wire.PolicyCheck:
		span.Stage, span.Lane = Policy, wire.Guardian.Short()
	case m.Topic == wire.Decision:
		span.Stage = Dispatch
	case m.IsCommand():
		span.Stage, span.Lane = Execution, targetLane(m)
	case m.IsResult():
		span.Stage = Return
	}
	return span, span.Stage != ""
}

func targetLane(command *event.Message) string {
	for _, role := range wire.MeshRoles() {
		if strings.Contains(string(command.Topic), role.Short()) {
			return role.Short()
		}
	}
	return wire.Role(command.Payload.Text("target_role")).Short()
}
