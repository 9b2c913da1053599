// Package history follows metrics and pass rates across builds, and marks
// where they stepped or drifted.
package history

import (
	"time"

	"meshbench/reports/report"
)

// History is what `meshbench history` shows. Every number in it is finite.
type History struct {
	// Tracks has one entry for each setup, since timings compare only within
	// one. The most recently used comes first.
	Tracks []Track `json:"tracks"`
	// Skipped names each run that was passed over, and why.
	Skipped []string `json:"skipped,omitempty"`
}

// Track is the history of one setup.
type Track struct {
	Setup report.Setup `json:"setup"`
	// Builds are in the order in which they were first run.
	Builds []Build `json:"builds"`
	// Metrics and PassRates are sorted by name. A pass rate is named for its
	// scenario, and its values are fractions of the trials.
	Metrics   []Series `json:"metrics"`
	PassRates []Series `json:"pass_rates"`
	// Flaky has the flakiest scenario first.
	Flaky []Flaky `json:"flaky"`
}

// Flaky is a scenario that both passed and failed on one build, in different rounds or runs.
type Flaky struct {
	ID string `json:"id"`
	// Builds are those on which it did, as indexes into Track.Builds.
	Builds []int `json:"builds"`
	// Failures and Trials are counted on those builds.
	Failures int `json:"failures"`
	Trials   int `json:"trials"`
}

// Build is one build in a track, with its runs pooled.
type Build struct {
	report.Build
	Started time.Time `json:"started,omitzero"`
	Runs    int       `json:"runs"`
	// Outcome and Tally are those of its run with the most scenarios, or the latest such.
	Outcome report.Outcome `json:"outcome"`
	Tally   report.Tally   `json:"tally"`
	// BusyHost is set if other work competed with one of its runs for the CPU.
	BusyHost bool `json:"busy_host,omitempty"`
}

// Series is one quantity across builds.
type Series struct {
	Name string `json:"name"`
	// Unit and Kind are empty for a pass rate.
	Unit   string           `json:"unit,omitempty"`
	Kind   report.Kind      `json:"kind,omitempty"`
	Better report.Direction `json:"better"`
	// Stage is set for a timing that is part of a total.
	Stage bool `json:"stage,omitempty"`
	// Points leaves out the builds that have no value.
	Points []Point `json:"points"`
	Marks  []Mark  `json:"marks,omitempty"`
}

// Point is a series' typical value in one build.
type Point struct {
	// Build is an index into Track.Builds.
	Build int     `json:"build"`
	Value float64 `json:"value"`
}

// MarkKind says how a series moved.
type MarkKind string

// The kinds of mark.
const (
	Step  MarkKind = "step"  // a change point between two builds
	Drift MarkKind = "drift" // small changes that add up
)

// Mark is a change in a series that is past the threshold and the noise.
type Mark struct {
	Kind MarkKind `json:"kind"`
	// From and To are indexes into Track.Builds. For a step they are the last
	// build before it and the first after it.
	From int `json:"from"`
	To   int `json:"to"`
	// Before and After are the series' levels at the two ends.
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Change is After/Before − 1, or 0 if Before is zero.
	Change float64 `json:"change"`
	Worse  bool    `json:"worse"`
}
