package runner

import (
	"fmt"
	"regexp"
	"strings"

	"meshbench/bench/journal"
	"meshbench/rig"
)

var (
	// whichCore differs between crashes at one place.
	whichCore = regexp.MustCompile(`Core +\d+ | on core \d+`)
	// firstCall matches the start of a backtrace: an address, or a name and a line.
	firstCall = regexp.MustCompile(`0x[[:xdigit:]]+|\w+ at [^\s,]+`)
)

// crashOf describes the incident that ended a trial. Its place is the panic's first
// line and the innermost call; a board that only reset has none.
func crashOf(on *rig.Rig, incident string) *journal.Crash {
	for _, board := range on.Boards() {
		role := board.Identity().Role.Short()
		cause, backtrace, _ := strings.Cut(board.Vitals().Crash, " Backtrace:")
		if cause == "" || !strings.HasPrefix(incident, role+":") {
			continue
		}
		place := strings.TrimSuffix(cause, ".")
		if call := firstCall.FindString(backtrace); call != "" {
			place += ", in " + call
		}
		place = on.Recorder.Mask(whichCore.ReplaceAllString(place, ""))
		return &journal.Crash{Meaning: fmt.Sprintf("The %s crashed: %s.", role, place), Place: "A board crashed: " + place + "."}
	}
	return &journal.Crash{Meaning: "A board went down by itself (" + incident + ")."}
}
