package soak

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"meshbench/suites/step"
)

const (
	// blocks is how many stretches of the soak a trend is fitted through. Readings
	// next to each other are alike, so only stretches count as evidence.
	blocks = 10
	// warmUp is the share of the soak in which caches and rings fill.
	warmUp = 0.2
	// fewestReadings leaves two for each block after the warm-up.
	fewestReadings = 25
	confidence     = 0.99
)

// reading is a level after some number of commands.
type reading struct{ commands, level float64 }

// trend is a change per command, with its interval.
type trend struct {
	slope, low, high float64
	// level is the typical reading, and span the commands that the fit covers.
	level, span float64
	// steady is set if both halves of the soak moved the way that the whole did,
	// which one step does not.
	steady bool
}

// fit draws a line through the median of each block.
func fit(readings []reading) trend {
	readings = readings[int(warmUp*float64(len(readings))):]
	x, y := make([]float64, blocks), make([]float64, blocks)
	for i := range blocks {
		var levels []float64
		block := readings[i*len(readings)/blocks : (i+1)*len(readings)/blocks]
		for _, r := range block {
			x[i], levels = x[i]+r.commands/float64(len(block)), append(levels, r.level)
		}
		y[i] = step.Median(levels)
	}
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	var squares float64
	for i := range blocks {
		miss := y[i] - intercept - slope*x[i]
		squares += miss * miss
	}
	const freedom = blocks - 2
	standardError := math.Sqrt(squares / freedom / (stat.Variance(x, nil) * (blocks - 1)))
	margin := standardError * distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile((1+confidence)/2)

	_, early := stat.LinearRegression(x[:blocks/2], y[:blocks/2], nil, false)
	_, late := stat.LinearRegression(x[blocks/2:], y[blocks/2:], nil, false)
	return trend{
		slope: slope, low: slope - margin, high: slope + margin, level: step.Median(y), span: x[blocks-1] - x[0],
		steady: slope != 0 && min(early/slope, late/slope) > 0.25,
	}
}

// leastLeak is the loss of heap that fragmentation and lazy set-up cannot explain.
const leastLeak = 32 << 10

// leaks reports whether a trend of used heap is a leak beyond doubt.
func (t trend) leaks() bool { return t.steady && t.low*t.span > leastLeak }
