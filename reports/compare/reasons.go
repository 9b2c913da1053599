package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"meshbench/reports/report"
)

// regressions lists what fails the gate.
func regressions(result *Result) []string {
	var reasons []string
	for _, verdict := range []ScenarioVerdict{NewlyFailing, Flakier} {
		if failures := result.newResults(func(s Scenario) bool { return s.Verdict == verdict && s.Regression() }); len(failures) > 0 {
			reasons = append(reasons, report.ListWorstFirst(strings.ReplaceAll(string(verdict), "-", " "), failures))
		}
	}
	skippedFor := map[string][]string{}
	for _, s := range result.Scenarios {
		if s.Verdict == AbilityLost {
			skippedFor[s.Reason] = append(skippedFor[s.Reason], s.ID)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(skippedFor)) {
		lost := "skipped, as this is no longer firmware " + strings.TrimPrefix(reason, report.NeedsFirmware)
		reasons = appendListing(reasons, lost, skippedFor[reason])
	}
	for _, m := range result.Metrics {
		if m.Gated && m.Verdict == Worse {
			reasons = append(reasons, m.Name+" "+m.Note)
		}
	}
	return reasons
}

// doubts lists what keeps a comparison with no regression from being a pass.
func (c *comparison) doubts(result *Result) []string {
	var doubts []string
	for _, doubt := range c.next.Doubts() {
		// A script's report may hold nothing but metrics.
		if doubt != report.NothingJudged || len(c.next.Scenarios) > 0 {
			doubts = append(doubts, "new: "+doubt)
		}
	}
	// A build that no longer boots explains all else, even an incomplete base, as interleaved runs end together.
	if slices.ContainsFunc(result.Scenarios, stoppedBooting) {
		return doubts
	}
	if !c.base.Complete {
		doubts = slices.Insert(doubts, 0, "base: the run is incomplete")
	}
	doubts = appendListing(doubts, "missing", append(result.scenarioIDs(having(Missing)), c.lostMetrics...))
	doubts = appendListing(doubts, "newly skipped", result.scenarioIDs(having(NewlySkipped)))
	doubts = appendListing(doubts, "never reached", result.scenarioIDs(func(s Scenario) bool {
		return s.Verdict != NewlySkipped && s.New != nil && s.New.Status == report.Skipped && strings.HasPrefix(s.Reason, report.NotRun)
	}))
	doubts = appendListing(doubts, fmt.Sprintf("with too little data (%d rounds a side are needed)", MinRounds), c.withTooFewRounds(result))
	doubts = append(doubts, unsettled(result)...)

	if obstacle := c.timingObstacle(result); obstacle != "" {
		doubts = append(doubts, "timings were "+obstacle)
	}
	if !slices.ContainsFunc(result.Scenarios, judgedOnBothSides) && !slices.ContainsFunc(result.Metrics, onBothSides) {
		doubts = append(doubts, "the two sides have nothing in common to compare")
	}
	return doubts
}

// unsettled spells out the first few metrics that may be much worse, and names the rest.
func unsettled(result *Result) []string {
	const spelt = 3
	var doubts, rest []string
	for _, m := range result.Metrics {
		switch {
		case !m.Unsettled:
		case len(doubts) < spelt:
			doubts = append(doubts, m.Name+" may be worse: "+m.Note)
		default:
			rest = append(rest, m.Name)
		}
	}
	return appendListing(doubts, "more may be worse", rest)
}

// withTooFewRounds names the metrics whose want of rounds voids a pass. A good cause
// excuses a timing only if some other timing could be judged.
func (c *comparison) withTooFewRounds(result *Result) []string {
	if c.sameSeeds {
		return nil // there, a metric that needs more rounds is unsettled
	}
	var timings []string
	for _, m := range result.Metrics {
		if m.Kind == report.Timing && m.Gated && onBothSides(m) {
			if min(m.BaseRounds, m.NewRounds) >= MinRounds {
				return c.fewRounds
			}
			timings = append(timings, m.Name)
		}
	}
	if len(c.fewRounds) > 0 {
		return c.fewRounds
	}
	return timings
}

// timingObstacle says why no timing was compared, if the sides share some and none was.
func (c *comparison) timingObstacle(result *Result) string {
	var obstacle string
	for _, m := range result.Metrics {
		if m.Kind == report.Timing && m.Gated && onBothSides(m) {
			if c.obstacle(c.base.metrics[m.Name], c.next.metrics[m.Name]) == "" {
				return ""
			}
			obstacle = m.Note
		}
	}
	return obstacle
}

func stoppedBooting(s Scenario) bool { return s.ID == report.BootScenario && s.Regression() }

func judgedOnBothSides(s Scenario) bool {
	return s.Suite != report.RefereeSuite && s.Suite != report.BudgetSuite && s.Base != nil && s.New != nil && s.Base.Status.Judged() && s.New.Status.Judged()
}

func onBothSides(m Metric) bool { return m.BaseRounds > 0 && m.NewRounds > 0 }

func having(verdict ScenarioVerdict) func(Scenario) bool {
	return func(s Scenario) bool { return s.Verdict == verdict }
}

func (r *Result) scenarioIDs(keep func(Scenario) bool) []string {
	var ids []string
	for _, s := range r.Scenarios {
		if keep(s) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// newResults returns the new side's own results of some scenarios.
func (r *Result) newResults(keep func(Scenario) bool) []report.Scenario {
	ids := r.scenarioIDs(keep)
	return slices.DeleteFunc(slices.Clone(r.New.Report.Scenarios), func(s report.Scenario) bool {
		_, found := slices.BinarySearch(ids, s.ID)
		return !found
	})
}

func appendListing(lines []string, what string, names []string) []string {
	if len(names) == 0 {
		return lines
	}
	return append(lines, report.Listing(what, names))
}

// signed gives the size of a change in a metric, such as "+41 ms".
func signed(delta float64, m *Metric) string {
	if delta > 0 {
		return "+" + amount(delta, m.Kind.ShownUnit(m.Unit))
	}
	return amount(delta, m.Kind.ShownUnit(m.Unit))
}

// amount writes a value with its unit, to three figures or else whole.
func amount(v float64, unit string) string {
	if math.Abs(v) >= 100 {
		return strings.TrimSpace(strconv.FormatFloat(v, 'f', 0, 64) + " " + unit)
	}
	return strings.TrimSpace(strconv.FormatFloat(v, 'g', 3, 64) + " " + unit)
}
