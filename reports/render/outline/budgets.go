package outline

import "meshbench/reports/report"

// Budgets gives the figure and the limit of each budget that was kept.
func Budgets(r *report.Report) Section {
	section := Section{Title: "Budgets kept"}
	for _, s := range r.Scenarios {
		if s.Suite == report.BudgetSuite && s.Status == report.Passed {
			section.Items = append(section.Items, s.Reason)
		}
	}
	return section
}
