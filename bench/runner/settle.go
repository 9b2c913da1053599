package runner

import (
	"context"
	"fmt"
	"slices"

	"meshbench/reports/compare"
	"meshbench/reports/report"
)

const (
	// A batch of reruns is so many further seeds, for so many scenarios at most.
	batchSeeds, batchScenarios = 5, 12
	// batchesAfterVerdict only sort the list of regressions, once one of them is certain.
	batchesAfterVerdict = 2
)

// settle plays the doubtful scenarios of two simulated runs on further seeds, until
// their comparison asks for no more.
func (h Harness) settle(ctx context.Context, runs [2]*Run, thresholds compare.Thresholds) {
	// A scenario that yields nothing in a rerun would be asked for again and again.
	given, spare := map[string]int{}, batchesAfterVerdict
	for runs[0].canRerun(ctx) && runs[1].canRerun(ctx) {
		result := compare.Reports(runs[0].snapshot(), runs[1].snapshot(), thresholds)
		reruns := slices.DeleteFunc(result.Reruns, func(r compare.Rerun) bool {
			return given[r.Scenario] >= compare.MostSeeds || !runs[1].config.Plan.Repeatable(r.Scenario)
		})
		if result.Confirmed() {
			// A doubtful outcome is listed as a regression, so it is still worth clearing. A doubtful metric is not.
			reruns = slices.DeleteFunc(reruns, func(r compare.Rerun) bool { return !r.Sanitize })
			spare--
		}
		if len(reruns) == 0 || spare < 0 {
			return
		}
		reruns = reruns[:min(len(reruns), batchScenarios)]
		var first []string
		for _, rerun := range reruns {
			if given[rerun.Scenario] == 0 {
				first = append(first, rerun.Scenario)
			}
			given[rerun.Scenario] += batchSeeds
		}
		if len(first) > 0 {
			fmt.Fprintln(h.Progress, "Trying more seeds for", report.Listing("in doubt", first))
		}
		for more := batchSeeds - 1; more >= 0; more-- {
			runs[0].rerun(ctx, reruns, more)
			runs[1].rerun(ctx, reruns, more)
		}
	}
}

func (r *Run) canRerun(ctx context.Context) bool {
	return ctx.Err() == nil && !r.faulted && r.gaveUp == "" && r.finished()
}

// snapshot is the report so far, with the referee's findings.
func (r *Run) snapshot() *report.Report {
	result := r.Report()
	if !r.config.CrashRuleOnly {
		for _, finding := range r.referee.Findings() {
			result.Scenarios = append(result.Scenarios, RuleResult(finding, r.config.Known))
		}
	}
	return result
}

// rerun adds a round, beyond the plan's, of some scenarios only. So many more like it will follow.
func (r *Run) rerun(ctx context.Context, reruns []compare.Rerun, more int) {
	if r.canRerun(ctx) {
		r.fault(ctx, r.runRound(ctx, round{index: r.journal.RoundsEnded(), reruns: reruns, moreReruns: more}))
	}
}
