package stats

import (
	"math"
	"slices"
)

// Scale is where values are averaged and subtracted. Timings vary by factors,
// so the log scale suits them, but it has no room for zero.
type Scale bool

// The two scales.
const (
	Linear Scale = false
	Log    Scale = true
)

// ScaleFor returns the log scale if it can hold all the values.
func ScaleFor(values []float64) Scale {
	if slices.ContainsFunc(values, func(v float64) bool { return v <= 0 }) {
		return Linear
	}
	return Log
}

// To puts a value on the scale. The result is finite.
func (s Scale) To(v float64) float64 {
	if s == Log {
		return math.Log(max(v, math.SmallestNonzeroFloat64))
	}
	return v
}

// From takes a value off the scale. The result is finite.
func (s Scale) From(v float64) float64 {
	const widest = 300
	if s == Log {
		return math.Exp(min(max(v, -widest), widest))
	}
	return v
}

// All returns the values on the scale.
func (s Scale) All(values []float64) []float64 {
	scaled := make([]float64, len(values))
	for i, v := range values {
		scaled[i] = s.To(v)
	}
	return scaled
}

// move returns level after a move of the given size on the scale.
func (s Scale) move(level, by float64) float64 {
	if s == Log {
		return level * Log.From(by)
	}
	return level + by
}
