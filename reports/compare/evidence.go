package compare

import (
	"math"
	"slices"
	"strings"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// rounds is one side's samples of a metric.
type rounds struct {
	// runs holds the rounds of each run that was pooled. No run or round is empty.
	runs  [][][]float64
	count int
	all   stats.Sorted
}

func newRounds(runs ...[][]float64) rounds {
	each := slices.Concat(runs...)
	return rounds{runs: runs, count: len(each), all: stats.Sort(each...)}
}

// byRun reduces each round to a value, and groups the values by run.
func (r rounds) byRun(reduce func([]float64) float64) [][]float64 {
	values := make([][]float64, len(r.runs))
	for i, run := range r.runs {
		values[i] = stats.Each(run, reduce)
	}
	return values
}

func (r rounds) constant() bool { return len(r.all) > 1 && r.all[0] == r.all[len(r.all)-1] }

// evidence is what both sides say of one metric.
//
// Every choice that leads to Worse, such as a scale, a cut-off or a share of the
// false alarms, is made from the base alone. The new side then only goes through
// functions that rise with it, so no worse sample can hide a regression.
type evidence struct {
	m *Metric
	// base and next are aligned if paired.
	base, next rounds
	paired     bool
	// host is zero where the host's state cannot matter.
	host stats.Hosts
	// alpha is the metric's share of the false alarms, and doubtAlpha of the needless doubts.
	alpha, doubtAlpha float64
	// thresholdScale is the share of the metric's level that its percentages are taken of.
	thresholdScale float64
}

func (c *comparison) newEvidence(m *Metric, base, next *report.Metric) evidence {
	gates := float64(max(c.gates[base.Kind], fewestGates))
	e := evidence{m: m, alpha: falseAlarms / gates, doubtAlpha: needlessDoubts / gates, thresholdScale: thresholdScaleOf(base, m.Base)}
	if from, to := c.pairedRounds(base, next); len(from) > 0 {
		e.base, e.next, e.paired = newRounds(from), newRounds(to), true
		m.BaseRounds, m.NewRounds = len(from), len(to)
		return e
	}
	e.base, e.next = c.base.roundsOf(base), c.next.roundsOf(next)
	if m.Kind == report.Timing && m.Unit == report.Milliseconds {
		e.host = stats.Hosts{From: c.base.floorDuring(base), To: c.next.floorDuring(next), Hosted: c.next.Rig.Emulated}
	}
	return e
}

// heapScale is the most free heap that a percentage is taken of, about what a
// board has in internal RAM. A leak is no smaller for the megabytes beside it.
const heapScale = 160 << 10

func thresholdScaleOf(m *report.Metric, level float64) float64 {
	if m.Kind == report.Gauge && m.Unit == report.Bytes && strings.Contains(m.Name, report.Heap) && m.Better == report.Higher && level > heapScale {
		return heapScale / level
	}
	return 1
}

func (e evidence) rounds() int { return min(e.base.count, e.next.count) }

// level is the shift in a value that each round is reduced to.
func (e evidence) level(reduce func([]float64) float64) stats.Shift {
	// Timings vary by factors. Counts and gauges add up, and may fall to nothing.
	scale := stats.Linear
	if e.m.Kind == report.Timing {
		scale = stats.ScaleFor(e.base.all)
	}
	drift := DefaultThreshold * e.thresholdScale * math.Abs(e.base.all.Quantile(0.5))
	return e.shift(scale, e.base, reduce, e.next.byRun(reduce), drift)
}

// shift is the move from a side's reduced rounds to some values. Whole runs may differ by drift.
func (e evidence) shift(scale stats.Scale, from rounds, reduce func([]float64) float64, to [][]float64, drift float64) stats.Shift {
	noise := stats.Noise{Round: stats.SamplingVariance(scale, slices.Concat(from.runs...), reduce), Run: drift}
	if e.paired {
		return stats.Paired(scale, from.byRun(reduce)[0], to[0], noise)
	}
	return stats.Unpaired(scale, from.byRun(reduce), to, noise)
}
