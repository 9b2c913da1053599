package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Curve explains a series by as few level or sloping pieces as its noise allows,
// and returns the fitted value at each point. bar is the least departure of a
// single point that is not noise; that of a mean of n points is bar/√n.
func Curve(values []float64, bar float64) []float64 {
	fitted := slices.Clone(values)
	// Halving a long series would overlook a short excursion, so cut at jumps first.
	start := 0
	for end := 1; end <= len(values); end++ {
		if end == len(values) || math.Abs(values[end]-values[end-1]) > bar*math.Sqrt2 {
			fitPiece(fitted[start:end], bar)
			start = end
		}
	}
	return fitted
}

// fitPiece replaces values by their fit, by binary segmentation.
func fitPiece(values []float64, bar float64) {
	cut, stepGain := bestCut(values)
	if stepGain <= bar*bar {
		mean := Mean(values)
		for i := range values {
			values[i] = mean
		}
		return
	}
	residuals, slopeGain := offLine(values)
	if _, left := bestCut(residuals); slopeGain > stepGain && left <= bar*bar {
		for i, residual := range residuals {
			values[i] -= residual
		}
		return
	}
	fitPiece(values[:cut], bar)
	fitPiece(values[cut:], bar)
}

// bestCut returns where two levels fit best, and how much of the sum of squares they explain.
func bestCut(values []float64) (cut int, gain float64) {
	mean, n := Mean(values), float64(len(values))
	var sum float64
	for i := 1; i < len(values); i++ {
		sum += values[i-1] - mean
		if explained := sum * sum * n / (float64(i) * (n - float64(i))); explained > gain {
			cut, gain = i, explained
		}
	}
	return cut, gain
}

// offLine returns the residuals of the best straight line, and how much of the sum of squares it explains.
func offLine(values []float64) (residuals []float64, gain float64) {
	positions := make([]float64, len(values))
	for i := range positions {
		positions[i] = float64(i)
	}
	intercept, slope := stat.LinearRegression(positions, values, nil, false)
	residuals = make([]float64, len(values))
	for i, v := range values {
		residuals[i] = v - intercept - slope*positions[i]
	}
	n := float64(len(values))
	return residuals, slope * slope * n * (n*n - 1) / 12
}

// Jitter estimates the standard deviation of a series' noise from the differences
// of neighbours, which a step or a slope hardly touches. It needs two values.
func Jitter(values []float64) float64 {
	differences := make([]float64, len(values)-1)
	for i := range differences {
		differences[i] = values[i+1] - values[i]
	}
	_, deviation := robustSpread(differences)
	return deviation / math.Sqrt2
}
