// Package journal keeps a run's results in an append-only file, from which
// report.json is derived and a run that was cut short is resumed.
package journal

import (
	"encoding/json"
	"time"

	"meshbench/reports/report"
)

// Entry is one line of the journal. Exactly one of its fields is set.
type Entry struct {
	Header *Header `json:"header,omitempty"`
	// Identity is what the rig said of itself once it was up.
	Identity *Identity `json:"identity,omitempty"`
	Began    *Began    `json:"began,omitempty"`
	Result   *Result   `json:"result,omitempty"`
	Ended    *Ended    `json:"ended,omitempty"`
	// Finding is a result outside the plan. It replaces an earlier one of its id,
	// but only a failure replaces a failure.
	Finding *report.Scenario `json:"finding,omitempty"`

	Fault    string           `json:"fault,omitempty"`
	Note     string           `json:"note,omitempty"`
	Degraded *report.Degraded `json:"degraded,omitempty"`
	Closed   *Closed          `json:"closed,omitempty"`
	// Resumed withdraws the faults that ended the run, since it now goes on.
	// A run that was complete keeps its faults.
	Resumed bool `json:"resumed,omitempty"`
}

// Header opens the journal.
type Header struct {
	// Planned is the report before any result: its scenarios have no status.
	Planned report.Report `json:"planned"`
	// Request is what the runner needs to resume the run.
	Request json.RawMessage `json:"invocation,omitempty"`
}

// Identity names the firmware and the rig.
type Identity struct {
	Build report.Build `json:"build"`
	Rig   report.Rig   `json:"rig"`
}

// Began opens a round. If that round was begun before and never ended, only its
// failures and errors are kept.
type Began struct {
	Round int       `json:"round"`
	At    time.Time `json:"at"`
	Pair  string    `json:"pair,omitempty"`
}

// Result is one scenario's share of the open round.
type Result struct {
	Scenario string `json:"scenario"`
	// Status is empty if the round stopped before the scenario had an outcome.
	Status report.Status `json:"status"`
	Reason string        `json:"reason,omitempty"`
	// Crash is set if the scenario failed through a crash or a defect, and not in what it checks.
	Crash *Crash `json:"crash,omitempty"`
	// Own and Met, in a simulation, are the Status and the Met of a [report.Play].
	Own report.Status  `json:"own,omitempty"`
	Met map[string]int `json:"met,omitempty"`
	// TimedOut is set if the scenario failed by waiting in vain.
	TimedOut bool    `json:"timed_out,omitempty"`
	Passes   int     `json:"passes,omitempty"`
	Seconds  float64 `json:"seconds"`

	Series  []Series         `json:"series,omitempty"`
	FloorMS []float64        `json:"floor_ms,omitempty"`
	Failure *report.Evidence `json:"failure,omitempty"`
	Slowest *report.Evidence `json:"slowest,omitempty"`

	// Observations are those of Behaviour. The journal drops any that it holds already.
	Behaviour    *report.Behaviour   `json:"behaviour,omitempty"`
	Observations report.Observations `json:"observations,omitempty"`
	Profile      []report.Cost       `json:"profile,omitempty"`
}

// Crash is what ended a trial.
type Crash struct {
	Meaning string `json:"meaning"`
	// Place is the same for crashes that have one cause, or empty if there is no telling.
	Place string `json:"place,omitempty"`
}

// Series is one metric's samples from one round.
type Series struct {
	Name    string           `json:"name"`
	Role    string           `json:"role,omitempty"`
	Unit    string           `json:"unit"`
	Kind    report.Kind      `json:"kind"`
	Better  report.Direction `json:"better"`
	Samples []float64        `json:"samples"`
}

// Ended closes the open round. Its series belong to no scenario.
type Ended struct {
	Seconds          float64  `json:"seconds"`
	SimulatedSeconds float64  `json:"simulated_seconds,omitempty"`
	Series           []Series `json:"series,omitempty"`
	// Coverage is that of the run so far. It is left out if the round added none.
	Coverage report.Coverage `json:"coverage,omitempty"`
}

// Closed is written each time that the run ends or is interrupted.
type Closed struct {
	Seconds     float64 `json:"seconds"`
	Complete    bool    `json:"complete,omitempty"`
	Interrupted bool    `json:"interrupted,omitempty"`
	// GaveUp is why a complete run left scenarios out.
	GaveUp string `json:"gave_up,omitempty"`
}

// durable reports whether a power cut must not lose the entry. A pass may be
// lost, since it counts only once its round has ended.
func (e Entry) durable() bool {
	return e.Began == nil && (e.Result == nil || e.Result.outlivesRound())
}

// outlivesRound reports whether the result still counts if its round is begun again.
func (r *Result) outlivesRound() bool {
	return r.Status == report.Failed || r.Status == report.Known || r.Status == report.Error
}
