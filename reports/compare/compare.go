package compare

import (
	"slices"

	"meshbench/reports/report"
)

// MinRounds is the fewest rounds a side on which timings can pass the gate.
const MinRounds = 5

// comparison is the state of one call to Reports.
type comparison struct {
	base, next side
	thresholds Thresholds
	pairs      []pair
	// sameSeeds is set if the pairs are simulated rounds of one seed.
	sameSeeds bool
	reruns    []Rerun
	// gates counts the metrics of each kind that vary in the base, and so could raise a false alarm.
	gates map[report.Kind]int
	peers map[peerGroup]peers
	// unselected holds the base's scenarios that the new run did not set out to run.
	unselected map[string]bool
	// selectionsDiffer is set if either run has a scenario that the other did not select.
	selectionsDiffer bool
	// moreWork is set if the new run timed a scenario that the base could not.
	moreWork bool
	// fewRounds names the gated metrics that have too few rounds, with no good cause.
	fewRounds []string
	// lostMetrics names the gated metrics that went missing on their own.
	lostMetrics []string
	// noisy names the gated timings that are spread widely on both sides.
	noisy []string
	// excused names the gated timings that would be worse but for the host's allowance.
	excused []string
}

// Reports compares next with base. It changes neither.
func Reports(base, next *report.Report, thresholds Thresholds) *Result {
	c := &comparison{
		base: newSide(base), next: newSide(next), thresholds: thresholds,
		gates: map[report.Kind]int{}, unselected: map[string]bool{},
	}
	c.pairs = pairRounds(base.Rounds, next.Rounds)
	c.sameSeeds = c.simulated() && c.pairsEveryRun()
	if !c.sameSeeds && (c.simulated() || len(c.pairs) < min(MinRounds, max(len(base.Rounds), len(next.Rounds)))) {
		c.pairs = nil // too few to stand for both sides
	}
	c.selectionsDiffer = c.base.leavesOutOf(c.next) || c.next.leavesOutOf(c.base)
	c.moreWork = c.simulated() && c.next.timesMoreThan(c.base)
	result := &Result{Base: c.base.describe(), New: c.next.describe(), Paired: len(c.pairs) > 0, SameSeeds: c.sameSeeds}
	result.Scenarios = c.compareScenarios()
	result.Metrics = c.compareMetrics()
	result.Behaviour = compareBehaviour(base, next)
	result.blameStages()
	c.nameFunctions(result)
	result.Reruns = c.reruns
	result.HostInTheWay = len(c.excused)+len(tooNoisy(result)) > 0
	result.Notes = c.notes(result)

	regressions, doubts := regressions(result), c.doubts(result)
	result.Reasons = slices.Concat(regressions, doubts)
	switch {
	case len(regressions) > 0:
		result.Verdict = Regressed
	case len(doubts) > 0:
		result.Verdict = None
	default:
		result.Verdict = Pass
	}
	return result
}

func (c *comparison) simulated() bool { return c.base.Rig.Simulated() && c.next.Rig.Simulated() }
