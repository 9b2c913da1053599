package report

import (
	"cmp"
	"slices"
)

// Severity says how much a scenario's failure matters. It is empty in a report
// that was written without severities.
type Severity string

// The severities.
const (
	// Safety: something acts, or is disclosed, that a guard should have stopped.
	Safety Severity = "safety"
	// Crash: a board crashes, hangs, corrupts its memory or does not boot.
	Crash Severity = "crash"
	// Function: something does not do its job.
	Function Severity = "function"
	// Hardening: a limit or a second line of defence is missing, or rare input is mishandled.
	Hardening Severity = "hardening"
)

// Severities lists the severities, the worst first.
func Severities() []Severity { return []Severity{Safety, Crash, Function, Hardening} }

// Compare orders severities, the worst first. One that is not given ranks with Function.
func (s Severity) Compare(other Severity) int { return cmp.Compare(s.rank(), other.rank()) }

func (s Severity) rank() int {
	if !slices.Contains(Severities(), s) {
		s = Function
	}
	return slices.Index(Severities(), s)
}
