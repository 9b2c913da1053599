package bisect

import (
	"slices"

	"meshbench/reports/compare"
	"meshbench/reports/report"
)

// symptom is a scenario or a metric that has got worse.
type symptom struct {
	name string
	// scenario is empty for what a whole run shows, such as a gauge or a referee's rule.
	scenario string
}

type symptoms []symptom

func symptomsIn(comparison *compare.Result) (found symptoms) {
	for _, s := range comparison.Scenarios {
		if s.Regression() && report.IsFinding(s.ID) {
			found = append(found, symptom{name: s.ID})
		} else if s.Regression() {
			found = append(found, symptom{s.ID, s.ID})
		}
	}
	for _, m := range comparison.Metrics {
		if m.Gated && m.Verdict == compare.Worse {
			found = append(found, symptom{m.Name, m.Scenario})
		}
	}
	return found
}

// narrowed returns the symptoms that single scenarios show, and those scenarios,
// which are quicker to run than all. If there are none, it returns all the symptoms.
func (all symptoms) narrowed() (kept symptoms, scenarios []string) {
	for _, s := range all {
		if s.scenario != "" {
			kept, scenarios = append(kept, s), append(scenarios, s.scenario)
		}
	}
	if kept == nil {
		return all, nil
	}
	slices.Sort(scenarios)
	return kept, slices.Compact(scenarios)
}

func (all symptoms) shownBy(comparison *compare.Result) symptoms {
	return slices.DeleteFunc(symptomsIn(comparison), func(s symptom) bool { return !slices.Contains(all, s) })
}

// ruledOutBy reports whether a comparison that shows no symptom was able to. A
// commit that does not boot, or that fails where it should be timed, was not.
func (all symptoms) ruledOutBy(comparison *compare.Result) bool {
	if comparison.Verdict == compare.None {
		return false
	}
	for _, s := range comparison.Scenarios {
		judged := s.New != nil && s.New.Status.Judged()
		if !judged && slices.Contains(all, symptom{s.ID, s.ID}) || s.ID == report.BootScenario && s.Regression() {
			return false
		}
	}
	return !slices.ContainsFunc(comparison.Metrics, func(m compare.Metric) bool {
		return (m.Verdict == compare.MetricMissing || m.Unsettled) && slices.Contains(all, symptom{m.Name, m.Scenario})
	})
}

func (all symptoms) names() []string {
	names := make([]string, len(all))
	for i, s := range all {
		names[i] = s.name
	}
	return names
}
