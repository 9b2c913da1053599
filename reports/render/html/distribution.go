package html

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// distribution is a histogram of a metric's samples.
type distribution struct {
	// Outline is an SVG path in a box of 100 by 100.
	Outline   string
	Median    percent
	Low, High string
}

// sampleAxis spans the samples of some metrics. It is logarithmic if it can be,
// so that one outlier does not squeeze the rest into a line.
func sampleAxis(metrics ...report.Metric) axis {
	var samples []float64
	for _, m := range metrics {
		samples = append(samples, m.Samples()...)
	}
	if len(samples) == 0 {
		return axis{}
	}
	low := slices.Min(samples)
	return axis{low: low, high: slices.Max(samples), log: low > 0}
}

// newDistribution draws m, which must have a sample.
func newDistribution(m report.Metric, scale axis) distribution {
	const bins = 40
	counts, samples := make([]float64, bins), m.Samples()
	for _, sample := range samples {
		counts[min(bins-1, int(scale.at(sample)*bins/100))]++
	}
	var path strings.Builder
	for i, count := range counts {
		if count > 0 {
			// The root keeps a lone outlier visible beside the peak.
			height := 100 * math.Sqrt(count/slices.Max(counts))
			fmt.Fprintf(&path, "M%.1f 100v-%.0fh2.1V100z", float64(i)*100/bins, height)
		}
	}
	spell := inUnit(m.Kind.ShownUnit(m.Unit))
	return distribution{Outline: path.String(), Median: scale.at(stats.Median(samples)), Low: spell(scale.low), High: spell(scale.high)}
}

// meanTrial lays stages end to end. It uses means, since medians do not add up,
// and takes them over the trials that were divided into stages.
func meanTrial(stages []report.Metric) []report.Span {
	var trials, end float64
	for _, stage := range stages {
		trials = max(trials, float64(len(stage.Samples())))
	}
	var spans []report.Span
	for _, stage := range stages {
		if mean := floats.Sum(stage.Samples()) / trials; mean > 0 {
			spans = append(spans, report.Span{Stage: stage.Quantity(), StartMS: end, EndMS: end + mean})
			end += mean
		}
	}
	return spans
}

// breakdown draws spans on a scale that also has room for the others.
func breakdown(spans []report.Span, others ...report.Span) []stageBar {
	time := timeAxis(report.Evidence{Spans: slices.Concat(spans, others)})
	var bars []stageBar
	for _, span := range spans {
		bars = append(bars, newStageBar(span.Stage, span.StartMS, span.EndMS, time))
	}
	return bars
}
