package history

import (
	"cmp"
	"slices"

	"meshbench/reports/report"
)

type scenarioVersion struct {
	ID      string
	Version int
}

// outcome is how a scenario did in one run, or in all the runs of a build.
type outcome struct {
	Scenario         scenarioVersion
	Failures, Trials int
	// PassedRound is set if it passed every trial of some round.
	PassedRound bool
}

func (o outcome) plus(other outcome) outcome {
	return outcome{o.Scenario, o.Failures + other.Failures, o.Trials + other.Trials, o.PassedRound || other.PassedRound}
}

// outcomesOf leaves out what may fail in only some trials and still be steady: a referee's
// rule, a budget, a model's task, and a scenario that met a defect under the sanitizers.
func outcomesOf(r *report.Report) (outcomes []outcome) {
	timed := map[string]bool{}
	for _, m := range r.Metrics {
		timed[m.Scenario] = timed[m.Scenario] || m.Quantity() == report.Total
	}
	for _, s := range r.Scenarios {
		if s.Trials == 0 || s.Suite == report.RefereeSuite || s.Suite == report.BudgetSuite || s.Suite == report.ModelSuite || s.Grounds().OnlyDefect() {
			continue
		}
		// A round ends at its first failure, so a timed scenario may pass some trials of every round that it fails.
		failures, perRound := s.Trials-s.Passes, 1
		if timed[s.ID] {
			perRound = max(1, r.Selection.Samples)
		}
		passedRound := failures == 0 || failures < len(r.Rounds) && s.Passes >= perRound
		outcomes = append(outcomes, outcome{scenarioVersion{s.ID, s.Version}, failures, s.Trials, passedRound})
	}
	return outcomes
}

// flakyOn finds the flaky scenarios of a track's builds.
func flakyOn(builds []*build) []Flaky {
	found, places := []Flaky{}, map[string]int{}
	for _, b := range builds {
		for _, o := range b.outcomes {
			if o.Failures == 0 || !o.PassedRound {
				continue
			}
			if _, seen := places[o.Scenario.ID]; !seen {
				places[o.Scenario.ID], found = len(found), append(found, Flaky{ID: o.Scenario.ID})
			}
			flaky := &found[places[o.Scenario.ID]]
			flaky.Builds = slices.Compact(append(flaky.Builds, b.index))
			flaky.Failures, flaky.Trials = flaky.Failures+o.Failures, flaky.Trials+o.Trials
		}
	}
	share := func(f Flaky) float64 { return float64(f.Failures) / float64(f.Trials) }
	slices.SortFunc(found, func(a, b Flaky) int { return cmp.Or(cmp.Compare(share(b), share(a)), cmp.Compare(a.ID, b.ID)) })
	return found
}
