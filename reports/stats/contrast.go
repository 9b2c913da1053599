package stats

import (
	"math"
	"slices"
	"sort"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// contrast is a t-test of whether the mean of some moves differs from zero.
type contrast struct {
	moves []float64
	// The mean's variance is weight × (known + the squares of moves), and at least floor.
	known, weight, floor float64
	freedom              float64
	// caution, if set, divides alpha.
	caution float64
}

// fewValues is the caution of a test on a handful of values, among which capping
// finds evidence in noise several times as often.
const fewValues = 4

func (c contrast) critical(alpha float64) float64 {
	return Critical(alpha/max(c.caution, 1), c.freedom)
}

// twoSample is Student's test.
func twoSample(from, to []float64) contrast {
	fromCount, toCount := float64(len(from)), float64(len(to))
	c := contrast{moves: slices.Clone(to), known: squares(from), freedom: max(fromCount+toCount-2, 1)}
	c.weight = (1/fromCount + 1/toCount) / c.freedom
	base := Mean(from)
	for i := range c.moves {
		c.moves[i] -= base
	}
	return c
}

func (c contrast) stdErr() float64 {
	return math.Sqrt(max(c.weight*(c.known+squares(c.moves)), c.floor))
}

// bound returns how far the moves go at the least in a direction, +1 or −1. The
// truth falls short of it with a probability of about alpha.
//
// A plain t-test takes a few huge moves for noise, and so finds less evidence in
// them than in small ones. This is its best bound for any moves that go no
// further than those given, so it never falls when a move grows. Capping them all
// at one height gives that bound, which has a single peak over the height.
func (c contrast) bound(direction, alpha float64) float64 {
	moves := make([]float64, len(c.moves))
	for i, move := range c.moves {
		moves[i] = direction * move
	}
	critical := c.critical(alpha)
	c.moves = make([]float64, len(moves))
	cappedAt := func(height float64) float64 {
		for i, move := range moves {
			c.moves[i] = min(move, height)
		}
		return Mean(c.moves) - critical*c.stdErr()
	}
	// Moves may lie orders of magnitude apart, so first find the two that flank the peak.
	// Two that differ only by rounding would not show which way it lies.
	heights := slices.CompactFunc(Sort(moves), func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(a) })
	best := sort.Search(len(heights)-1, func(i int) bool { return cappedAt(heights[i]) >= cappedAt(heights[i+1]) })
	return max(cappedAt(heights[best]), peak(cappedAt, heights[max(best-1, 0)], heights[min(best+1, len(heights)-1)]))
}

// peak returns the top of a function that rises and then falls, by golden-section search.
func peak(f func(float64) float64, low, high float64) float64 {
	const steps = 64
	inner := high - (high-low)/math.Phi
	top := f(inner)
	for range steps {
		// The two ends swap as needed to keep inner nearer to low.
		other := low + (high-low)/math.Phi
		if value := f(other); value > top {
			low, inner, top = inner, other, value
		} else {
			low, high = other, low
		}
	}
	return top
}

// criticals holds what Critical has found. A comparison asks for the same few for
// every metric, and finding them would take a third of its time.
var (
	criticals     = map[[2]float64]float64{}
	criticalsLock sync.Mutex
)

// Critical returns the value that Student's t exceeds with probability alpha.
func Critical(alpha, freedom float64) float64 {
	if math.IsInf(freedom, 1) {
		return -distuv.UnitNormal.Quantile(alpha)
	}
	criticalsLock.Lock()
	defer criticalsLock.Unlock()
	key := [2]float64{alpha, freedom}
	if _, known := criticals[key]; !known {
		criticals[key] = -distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(alpha)
	}
	return criticals[key]
}
