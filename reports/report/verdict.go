package report

import (
	"slices"
)

// Outcome is what a whole run says about the firmware.
type Outcome string

// The outcomes of a run, which map to exit statuses 0, 1 and 3.
const (
	RunPassed Outcome = "passed"
	RunFailed Outcome = "failed"
	NoVerdict Outcome = "none"
)

// Verdict is a run's outcome and, unless it passed, the reasons for it.
type Verdict struct {
	Outcome Outcome  `json:"outcome"`
	Reasons []string `json:"reasons,omitempty"`
}

// Verdict judges the run. A failure outranks whatever would void a pass, except
// an interruption, which may itself have caused the failure.
func (r *Report) Verdict() Verdict {
	var failures []string
	if failed := r.withStatus(Failed); len(failed) > 0 {
		failures = []string{ListWorstFirst("failed", failed)}
	}
	doubts := r.Doubts()
	switch {
	case r.WasInterrupted():
		return Verdict{NoVerdict, slices.Concat(doubts, failures)}
	case len(failures) > 0:
		return Verdict{RunFailed, slices.Concat(failures, doubts)}
	case len(doubts) > 0:
		return Verdict{NoVerdict, doubts}
	}
	return Verdict{Outcome: RunPassed}
}

// WasInterrupted reports whether something other than a fault of the rig kept
// the run from its end. A run that was killed had no time to say so.
func (r *Report) WasInterrupted() bool {
	return !r.Complete && (r.Interrupted || len(r.Faults) == 0)
}

// NothingJudged is the doubt about a run that says nothing of the firmware.
const NothingJudged = "no scenario was judged, the referee's rules aside"

// Doubts lists what keeps the run from counting as a pass, failures aside.
func (r *Report) Doubts() []string {
	var doubts []string
	if !r.Complete {
		doubts = append(doubts, "the run is incomplete")
	}
	for _, fault := range r.Faults {
		doubts = append(doubts, "rig fault: "+fault)
	}
	if lost := r.withStatus(Error); len(lost) > 0 {
		doubts = append(doubts, ListWorstFirst("lost to a rig error", lost))
	}
	return slices.Concat(doubts, r.unjudged(), r.unmeasuredBudgets())
}

func (r *Report) unjudged() []string {
	judged := map[string]bool{}
	for _, s := range r.Scenarios {
		if s.Status.Judged() && s.Suite != BudgetSuite {
			judged[s.Suite] = true
		}
	}
	if len(judged) == 0 || len(judged) == 1 && judged[RefereeSuite] {
		return []string{NothingJudged}
	}
	var doubts []string
	for _, suite := range r.Selection.Suites {
		if r.Selection.Named && !judged[suite] && !r.leftToOtherShards(suite) {
			doubts = append(doubts, "no scenario was judged in suite "+suite)
		}
	}
	return doubts
}

// leftToOtherShards reports whether this run is a shard that drew nothing from suite.
func (r *Report) leftToOtherShards(suite string) bool {
	return r.Selection.Shard != "" && !slices.ContainsFunc(r.Scenarios, func(s Scenario) bool { return s.Suite == suite })
}

func (r *Report) withStatus(status Status) []Scenario {
	return slices.DeleteFunc(slices.Clone(r.Scenarios), func(s Scenario) bool { return s.Status != status })
}
