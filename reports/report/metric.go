package report

// Kind says how a metric is judged.
type Kind string

// The kinds of metric.
const (
	Timing Kind = "timing"
	Count  Kind = "count" // messages, bytes or calls in one trial
	Gauge  Kind = "gauge" // a level, such as free heap
)

// Direction says which way is an improvement.
type Direction string

// The two directions.
const (
	Lower  Direction = "lower"
	Higher Direction = "higher"
)

// Units with a meaning of their own.
const (
	Milliseconds = "ms"
	Bytes        = "bytes"
)

// Total is the last element of the name of a scenario's end-to-end timing.
// The scenario's other timings are its stages, which add up to the total.
const Total = "total"

// Metric is every sample of one quantity, in the order taken.
type Metric struct {
	// Name is "<scenario>/<quantity>", or "<group>/…" if Scenario is empty.
	Name     string    `json:"name"`
	Scenario string    `json:"scenario"`
	Unit     string    `json:"unit"`
	Kind     Kind      `json:"kind"`
	Better   Direction `json:"better"`
	// Rounds[i] belongs to Report.Rounds[i], and is empty if it did not run there.
	Rounds [][]float64 `json:"rounds"`
}
