package compare

import (
	"cmp"
	"maps"
	"slices"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// flakierAlarms is the chance that any scenario which fails as often as before is called flakier.
const flakierAlarms = 0.05

func (c *comparison) compareScenarios() []Scenario {
	fallible := 0
	for _, s := range c.base.Scenarios {
		if c.base.fails(s.ID) || c.leftToLiveModel(s.ID) {
			fallible++
		}
	}
	alpha := flakierAlarms / float64(max(fallible, 1))
	// A few rounds cannot show that one task fell, but can that many did.
	modelFell := c.liveTasksPassLess(alpha)

	scenarios, renamed := []Scenario{}, c.renamedDefects()
	// newFindings tells of each whether it is unconfirmed.
	newFindings := map[string]bool{}
	for _, id := range sortedKeys(c.base.scenarios, c.next.scenarios) {
		base, next := c.base.scenarios[cmp.Or(renamed[id], id)], c.next.scenarios[id]
		goneDefect := next == nil && base.Suite == report.DefectSuite
		switch {
		case goneDefect && (!c.lookedFor(id) || slices.Contains(slices.Collect(maps.Values(renamed)), id)):
			continue
		case !goneDefect && next == nil && !c.next.Selection.Includes(*base):
			c.unselected[id] = true
			continue
		case goneDefect:
			next = &report.Scenario{ID: id, Suite: base.Suite, Status: report.Passed}
		}
		s := Scenario{
			ID: id, Suite: cmp.Or(next, base).Suite,
			Verdict: scenarioVerdict(base, next, alpha), Base: trialsOf(base), New: trialsOf(next),
		}
		if next != nil {
			s.Reason, s.Grounds = next.Reason, next.Grounds()
		}
		if s.Verdict == NewlyFailing && c.next.onlyMissed(next) && !modelFell && !passesLess(base, next, alpha) {
			s.Verdict = ByChance
		}
		if c.simulated() && next != nil && next.Status == report.Failed && (s.Suite == report.DefectSuite || s.Suite == report.RefereeSuite) {
			if c.judgeFinding(&s, base, next); s.Regression() {
				newFindings[id] = s.Unconfirmed
			}
		}
		scenarios = append(scenarios, s)
	}
	if c.simulated() {
		for i := range scenarios {
			c.judgePlays(&scenarios[i], newFindings)
		}
		c.doubtFixes(scenarios)
	}
	return scenarios
}

// liveTasksPassLess is passesLess for a live model's tasks taken together.
func (c *comparison) liveTasksPassLess(alpha float64) bool {
	var before, after report.Scenario
	for id, next := range c.next.scenarios {
		if base := c.base.scenarios[id]; base != nil && c.next.leftToLiveModel(id) && min(base.Trials, next.Trials) > 0 {
			before.Passes, before.Trials = before.Passes+base.Passes, before.Trials+base.Trials
			after.Passes, after.Trials = after.Passes+next.Passes, after.Trials+next.Trials
		}
	}
	return passesLess(&before, &after, alpha)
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
	case is == report.Skipped && was.Judged() && next.FirmwareLacks():
		return AbilityLost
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
	case passesLess(base, next, alpha):
		return Flakier
	}
	return StillFailing
}

// passesLess reports whether the pass rate fell by more than chance explains.
func passesLess(base, next *report.Scenario, alpha float64) bool {
	return base != nil && stats.FewerPasses(base.Passes, base.Trials, next.Passes, next.Trials) < alpha
}

// Regression reports whether the scenario fails the gate.
func (s Scenario) Regression() bool {
	return s.Verdict == NewlyFailing || s.Verdict == AbilityLost || s.Verdict == Flakier && s.New.Status == report.Failed
}

// Confirmed reports whether there is a regression that more seeds would not withdraw.
func (r *Result) Confirmed() bool {
	return slices.ContainsFunc(r.Scenarios, func(s Scenario) bool { return s.Regression() && !s.Unconfirmed }) ||
		slices.ContainsFunc(r.Metrics, func(m Metric) bool { return m.Gated && m.Verdict == Worse })
}
