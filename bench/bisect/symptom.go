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

// A scenario fails its own checks, meets a defect, or both. The two are followed
// apart, so that a defect is not blamed on an earlier failure that was mended.
func failsChecks(id string) symptom { return symptom{id, id} }
func meetsDefect(id string) symptom { return symptom{id + " meets a defect", id} }

func symptomsIn(comparison *compare.Result) (found symptoms) {
	for _, s := range comparison.Scenarios {
		switch {
		case !s.Regression():
		case report.IsFinding(s.ID):
			found = append(found, symptom{name: s.ID})
		case s.Grounds.OnlyDefect():
			found = append(found, meetsDefect(s.ID))
		case s.Grounds.Defect != "":
			found = append(found, failsChecks(s.ID), meetsDefect(s.ID))
		default:
			found = append(found, failsChecks(s.ID))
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
// commit that does not boot, or that fails the scenario in another way, was not.
func (all symptoms) ruledOutBy(comparison *compare.Result) bool {
	if comparison.Verdict == compare.None {
		return false
	}
	for _, s := range comparison.Scenarios {
		judged := s.New != nil && s.New.Status.Judged()
		followed := slices.Contains(all, failsChecks(s.ID)) || slices.Contains(all, meetsDefect(s.ID))
		if followed && !judged || s.Regression() && (followed || s.ID == report.BootScenario) {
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
