package report_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/reports/report"
)

func budgeted(b report.Budget, samples ...float64) *report.Report {
	b.ID, b.Metric, b.Unit, b.Scenarios = "budget/b", "s/*/total", report.Milliseconds, []string{"s/a", "s/b"}
	r := &report.Report{
		Complete: true, Budgets: []report.Budget{b}, Rounds: make([]report.Round, 1),
		Scenarios: []report.Scenario{{ID: "s/a", Suite: "s", Status: report.Passed}, {ID: "s/b", Suite: "s", Status: report.Skipped}},
		Metrics:   []report.Metric{{Name: "s/a/total", Scenario: "s/a", Unit: report.Milliseconds, Rounds: [][]float64{samples}}},
	}
	r.JudgeBudgets()
	return r
}

func TestABudgetGivesItsFigureAndItsLimit(t *testing.T) {
	for _, c := range []struct {
		budget  report.Budget
		samples []float64
		outcome report.Outcome
		reason  string
	}{
		{report.Budget{Statistic: "max", Limit: 800}, []float64{1, 800.004}, report.RunFailed, "the max of s/a/total is 800.004 ms, and the budget is at most 800 ms"},
		{report.Budget{Statistic: "p50", Limit: 800}, []float64{1, 1.23456, 900}, report.RunPassed, "is 1.23 ms, and the budget is at most 800 ms; 1 not measured: s/b"},
		{report.Budget{Statistic: "mean", Limit: 0.1}, []float64{0.1, 0.1, 0.1}, report.RunPassed, "is 0.1 ms"},
		{report.Budget{Statistic: "min", Limit: 2, AtLeast: true}, []float64{1, 3}, report.RunFailed, "is 1 ms, and the budget is at least 2 ms"},
		{report.Budget{Statistic: "max", Limit: 800}, nil, report.NoVerdict, "the outcome of s/b is skipped"},
	} {
		g, r := NewWithT(t), budgeted(c.budget, c.samples...)
		g.Expect(r.Scenarios[2].Reason).To(ContainSubstring(c.reason))
		g.Expect(r.Verdict().Outcome).To(Equal(c.outcome), c.reason)
	}
}

func TestAMergeIsJudgedOnAllItsSamples(t *testing.T) {
	g, median := NewWithT(t), report.Budget{Statistic: "p50", Limit: 10}
	slow := budgeted(median, 20)
	merged, err := report.Merge([]*report.Report{slow, budgeted(median, 1, 2)})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(merged.Scenarios).To(HaveLen(3))
	g.Expect(merged.Verdict().Outcome).To(Equal(report.RunPassed))
	g.Expect(slow.Verdict().Outcome).To(Equal(report.RunFailed))

	_, err = report.Merge([]*report.Report{slow, budgeted(report.Budget{Statistic: "p50", Limit: 30}, 1)})
	g.Expect(err).To(MatchError(ContainSubstring("different budgets")))
}
