package compare

import (
	"cmp"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// flakierAlarms is the chance that any scenario which fails as often as before is called flakier.
const flakierAlarms = 0.05

func (c *comparison) compareScenarios() []Scenario {
	tally := c.base.Tally()
	alpha := flakierAlarms / float64(max(tally.Failed+tally.Known, 1))

	scenarios := []Scenario{}
	for _, id := range sortedKeys(c.base.scenarios, c.next.scenarios) {
		base, next := c.base.scenarios[id], c.next.scenarios[id]
		if next == nil && !c.next.Selection.Includes(*base) {
			c.unselected[id] = true
			continue
		}
		s := Scenario{
			ID: id, Suite: cmp.Or(next, base).Suite,
			Verdict: scenarioVerdict(base, next, alpha), Base: trialsOf(base), New: trialsOf(next),
		}
		if next != nil {
			s.Reason = next.Reason
		}
		scenarios = append(scenarios, s)
	}
	return scenarios
}

func trialsOf(s *report.Scenario) *Trials {
	if s == nil {
		return nil
	}
	return &Trials{Status: s.Status, Passes: s.Passes, Trials: s.Trials}
}

func scenarioVerdict(base, next *report.Scenario, alpha float64) ScenarioVerdict {
	var was, is report.Status
	if base != nil {
		was = base.Status
	}
	if next != nil {
		is = next.Status
	}
	switch {
	case is == report.Error:
		return Lost
	case is == report.Failed && was != report.Failed:
		return NewlyFailing
	case next == nil && was != report.Skipped:
		return Missing
	case is == report.Skipped && was.Judged():
		return NewlySkipped
	case base == nil, is.Judged() && !was.Judged():
		return Added
	case !is.Judged(), was == report.Passed && is == report.Passed:
		return Unchanged
	case is == report.Passed:
		return Fixed
	case was == report.Passed:
		return NewlyKnown
	case stats.FewerPasses(base.Passes, base.Trials, next.Passes, next.Trials) < alpha:
		return Flakier
	}
	return StillFailing
}

// Regression reports whether the scenario fails the gate.
func (s Scenario) Regression() bool {
	return s.Verdict == NewlyFailing || s.Verdict == Flakier && s.New.Status == report.Failed
}
