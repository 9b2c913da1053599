package html

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Run writes a run: its verdict, failures, latencies and every scenario.
func Run(w io.Writer, r *report.Report) error {
	return write(w, outline.RunHeader(r),
		failures("failure", outline.Failures(r)),
		failures("defect", outline.ReleaseDefects(r)),
		chapter{Section: outline.Notes(r)},
		suites(r),
		latencies(r),
		loadChapter(r, func(_ string, steps loadSteps) []curve { return steps.curves("", 50, 95, 99) }),
		chapter{Section: outline.Levels(r)},
		chapter{Section: outline.Budgets(r)},
		coverage(r),
		failures("known", outline.KnownFailures(r)),
		chapter{Section: outline.Skips(r)},
		chapter{Section: outline.Scenarios(r)},
	)
}

type suite struct {
	report.Tally
	Shares    []outline.Share
	Breakdown string
}

func suites(r *report.Report) chapter {
	drawn := chapter{Section: titled("Suites", "")}
	for _, tally := range r.SuiteTallies() {
		drawn.Suites = append(drawn.Suites, suite{tally, outline.Shares(tally), outline.Breakdown(tally)})
	}
	return drawn
}

// latency is one timing: a row that unfolds.
type latency struct {
	Name, Title, Extent string
	Percentiles         []outline.Cell
	Distribution        distribution
	Stages              []stageBar
	Rounds              plot
	Parts               outline.Table
	Slowest             *trial
}

func latencies(r *report.Report) chapter {
	drawn := chapter{Section: titled("Latency", "Passed trials only. Open a row for its rounds, its stages and its slowest sample.")}
	scenarios, index, counts, timings := r.ScenariosByID(), r.Index(), countsByTotal(r), outline.EndToEnd(r)
	for _, id := range slices.Sorted(maps.Keys(timings)) {
		for _, m := range timings[id] {
			summary, stages := m.Summary(), index.StagesOf(m.Name)
			drawn.Latencies = append(drawn.Latencies, latency{
				Name: outline.ShortName(m.Name), Title: scenarios[id].Title,
				Extent:       words.Count(summary.Samples, "sample") + " in " + words.Count(summary.Rounds, "round"),
				Percentiles:  outline.Percentiles(m),
				Distribution: newDistribution(m, sampleAxis(m)),
				Stages:       breakdown(meanTrial(stages)),
				Rounds:       roundsPlot(m),
				Parts:        outline.Summaries(append(stages, counts[m.TotalName()]...), report.Metric.Quantity),
				Slowest:      slowest(fmt.Sprintf("slowest-%d", len(drawn.Latencies)), scenarios[id], m.Name),
			})
		}
	}
	return drawn
}

// countsByTotal returns the counts and gauges that were taken beside each timing.
func countsByTotal(r *report.Report) map[string][]report.Metric {
	counts := map[string][]report.Metric{}
	for _, m := range r.Metrics {
		if m.Kind != report.Timing {
			counts[m.TotalName()] = append(counts[m.TotalName()], m)
		}
	}
	return counts
}

// slowest returns the evidence of a scenario's slowest trial, if the metric is its total.
func slowest(id string, s report.Scenario, metric string) *trial {
	if s.Slowest == nil || path.Base(metric) != report.Total {
		return nil
	}
	return &trial{Caption: caption(*s.Slowest), Timeline: newTimeline(id, *s.Slowest)}
}

// roundsPlot shows whether a timing held steady from boot to boot.
func roundsPlot(m report.Metric) plot {
	var rounds []position
	var samples [][]float64
	for i, round := range m.Rounds {
		if len(round) > 0 {
			rounds, samples = append(rounds, position{float64(i + 1), fmt.Sprintf("round %d", i+1)}), append(samples, round)
		}
	}
	return newPlot(percentileCurves("", rounds, samples, 50, 95), inUnit(m.Unit))
}
