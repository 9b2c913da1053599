package outline

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"meshbench/reports/compare"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// NewFailures has a problem for each cause of a scenario's regression, the worst first.
func NewFailures(c *compare.Result) Section {
	regressed := map[string]compare.Scenario{}
	for _, s := range c.Scenarios {
		if s.Regression() && s.New != nil && s.New.Status == report.Failed {
			regressed[s.ID] = s
		}
	}
	section := Section{Title: "New failures"}
	causes := c.New.Report.Causes(func(s report.Scenario) bool { _, is := regressed[s.ID]; return is })
	for _, cause := range causes {
		cause[0] = leadingWith(regressed[cause[0].ID].Reason, cause[0])
	}
	section.Problems = problems(causes)
	for i, p := range section.Problems {
		if s := regressed[p.ID]; s.Verdict == compare.Flakier {
			section.Problems[i].Meaning += fmt.Sprintf(" (flakier: %d of %d passed, from %d of %d)", s.New.Passes, s.New.Trials, s.Base.Passes, s.Base.Trials)
		}
	}
	return section
}

// leadingWith puts a finding's new place before those that the base has too.
func leadingWith(message string, s report.Scenario) report.Scenario {
	if i := slices.IndexFunc(s.Failures, func(e report.Evidence) bool { return e.Message == message }); i > 0 && report.IsFinding(s.ID) {
		// The meaning and the command are of the first place.
		s.Reason, s.Repeat, s.Failures = message, nil, slices.Concat(s.Failures[i:], s.Failures[:i])
		if s.Suite == report.DefectSuite {
			s.Meaning = "The base's defect shows at a further place, on the " + s.Failures[0].Role + "."
		}
	}
	return s
}

func scenariosThat(c *compare.Result, verdict compare.ScenarioVerdict) []compare.Scenario {
	return slices.DeleteFunc(slices.Clone(c.Scenarios), func(s compare.Scenario) bool { return s.Verdict != verdict })
}

// LostAbilities says in a line what the base could do and the new build cannot, the most missed first.
func LostAbilities(c *compare.Result) Section {
	lost, counts := scenariosThat(c, compare.AbilityLost), map[string]int{}
	if len(lost) == 0 {
		return Section{}
	}
	for _, s := range lost {
		counts[strings.TrimPrefix(s.Reason, report.NeedsFirmware)]++
	}
	abilities := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, ability := range abilities {
		abilities[i] = fmt.Sprintf("%s (%d)", ability, counts[ability])
	}
	item := fmt.Sprintf("%d skipped, as this is no longer firmware %s.", len(lost), strings.Join(abilities, "; "))
	return Section{Title: "Abilities lost", Items: []string{item}}
}

// worseMetrics returns the metrics that fail the gate: timings, gauges and then counts, each by the size of the change.
func worseMetrics(c *compare.Result) []compare.Metric {
	worse := slices.DeleteFunc(slices.Clone(c.Metrics), func(m compare.Metric) bool { return !m.Gated || m.Verdict != compare.Worse })
	slices.SortStableFunc(worse, byImportance)
	return worse
}

func byImportance(a, b compare.Metric) int {
	kinds := []report.Kind{report.Timing, report.Gauge, report.Count}
	size := func(m compare.Metric) float64 {
		if !m.Relative {
			return math.Inf(1) // it rose from nothing
		}
		return math.Abs(m.Change)
	}
	return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), cmp.Compare(size(b), size(a)))
}

// worstMetrics has a row for each of the most important metrics that fail the gate.
func worstMetrics(c *compare.Result, rows int) Section {
	worse := worseMetrics(c)
	section := Section{Title: "Worse"}
	if len(worse) > rows+1 {
		var names []string
		for _, m := range worse[rows:] {
			names = append(names, ShortName(m.Name))
		}
		worse, section.Hint = worse[:rows], report.Listing("more", names)
	}
	section.Table = ChangeTable(worse, ShortName)
	return section
}

// otherChanges tells of the changes that do not fail the gate.
func otherChanges(c *compare.Result) []string {
	var lines []string
	newlyKnown := map[string]bool{}
	for _, s := range scenariosThat(c, compare.NewlyKnown) {
		newlyKnown[s.ID] = true
	}
	if len(newlyKnown) > 0 {
		scenarios := slices.DeleteFunc(slices.Clone(c.New.Report.Scenarios), func(s report.Scenario) bool { return !newlyKnown[s.ID] })
		lines = append(lines, report.ListWorstFirst("passed before, and now failing as known issues", scenarios))
	}
	var fixed, better []string
	for _, s := range scenariosThat(c, compare.Fixed) {
		fixed = append(fixed, s.ID)
	}
	for _, m := range slices.SortedStableFunc(slices.Values(c.Metrics), byImportance) {
		if m.Gated && m.Verdict == compare.Better {
			better = append(better, ShortName(m.Name)+" "+NewChange(m).Size)
		}
	}
	var gains []string
	if len(fixed) > 0 {
		gains = append(gains, report.Listing("fixed", fixed))
	}
	if len(better) > 0 {
		gains = append(gains, report.Listing("better", better))
	}
	if len(gains) > 0 {
		lines = append(lines, strings.Join(gains, "; "))
	}
	return lines
}

// regressionSummary counts what fails the gate, the worst first.
func regressionSummary(c *compare.Result) string {
	var parts []string
	if failures := NewFailures(c).Problems; len(failures) > 0 {
		part := words.Count(len(failures), "new failure")
		if failures[0].Severity != failures[0].Status {
			part += " (" + countBySeverity(failures) + ")"
		}
		parts = append(parts, part)
	}
	if lost := scenariosThat(c, compare.AbilityLost); len(lost) > 0 {
		parts = append(parts, words.Count(len(lost), "scenario")+" can no longer run")
	}
	if worse := worseMetrics(c); len(worse) > 0 {
		parts = append(parts, words.Count(len(worse), "metric")+" got worse")
	}
	return words.Sentence(strings.Join(parts, "; "))
}

var listsScenarios = regexp.MustCompile(`^\d+ (newly failing|flakier|skipped, as this is no longer)\b`)

// otherReasons returns the reasons for a verdict that have no section of their own.
func otherReasons(c *compare.Result) []string {
	worse := worseMetrics(c)
	return slices.DeleteFunc(slices.Clone(c.Reasons), func(reason string) bool {
		return listsScenarios.MatchString(reason) || slices.ContainsFunc(worse, func(m compare.Metric) bool { return reason == m.Name+" "+m.Note })
	})
}
