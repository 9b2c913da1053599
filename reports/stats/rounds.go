package stats

import (
	"math"
	"slices"
)

// Typical reduces a round to the mean of its middle half, which shrugs off
// spikes as the median does but varies less. The round must not be empty.
func Typical(round []float64) float64 {
	sorted := Sort(round)
	trim := min((len(sorted)+2)/4, (len(sorted)-1)/2)
	return Mean(sorted[trim : len(sorted)-trim])
}

const (
	// tailShare is the share of the samples that make up the tail.
	tailShare = 0.25
	// spikeQuantile is where samples are capped. The rare spikes above it
	// would drown a change in the rest of the tail.
	spikeQuantile = 0.9
	// largestTail keeps the estimate finite for samples that are orders of magnitude apart.
	largestTail = 1e100
)

// Tails reduces each round of two sets of positive samples to one value. The
// geometric mean of a set's values is that of its slowest quarter, whatever the
// size of its rounds, and they vary as much as the rounds disagree about it.
func Tails(a, b [][]float64) (tailsA, tailsB []float64) {
	sortedA, sortedB := Sort(a...), Sort(b...)
	limit := max(sortedA.Quantile(spikeQuantile), sortedB.Quantile(spikeQuantile))
	return shortfalls(a, sortedA.Quantile(1-tailShare), limit), shortfalls(b, sortedB.Quantile(1-tailShare), limit)
}

// SharedTails is Tails with the bounds of the tail taken from both sets together.
// The values understate a large change. But since one rule makes them all, a test
// on them keeps its error rate however few or lumpy the samples are.
func SharedTails(a, b [][]float64) (tailsA, tailsB []float64) {
	all := Sort(slices.Concat(a, b)...)
	start, limit := all.Quantile(1-tailShare), all.Quantile(spikeQuantile)
	return shortfalls(a, start, limit), shortfalls(b, start, limit)
}

// shortfalls is each round's estimate of the expected shortfall past start, on
// a log scale (Rockafellar and Uryasev's form).
func shortfalls(rounds [][]float64, start, limit float64) []float64 {
	values := make([]float64, len(rounds))
	for i, round := range rounds {
		var excess float64
		for _, v := range round {
			if v > start {
				excess += math.Log(min(v, limit) / start)
			}
		}
		values[i] = min(start*math.Exp(excess/float64(len(round))/tailShare), largestTail)
	}
	return values
}

// Each applies reduce to every round.
func Each(rounds [][]float64, reduce func([]float64) float64) []float64 {
	values := make([]float64, len(rounds))
	for i, round := range rounds {
		values[i] = reduce(round)
	}
	return values
}

// Positive reports whether all values have a logarithm.
func Positive(groups ...[]float64) bool {
	return !slices.ContainsFunc(groups, func(group []float64) bool {
		return slices.ContainsFunc(group, func(v float64) bool { return v <= 0 })
	})
}

// RobustSpread estimates a standard deviation from the median absolute deviation.
func RobustSpread(values []float64) (median, deviation float64) {
	const normalConsistency = 1.4826
	median = Median(values)
	distances := make([]float64, len(values))
	for i, v := range values {
		distances[i] = math.Abs(v - median)
	}
	return median, normalConsistency * Median(distances)
}

// rein pulls in the odd value that lies far from the rest, so that one round on
// which the host stalled can neither make a change nor hide one. It touches at
// most one at each end: more may be a second mode, whose noise must count.
func rein(values []float64) (reined []float64, untouched int) {
	const (
		reach  = 4  // robust standard deviations
		fewest = 10 // among fewer, one value may stand for a mode
	)
	median, deviation := RobustSpread(values)
	if len(values) < fewest || deviation == 0 {
		return values, len(values)
	}
	sorted := Sort(values)
	low, high := min(median-reach*deviation, sorted[1]), max(median+reach*deviation, sorted[len(sorted)-2])
	reined = make([]float64, len(values))
	for i, v := range values {
		if reined[i] = min(max(v, low), high); reined[i] == v {
			untouched++
		}
	}
	return reined, untouched
}
