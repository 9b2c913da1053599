package outline

import (
	"slices"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Scenarios lists every scenario of a run.
func Scenarios(r *report.Report) Section {
	table := Table{Columns: slices.Concat(texts("Scenario", "Status"), numbers("Pass rate"), texts("Severity", ""))}
	for _, s := range r.Scenarios {
		table.add(plain(s.ID), StatusCell(s.Status), plain(words.PassRate(s.Passes, s.Trials)), plain(string(s.Severity)), plain(s.Title))
	}
	return Section{Title: "All scenarios", Minor: true, Table: table}
}

// Levels lists a run's gauges, such as free heap.
func Levels(r *report.Report) Section {
	gauges := slices.DeleteFunc(slices.Clone(r.Metrics), func(m report.Metric) bool { return m.Kind != report.Gauge })
	return Section{Title: "Gauges", Table: Summaries(gauges, func(m report.Metric) string { return m.Name })}
}

// Summaries has a row for each metric with a sample, under the name that label gives it.
func Summaries(metrics []report.Metric, label func(report.Metric) string) Table {
	table := Table{Columns: slices.Concat(texts(""), numbers("Least", "p50", "p95", "Most"))}
	for _, m := range metrics {
		if s := m.Summary(); s.Samples > 0 {
			row := []Cell{plain(label(m))}
			for _, value := range []float64{s.Min, s.P50, s.P95, s.Max} {
				row = append(row, plain(words.Quantity(value, m.Kind.ShownUnit(m.Unit))))
			}
			table.add(row...)
		}
	}
	return table
}
