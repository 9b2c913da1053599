package step

import (
	"fmt"
	"slices"
	"time"
)

// Interval is the time that a step took, on the run's clock: from its stimulus
// being written to the last signal that it waits for being read.
type Interval struct {
	// Lane is the short role of the board that took the stimulus.
	Lane     string
	From, To time.Duration
}

// Took is the interval's length.
func (i Interval) Took() time.Duration { return i.To - i.From }

// Through extends the interval to the end of a later step.
func (i Interval) Through(later Timed) Interval {
	i.To = later.interval().To
	return i
}

func (i Interval) interval() Interval { return i }

// Timed is the result of any step that takes time.
type Timed interface{ interval() Interval }

// Measure makes a step's interval the trial's latency. It counts only if the
// trial passes.
func (t *Trial) Measure(step Timed) {
	t.measured = new(step.interval())
	t.record.Timed = true
}

// Value is a measurement of a scenario's own.
type Value struct {
	// Name follows the scenario's id in the metric's name.
	Name string
	// Unit "ms" makes it a timing. With any other unit it is a gauge.
	Unit           string
	HigherIsBetter bool
	Samples        []float64
}

// Report adds a measurement of the scenario's own. A timing counts only if the trial passes.
func (t *Trial) Report(value Value) { t.record.Values = append(t.record.Values, value) }

// Notef adds a sentence to the report, whether or not the trial passes.
func (t *Trial) Notef(format string, args ...any) {
	t.record.Notes = append(t.record.Notes, t.series.scenario+": "+fmt.Sprintf(format, args...))
}

// Milliseconds converts a duration for a report, to a tenth of a microsecond.
func Milliseconds(d time.Duration) float64 { return float64(d/100) / 1e4 }

// Median is the middle one of some values, or the upper of two.
func Median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
