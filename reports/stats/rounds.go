package stats

import (
	"math"
	"math/rand/v2"
)

// Typical reduces a round to the mean of its middle half, which shrugs off
// spikes as the median does but varies less. The round must not be empty.
func Typical(round []float64) float64 {
	sorted := Sort(round)
	trim := min((len(sorted)+2)/4, (len(sorted)-1)/2)
	return Mean(sorted[trim : len(sorted)-trim])
}

// Tail reduces a round to the mean of its highest quarter. The round must not be empty.
func Tail(round []float64) float64 { return Mean(Sort(round)[len(round)*3/4:]) }

// Each applies reduce to every round.
func Each(rounds [][]float64, reduce func([]float64) float64) []float64 {
	values := make([]float64, len(rounds))
	for i, round := range rounds {
		values[i] = reduce(round)
	}
	return values
}

// SamplingVariance is how much a round's value varies on a scale through the
// luck of its samples alone. It draws rounds from the samples of all but a stray
// round, always in the same way. It is zero for rounds of one sample.
func SamplingVariance(scale Scale, rounds [][]float64, reduce func([]float64) float64) float64 {
	const draws, largest = 100, 32
	var usual [][]float64
	for i, clipped := range clipStrays(scale, Each(rounds, reduce)) {
		if clipped == scale.To(reduce(rounds[i])) {
			usual = append(usual, rounds[i])
		}
	}
	all := Sort(usual...)
	size := len(all) / len(usual)
	if size < 2 {
		return 0
	}
	random := rand.New(rand.NewPCG(1, 1))
	round, values := make([]float64, min(size, largest)), make([]float64, draws)
	for i := range values {
		for j := range round {
			round[j] = all[random.IntN(len(all))]
		}
		values[i] = scale.To(reduce(round))
	}
	// The variance of a larger round falls with its size.
	return squares(values) / draws * float64(len(round)) / float64(size)
}

// robustSpread estimates a standard deviation from the median absolute deviation.
func robustSpread(values []float64) (median, deviation float64) {
	const normalConsistency = 1.4826
	median = Median(values)
	distances := make([]float64, len(values))
	for i, v := range values {
		distances[i] = math.Abs(v - median)
	}
	return median, normalConsistency * Median(distances)
}

// Level returns the centre of one value a round, and its standard error, both
// in the values' unit. There must be at least one value.
func Level(values []float64) (level, stdErr float64) {
	scale, n := ScaleFor(values), float64(len(values))
	level = centre(scale, values)
	return level, scale.move(level, math.Sqrt(squares(clipStrays(scale, values))/n/max(n-1, 1))) - level
}

// fewestClipped is how many values it takes to call one a stray. Among fewer it may stand for a mode.
const fewestClipped = 10

// centre is the mean on a scale, in the values' unit, with the highest and the
// lowest value pulled in to their neighbours. A constant is not rounded.
func centre(scale Scale, values []float64) float64 {
	sorted, last := Sort(values), len(values)-1
	if len(values) >= fewestClipped {
		sorted[0], sorted[last] = sorted[1], sorted[last-1]
	}
	if sorted[0] == sorted[last] {
		return sorted[0]
	}
	return scale.From(Mean(scale.All(sorted)))
}

// clipStrays puts values on a scale, and pulls in the odd one that is several
// times the rest, so that one round on which the host stalled cannot hide a change.
// A nearer value, or a second one, may be a mode, whose noise must count.
func clipStrays(scale Scale, values []float64) []float64 {
	const (
		several = 2.5
		reach   = 4 // robust standard deviations
	)
	values = scale.All(values)
	if len(values) < fewestClipped || scale == Linear {
		return values
	}
	median, deviation := robustSpread(values)
	sorted := Sort(values)
	low, high := min(median-reach*deviation, sorted[1]), max(median+reach*deviation, sorted[len(sorted)-2])
	for i, v := range values {
		if math.Abs(v-median) > math.Log(several) {
			values[i] = min(max(v, low), high)
		}
	}
	return values
}

// squares is the sum of squared distances from the mean.
func squares(values []float64) (sum float64) {
	mean := Mean(values)
	for _, v := range values {
		sum += (v - mean) * (v - mean)
	}
	return sum
}
