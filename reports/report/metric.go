package report

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"meshbench/reports/stats"
)

// Kind says how a metric is judged.
type Kind string

// The kinds of metric.
const (
	Timing Kind = "timing"
	Count  Kind = "count" // messages, bytes or calls in one trial
	Gauge  Kind = "gauge" // a level, such as free heap
)

// Reduce turns one round's samples into its typical value. For a count every
// sample matters, since an extra message in one trial of ten is no noise.
func (k Kind) Reduce(round []float64) float64 {
	if k == Count {
		return stats.Mean(round)
	}
	return stats.Typical(round)
}

// CountsEvents reports whether a metric in this unit counts messages or calls,
// of which one more matters, and not an amount of data or work.
func (k Kind) CountsEvents(unit string) bool {
	return k == Count && unit != Bytes && unit != Blocks && unit != Microseconds
}

// ShownUnit is the unit to print. A count of events needs none, since its name says what it counts.
func (k Kind) ShownUnit(unit string) string {
	if k.CountsEvents(unit) {
		return ""
	}
	return unit
}

// Direction says which way is an improvement.
type Direction string

// The two directions.
const (
	Lower  Direction = "lower"
	Higher Direction = "higher"
)

// Worsens reports whether a move between two different values is for the worse.
func (d Direction) Worsens(from, to float64) bool { return (to > from) != (d == Higher) }

// Units with a meaning of their own.
const (
	Milliseconds = "ms"
	Microseconds = "us"
	Bytes        = "bytes"
	// Blocks are basic blocks of code that were run.
	Blocks = "blocks"
)

// Total is the last element of the name of a scenario's end-to-end timing.
const Total = "total"

// Stages names the timings that add up to the total beside them, as they happen.
// A timing of any other name stands alone.
func Stages() []string {
	return []string{"agent", "llm", "policy", "dispatch", "execution", "return"}
}

// Names that the gate knows.
const (
	// Heap is the group of the gauges that are read at the end of each round.
	Heap = "heap"
	// ModelTime is the quantity of a live model's own time, which is not the firmware's.
	ModelTime = "model-time"
	// EndState is the quantity of the mark that each trial of a model's task gets if it runs to its end.
	EndState = "end-state"
	// SustainedRate is the quantity of the highest step that a load scenario held.
	SustainedRate = "sustained-rate"
)

// Names of what only a simulation measures.
const (
	// PeakHeap and HostStack are groups of gauges.
	PeakHeap  = "peak-heap"
	HostStack = "host-stack"
	// These are the quantities of what a role uses for each trial.
	CPUWork      = "cpu-work"
	BusyWait     = "busy-wait"
	ConsoleBytes = "console-bytes"
	HeapKept     = "heap-kept"
)

var latencyAtRate = regexp.MustCompile(`/rate-(\d{1,9}(?:\.\d+)?)/latency$`)

// Metric is every sample of one quantity, in the order taken.
type Metric struct {
	// Name is "<scenario>/<quantity>", or "<group>/…" if Scenario is empty.
	Name     string    `json:"name"`
	Scenario string    `json:"scenario"`
	Unit     string    `json:"unit"`
	Kind     Kind      `json:"kind"`
	Better   Direction `json:"better"`
	// Role is the node that it measures, if it is one node.
	Role string `json:"role,omitempty"`
	// Rounds[i] belongs to Report.Rounds[i], and is empty if it did not run there.
	Rounds [][]float64 `json:"rounds"`
}

// Quantity is the last element of the metric's name: "total", or a stage.
func (m Metric) Quantity() string { return path.Base(m.Name) }

// Group is the first element of the name of a metric that belongs to no scenario, and otherwise empty.
func (m Metric) Group() string {
	if m.Scenario != "" {
		return ""
	}
	group, _, _ := strings.Cut(m.Name, "/")
	return group
}

// PerTrial reports whether m is what a role used in a round, divided by the trials.
func (m Metric) PerTrial() bool {
	return slices.Contains([]string{CPUWork, BusyWait, ConsoleBytes, HeapKept}, m.Quantity())
}

// OfMemory reports whether m is a gauge of heap or stack, which follows all the work that a run did.
func (m Metric) OfMemory() bool {
	return slices.Contains([]string{Heap, PeakHeap, HostStack}, m.Group())
}

// TotalName is the name of the total that m is, or would be a stage of.
func (m Metric) TotalName() string { return path.Join(path.Dir(m.Name), Total) }

// Rate is the commands a second at which m was taken, if it is a latency under load.
func (m Metric) Rate() (rate float64, ok bool) {
	match := latencyAtRate.FindStringSubmatch(m.Name)
	if match == nil {
		return 0, false
	}
	rate, err := strconv.ParseFloat(match[1], 64)
	return rate, err == nil
}

// Samples returns a copy of every sample, in the order taken.
func (m Metric) Samples() []float64 { return slices.Concat(m.Rounds...) }

// Measured returns the rounds that have a sample.
func (m Metric) Measured() [][]float64 {
	return slices.DeleteFunc(slices.Clone(m.Rounds), func(round []float64) bool { return len(round) == 0 })
}

// Constant reports whether the metric repeats one value, which takes two samples.
func (m Metric) Constant() bool {
	samples := m.Samples()
	return len(samples) > 1 && slices.Min(samples) == slices.Max(samples)
}

// Summary describes a metric's samples. It is zero if there are none.
type Summary struct {
	// Rounds counts the rounds that have a sample.
	Rounds  int     `json:"rounds"`
	Samples int     `json:"samples"`
	Min     float64 `json:"min"`
	P50     float64 `json:"p50"`
	P95     float64 `json:"p95"`
	P99     float64 `json:"p99"`
	Max     float64 `json:"max"`
	Mean    float64 `json:"mean"`
}

// Summary describes the samples of all rounds together.
func (m Metric) Summary() Summary {
	sorted := stats.Sort(m.Rounds...)
	if len(sorted) == 0 {
		return Summary{}
	}
	return Summary{
		Rounds:  len(m.Measured()),
		Samples: len(sorted),
		Min:     sorted[0],
		P50:     sorted.Quantile(0.50),
		P95:     sorted.Quantile(0.95),
		P99:     sorted.Quantile(0.99),
		Max:     sorted[len(sorted)-1],
		Mean:    stats.Mean(sorted),
	}
}
