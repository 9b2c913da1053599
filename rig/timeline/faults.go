package timeline

import "meshbench/rig/event"

// Faults returns a span for each injected fault, from its start to its healing.
// They lie beside the stages, and are no part of the total.
func Faults(events []*event.Event) []Span {
	var spans []Span
	healed := 0
	for _, e := range events {
		switch {
		case e.Incident == nil:
		case e.Incident.Kind == event.Fault:
			spans = append(spans, Span{Stage: Stage(e.Incident.Detail), Lane: "fault", Start: e.At, End: events[len(events)-1].At})
		case e.Incident.Kind == event.Healed && healed < len(spans):
			spans[healed].End = e.At
			healed++
		}
	}
	return spans
}
