package runner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"meshbench/bench/journal"
	"meshbench/firmware/wire"
	"meshbench/reports/render/words"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

var (
	// whichCore differs between crashes at one place.
	whichCore = regexp.MustCompile(`Core +\d+ | on core \d+`)
	// firstCall matches the start of a backtrace: an address, or a name and a line.
	firstCall = regexp.MustCompile(`0x[[:xdigit:]]+|\w+ at [^\s,]+`)
)

// crashOf describes the incident that ended a trial. Its place is the panic's first
// line and the innermost call; a board that only reset has none.
func crashOf(trial *step.Record, mask func(string) string) *journal.Crash {
	at := slices.IndexFunc(trial.Events, func(e *event.Event) bool { return e.Incident != nil && e.Incident.Kind == event.Crash })
	if at < 0 {
		return &journal.Crash{Meaning: "A board went down by itself (" + words.Headline(mask(trial.Reason)) + ")."}
	}
	crash, place := trial.Events[at], ""
	if call := innermostCall(trial.Events, crash.Board); call != "" {
		place = " in " + call
	}
	place = mask(place + ": " + words.Sentence(whichCore.ReplaceAllString(crash.Incident.Detail, "")))
	return &journal.Crash{Meaning: "The " + crash.Board.Short() + " crashed" + place, Place: "A board crashed" + place}
}

// innermostCall reads a board's first backtrace, by name if the rig could decode it.
func innermostCall(events []*event.Event, board wire.Role) (call string) {
	for _, e := range events {
		switch {
		case e.Board != board:
		case e.Incident != nil && e.Incident.Kind == event.Decoded:
			return cmp.Or(firstCall.FindString(e.Incident.Detail), call)
		case e.Line != nil && call == "":
			_, backtrace, _ := strings.Cut(e.Line.Text, "Backtrace:")
			call = firstCall.FindString(backtrace)
		}
	}
	return call
}
