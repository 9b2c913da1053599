package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"meshbench/firmware/userfile"
	"meshbench/reports/report"
	"meshbench/suites/budget"
	"meshbench/suites/engine"
)

// Budgets checks budgets against the metrics that a run of the catalogue can have, and
// returns them with the suites' own as a report holds them. Those of a suite
// that a flag would bring are taken on trust.
func Budgets(catalogue []engine.Suite, budgets []budget.Budget, simulated bool) ([]report.Budget, error) {
	for _, suite := range catalogue {
		budgets = slices.Concat(budgets, suite.Budgets)
	}
	if len(budgets) == 0 {
		return nil, nil
	}
	var planned []report.Budget
	var problems userfile.Problems
	f, positions := newForecast(catalogue), map[string]userfile.Position{}
	for _, b := range budgets {
		result, err := f.resolve(b, simulated)
		if twin, taken := positions[result.ID]; taken && err == nil {
			err = fmt.Errorf("is called %s, as is the one at %s; give one of them a name", result.ID, twin)
		}
		if err != nil {
			problems.Add(b.At.Errorf("the budget %v", err))
		}
		planned, positions[result.ID] = append(planned, result), b.At
	}
	return planned, problems.Err()
}

func (f forecast) resolve(b budget.Budget, simulated bool) (report.Budget, error) {
	limit := cmp.Or(b.AtMost, b.AtLeast)
	result := report.Budget{
		ID:     path.Join(report.BudgetSuite, b.Scenario, cmp.Or(b.Name, path.Join(b.Metric, string(b.Of)))),
		Metric: f.fullName(b), Statistic: string(b.Of), AtLeast: b.AtLeast != nil, Limit: limit.Value, Unit: limit.Unit,
	}
	if MissingFlag(f.catalogue, group(result.Metric)) != "" {
		return result, nil
	}
	matches := f.matching(result.Metric)
	if len(matches) == 0 {
		correction := strings.Replace(f.correction(result.Metric), `"`+b.Scenario+"/", `"`, 1)
		if matches = f.openTo(result.Metric); len(matches) == 0 || correction != "" {
			return result, fmt.Errorf("on %q names no metric; %s", b.Metric, cmp.Or(f.whyUntimed(result.Metric), correction, "a run's report.html lists them"))
		}
		result.Unconfirmed = true
	}
	for _, m := range matches {
		if _, err := result.LimitIn(m.unit); err != nil && m.unit != "" {
			return result, fmt.Errorf("on %q cannot hold: %s %w", b.Metric, m.name, err)
		}
		if scenario := cmp.Or(b.Scenario, m.scenario); scenario == "" {
			result.Always = true
		} else if !slices.Contains(result.Scenarios, scenario) {
			result.Scenarios = append(result.Scenarios, scenario)
		}
	}
	if !simulated && !slices.ContainsFunc(matches, func(m metric) bool { return !m.simulated }) {
		result.Needs = "the firmware's source, run in simulated time"
	}
	return result, nil
}

// fullName puts a scenario's id before its own metric. It may also name one of the whole run.
func (f forecast) fullName(b budget.Budget) string {
	own := path.Join(b.Scenario, b.Metric)
	inItsGroup := func(m metric) bool { return m.scenario == "" && group(m.name) == group(b.Metric) }
	if len(f.matching(own)) == 0 && strings.Contains(b.Metric, "/") && slices.ContainsFunc(slices.Concat(f.metrics, f.open), inItsGroup) {
		return b.Metric
	}
	return own
}

func (f forecast) whyUntimed(glob string) string {
	for _, id := range f.untimed {
		if strings.HasPrefix(glob+"/", id+"/") {
			return id + " is not timed"
		}
	}
	return ""
}
