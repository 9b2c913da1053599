package runner

import (
	"fmt"
	"reflect"
	"slices"

	"meshbench/bench/plan"
	"meshbench/reports/report"
	"meshbench/suites/engine"
)

// budgets are those of the rig file and of the scenario files. The rig file may name any of
// the harness's suites, though a soak stands in their place.
func (h Harness) budgets(offered []engine.Suite, config Config) ([]report.Budget, error) {
	brought := slices.DeleteFunc(slices.Clone(offered), func(suite engine.Suite) bool { return plan.MissingFlag(h.Suites, suite.Name) == "" })
	return plan.Budgets(slices.Concat(h.Suites, brought), config.File.Budgets, config.Plan.Simulated)
}

// noteChangedBudgets tells that a resumed run does not follow what its files now say.
func (r *Run) noteChangedBudgets() {
	if !reflect.DeepEqual(r.Report().Budgets, r.config.Plan.Budgets) {
		r.note("The budgets have changed since the run began. It is held to those that it began with.")
	}
}

// checkBudgetNames finds the mistake that only a finished run can show. The base of a
// comparison may lack a metric that the new build has.
func (r *Run) checkBudgetNames(result *report.Report) error {
	if unknown := result.BudgetsWithoutMetric(); len(unknown) > 0 && r.config.Side != "a" {
		return RequestError{fmt.Errorf("the budget on %q names no metric; the run's report.html lists them", unknown[0].Metric)}
	}
	return nil
}
