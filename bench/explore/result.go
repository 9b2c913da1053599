package explore

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"meshbench/reports/render/words"
)

// Result is what a search did and found.
type Result struct {
	Seed int64
	// Failures are sorted by their ids, and Known as they were first met.
	Failures []Found
	Known    []Failure
	// Sequences counts all that were played, and Unjudged those that could not be taken to their
	// end, as when a step needs the broker that a fault has stopped.
	Sequences, Unjudged int
	// Blocks counts the basic blocks that were reached, in each role's program.
	Blocks          int
	Simulated, Took time.Duration
}

// Found is a failure, and the scenario file that repeats it.
type Found struct {
	Failure
	Path  string
	Steps int
	// Unshrunk is set if the search ended before shrinking did.
	Unshrunk bool
}

// String sums the search up.
func (r Result) String() string {
	text := fmt.Sprintf("Explored %.1f simulated hours in %s with seed %d: %s, %s reached, %s, %d known.", r.Simulated.Hours(),
		r.Took.Round(time.Second), r.Seed, words.Count(r.Sequences, "sequence"), words.Count(r.Blocks, "block"),
		words.Count(len(r.Failures), "failure"), len(r.Known))
	if r.Unjudged > 0 {
		text += fmt.Sprintf(" %d could not be played to the end.", r.Unjudged)
	}
	return text
}

// doubt is why a search that found no fault of the firmware's is no pass either, or nil.
func (r Result) doubt() error {
	switch {
	case slices.ContainsFunc(r.Failures, func(f Found) bool { return !f.isError() }):
	case len(r.Failures) > 0:
		return errors.New("a sequence could not be simulated, so there is no verdict")
	case 2*r.Unjudged > r.Sequences:
		return errors.New("most sequences could not be played, so there is no verdict")
	}
	return nil
}
