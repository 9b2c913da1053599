package compare

import (
	"math"
	"slices"

	"meshbench/reports/report"
)

// tolerance is the largest change that does not matter: a fraction of the base,
// or an amount in the metric's unit if that is more.
type tolerance struct{ fraction, amount float64 }

// toleranceOf gives a metric's default, unless the user's thresholds cover it.
func (c *comparison) toleranceOf(m *report.Metric) tolerance {
	t := tolerance{fraction: DefaultThreshold}
	if c.simulated() {
		t = simulatedTolerance(m)
	}
	if !c.sameSeeds {
		t.fraction = DefaultThreshold
	}
	if fraction, set := c.thresholds.find(m.Name); set {
		t.fraction = fraction
	}
	if c.thresholds.names(m.Name) {
		t.amount = 0
	}
	return t
}

// simulatedTolerance lies above what a harmless change moves, such as one more tool in a table.
func simulatedTolerance(m *report.Metric) tolerance {
	switch group, quantity := m.Group(), m.Quantity(); {
	case group == report.Heap:
		return tolerance{0.01, 2048}
	case group == report.PeakHeap:
		return tolerance{0.02, 2048}
	case group == report.HostStack:
		return tolerance{0.05, 256}
	case quantity == report.CPUWork:
		return tolerance{0.02, 500}
	case quantity == report.BusyWait:
		return tolerance{0.05, 500}
	case quantity == report.ConsoleBytes:
		return tolerance{0.005, 100}
	case quantity == report.HeapKept:
		return tolerance{0.02, 4}
	case m.Kind == report.Timing && slices.Contains([]string{"policy", "dispatch", "execution", "return"}, quantity):
		return tolerance{0.04, 3}
	case m.Kind == report.Timing && m.Unit == report.Milliseconds:
		// The agent computes for several ticks of 10 ms, and a little more work can cost it another.
		return tolerance{DefaultThreshold, 12}
	}
	return tolerance{fraction: DefaultThreshold}
}

// exceeds reports whether a move either way is larger than both a fraction of
// its start and the least change that matters.
func (m *Metric) exceeds(fraction, from, to float64) bool {
	return past(fraction, from, to) && math.Abs(to-from) > m.LeastChange
}
