package outline

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// modelScores sums up how the model did, if one took part.
func modelScores(r *report.Report) []string {
	var tasks []stats.Tally
	var ids []string
	for _, s := range r.Scenarios {
		if s.Suite == report.ModelSuite && s.Trials > 0 {
			tasks, ids = append(tasks, stats.Tally{Hits: s.Passes, Tries: s.Trials}), append(ids, s.ID)
		}
	}
	if len(tasks) == 0 {
		return nil
	}
	samples := map[string][]float64{}
	for _, m := range r.Metrics {
		if slices.Contains(ids, m.Scenario) {
			samples[m.Quantity()] = append(samples[m.Quantity()], m.Samples()...)
		}
	}
	measured := func(quantities ...string) bool {
		return !slices.ContainsFunc(quantities, func(quantity string) bool { return len(samples[quantity]) == 0 })
	}
	mean := func(quantity string) float64 { return stats.Mean(samples[quantity]) }
	sum := func(quantity string) float64 { return floats.Sum(samples[quantity]) }

	var lines []string
	if measured("tool-choice", "arguments", report.EndState) {
		lines = append(lines, fmt.Sprintf("The model chose the right tool in %.0f%% of trials, the right arguments in %.0f%%, and reached the end state in %.0f%%. It used %.0f input and %.0f output tokens.",
			100*mean("tool-choice"), 100*mean("arguments"), 100*mean(report.EndState), sum("input-tokens"), sum("output-tokens")))
	}
	if measured(report.ModelTime, report.Total) {
		lines = append(lines, fmt.Sprintf("A task that passed took on average %s in the model and %s in the firmware.",
			words.Millis(mean(report.ModelTime)), words.Millis(mean(report.Total))))
	}
	fewest := slices.MinFunc(tasks, func(a, b stats.Tally) int { return a.Tries - b.Tries }).Tries
	for _, k := range slices.Compact([]int{1, min(3, fewest), min(5, fewest), fewest}) {
		estimate, low, high := stats.PassPower(tasks, k)
		lines = append(lines, fmt.Sprintf("pass^%d over %s is %.0f%% (95%% interval: %.0f%% to %.0f%%).", k, words.Count(len(tasks), "task"), 100*estimate, 100*low, 100*high))
	}
	return lines
}
