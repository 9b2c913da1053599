package runner

import (
	"slices"
	"strings"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
)

// excerpt bounds the evidence in a report; the recording has all of it.
type excerpt struct{ lines, lineBytes int }

var (
	failureExcerpt = excerpt{lines: 80, lineBytes: 600}
	knownExcerpt   = excerpt{lines: 20, lineBytes: 200}
	slowestExcerpt = excerpt{lines: 40, lineBytes: 140}
)

// of chooses the events that tell most about a trial. If there are too many, it
// keeps the start, which shows what was asked; the end, which shows what came of
// it; and between them what moved a pin or began a stage.
func (x excerpt) of(events []*event.Event, spans []timeline.Span) []*event.Event {
	events = withoutRepeats(events)
	landmark := func(e *event.Event) bool {
		return e.Effect != nil || slices.ContainsFunc(spans, func(s timeline.Span) bool { return s.Start == e.At })
	}
	start, surplus := x.lines/4, len(events)-x.lines
	if surplus <= 0 {
		return events
	}
	kept := slices.Clone(events[:start])
	for _, e := range events[start : len(events)-start] {
		if surplus > 0 && !landmark(e) {
			surplus--
		} else {
			kept = append(kept, e)
		}
	}
	return append(kept[:len(kept)-surplus], events[len(events)-start:]...)
}

// shorten keeps the start and the end of lines that were chosen for a longer excerpt.
func (x excerpt) shorten(lines []report.Line) []report.Line {
	start := min(x.lines/4, len(lines))
	lines = slices.Concat(lines[:start], lines[max(start, len(lines)-x.lines+start):])
	for i := range lines {
		lines[i].Text = words.Clip(lines[i].Text, x.lineBytes)
	}
	return lines
}

// withoutRepeats leaves out what says nothing new. Every node logs each message
// that it sends or hears, which would bury the rest; only that a command was
// heard is new.
func withoutRepeats(events []*event.Event) []*event.Event {
	published := map[event.Payload]bool{}
	for _, e := range events {
		if e.Message != nil && !e.Message.IsCommand() {
			published[e.Message.Payload] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(events), func(e *event.Event) bool {
		if e.Line == nil {
			return e.Mark != nil
		}
		quote := strings.IndexByte(e.Line.Text, '{')
		return e.Line.Kind == event.Prompt || e.Line.Kind == event.Echo || e.Line.Text == "" ||
			e.Line.Level == "I" && quote >= 0 && published[event.Payload(e.Line.Text[quote:])]
	})
}
