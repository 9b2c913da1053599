// Package stats holds the statistics that comparisons and histories rest on.
// No function changes its arguments.
package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Sorted is a sample in ascending order.
type Sorted []float64

// Sort returns the values of all groups as one sorted sample.
func Sort(groups ...[]float64) Sorted {
	sorted := slices.Concat(groups...)
	slices.Sort(sorted)
	return sorted
}

// Quantile interpolates between the two nearest values, as R and NumPy do by
// default, so the median of an even sample is the mean of its middle two.
// The sample must not be empty.
func (s Sorted) Quantile(p float64) float64 {
	whole, fraction := math.Modf(p * float64(len(s)-1))
	i := int(whole)
	if fraction == 0 {
		return s[i]
	}
	return s[i] + fraction*(s[i+1]-s[i])
}

// Stepped reports whether one gap between neighbours makes up half of the
// sample's range, as when its values fall in two or three far-apart clusters.
func (s Sorted) Stepped() bool {
	scaled := ScaleFor(s).All(s)
	for i := 1; i < len(s); i++ {
		if gap := scaled[i] - scaled[i-1]; gap > 0 && 2*gap >= scaled[len(s)-1]-scaled[0] {
			return true
		}
	}
	return false
}

// Median returns the middle of values, which must not be empty.
func Median(values []float64) float64 { return Sort(values).Quantile(0.5) }

// Mean returns the arithmetic mean of values, which must not be empty.
// That of a repeated value is the value itself, free of rounding.
func Mean(values []float64) float64 {
	if !slices.ContainsFunc(values, func(v float64) bool { return v != values[0] }) {
		return values[0]
	}
	return stat.Mean(values, nil)
}
