package html

import (
	"math"
	"strconv"

	"meshbench/reports/render/words"
)

// percent is a position in a drawing. Drawings use shares of their box and not
// a viewBox, so they fit any screen while their text keeps its size.
type percent float64

func (p percent) String() string { return p.number() + "%" }

func (p percent) number() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) }

// axis maps a range of values onto 0% to 100%.
type axis struct {
	low, high float64
	log       bool
}

// tick is a labelled position on an axis.
type tick struct {
	At    percent
	Label string
}

// at places a value, keeping it inside the drawing.
func (a axis) at(value float64) percent {
	low, high := a.low, a.high
	if high <= low {
		return 50
	}
	value = min(max(value, low), high)
	if a.log {
		value, low, high = math.Log(value), math.Log(low), math.Log(high)
	}
	return percent(100 * (value - low) / (high - low))
}

// bar is the stretch of an axis between two values.
type bar struct{ Start, Width percent }

func (a axis) between(from, to float64) bar {
	return bar{Start: a.at(from), Width: max(0, a.at(to)-a.at(from))}
}

// ticks labels up to five round values.
func (a axis) ticks(spell func(float64) string) []tick {
	var ticks []tick
	for _, value := range a.roundValues() {
		ticks = append(ticks, tick{At: a.at(value), Label: spell(value)})
	}
	return ticks
}

func (a axis) roundValues() []float64 {
	const most = 5
	if a.high <= a.low {
		return []float64{a.low}
	}
	var values []float64
	if a.log {
		first, last := math.Ceil(math.Log10(a.low)), math.Floor(math.Log10(a.high))
		for power := first; power <= last; power += math.Ceil((last - first + 1) / most) {
			values = append(values, math.Pow(10, power))
		}
		return values
	}
	step := roundUp((a.high - a.low) / (most - 0.5))
	for i := range most {
		// Adding zero turns the −0 that Ceil can give into 0.
		if value := (math.Ceil(a.low/step)+float64(i))*step + 0; value <= a.high {
			values = append(values, value)
		}
	}
	return values
}

// roundUp returns the next 1, 2 or 5 times a power of ten.
func roundUp(value float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(value)))
	for _, multiple := range []float64{1, 2, 5} {
		if value <= multiple*power {
			return multiple * power
		}
	}
	return 10 * power
}

func inUnit(unit string) func(float64) string {
	return func(value float64) string { return words.Quantity(value, unit) }
}
