// Package report is the model of report.json: raw samples and outcomes, from
// which every summary is computed when it is read.
package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"meshbench/reports/stats"
)

// Format is the version of report.json that this code writes.
const Format = 1

// FileName is the report's name inside a run's folder.
const FileName = "report.json"

// Report is one run of one firmware build on one rig.
type Report struct {
	Format int `json:"format"`
	// Complete is false while the run goes on, and if it was cut short.
	Complete bool `json:"complete"`
	// Interrupted is set when a signal cut the run short.
	Interrupted bool      `json:"interrupted,omitempty"`
	Seed        int64     `json:"seed"`
	RunID       string    `json:"run_id,omitempty"`
	Started     time.Time `json:"started,omitzero"`
	Seconds     float64   `json:"seconds,omitempty"`
	// SimulatedSeconds is the time that passed in all the run's simulated worlds together.
	SimulatedSeconds float64 `json:"simulated_seconds,omitempty"`
	// Harness is the version of meshbench that made the run.
	Harness string `json:"harness,omitempty"`

	Build     Build      `json:"build"`
	Rig       Rig        `json:"rig"`
	Selection Selection  `json:"selection"`
	Rounds    []Round    `json:"rounds"`
	Scenarios []Scenario `json:"scenarios"`
	Metrics   []Metric   `json:"metrics"`
	// Budgets are the limits that the run is held to. Their results are among the scenarios.
	Budgets []Budget `json:"budgets,omitempty"`

	// Observations are what the scenarios' Behaviour refers to.
	Observations Observations `json:"observations,omitempty"`
	// Coverage is set if it was asked for.
	Coverage Coverage `json:"coverage,omitempty"`

	// Faults are the rig's failures outside any scenario. They void a pass.
	Faults []string `json:"faults,omitempty"`
	// Degraded lists the optional services that the run went without.
	Degraded []Degraded `json:"degraded,omitempty"`
	// Notes are caveats that a reader of the verdict should see.
	Notes []string `json:"notes,omitempty"`
	// Sources, in a baseline, are the folders of the runs that it was made from.
	Sources []string `json:"sources,omitempty"`
}

// Build identifies the firmware under test.
type Build struct {
	// ID comes from the build's content.
	ID string `json:"id"`
	// Label is a name for people, such as a release or a branch.
	Label string `json:"label,omitempty"`
	// BuiltIn is set when the nodes were meshbench's own, not the user's firmware.
	BuiltIn bool `json:"built_in,omitempty"`
	// Source is set when meshbench compiled the firmware.
	Source Source `json:"source,omitzero"`
}

// Source tells where a build came from, and what it was compiled with.
type Source struct {
	// Commit is empty outside a git repository. Dirty is set if the files differed from it.
	Commit   string `json:"commit,omitempty"`
	Subject  string `json:"subject,omitempty"`
	Dirty    bool   `json:"dirty"`
	Compiler string `json:"compiler"`
	Lua      string `json:"lua,omitempty"`
}

// Name is the build's label, or else its id.
func (b Build) Name() string { return cmp.Or(b.Label, b.ID) }

// Rig identifies what the firmware ran on. Timings are comparable only when
// Kind, Bench, Timing and LLM agree.
type Rig struct {
	Kind string `json:"kind"`
	// Bench names the equipment: a lab bench, or the class of host.
	Bench  string `json:"bench,omitempty"`
	Timing string `json:"timing,omitempty"`
	LLM    string `json:"llm,omitempty"`
	// Emulated is set when the nodes are known not to be physical boards.
	Emulated bool `json:"emulated,omitempty"`
	// Nodes describes each node in a line.
	Nodes []string `json:"nodes,omitempty"`
}

// SimulatedTiming is the Timing of a rig whose clock is simulated.
const SimulatedTiming = "simulated"

// Simulated reports whether the rig's timings owe nothing to the host.
func (r Rig) Simulated() bool { return r.Timing == SimulatedTiming }

// LiveModel reports whether a real model answered, which may do otherwise each time.
func (r Rig) LiveModel() bool { return strings.HasPrefix(r.LLM, "live") }

// Setup is the part of a rig's identity that timings depend on.
type Setup struct {
	Kind   string `json:"kind"`
	Bench  string `json:"bench,omitempty"`
	Timing string `json:"timing,omitempty"`
	LLM    string `json:"llm,omitempty"`
}

// Setup returns what must agree for two rigs' timings to be comparable.
func (r Rig) Setup() Setup {
	return Setup{Kind: r.Kind, Bench: r.Bench, Timing: r.Timing, LLM: r.LLM}
}

// String lists the parts that are known, such as "hil, lab-2, scripted LLM".
func (s Setup) String() string {
	var parts []string
	for _, part := range [][2]string{{s.Kind}, {s.Bench}, {s.Timing, " timing"}, {s.LLM, " LLM"}} {
		if part[0] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ", ")
}

// Differences says in what two setups differ.
func (s Setup) Differences(other Setup) []string {
	var differences []string
	for _, part := range [][3]string{
		{"kind of rig", s.Kind, other.Kind},
		{"bench", s.Bench, other.Bench},
		{"timing model", s.Timing, other.Timing},
		{"LLM mode", s.LLM, other.LLM},
	} {
		if part[1] != part[2] {
			differences = append(differences, fmt.Sprintf("the %s differs (%q and %q)", part[0], part[1], part[2]))
		}
	}
	return differences
}

// Round is one pass over the scenarios on freshly started nodes.
type Round struct {
	Started time.Time `json:"started,omitzero"`
	Seconds float64   `json:"seconds,omitempty"`
	// Pair is shared by the rounds of two builds that were run back to back, or that were simulated alike.
	Pair string `json:"pair,omitempty"`
	// Run tells apart the runs that a report was pooled from. They count from 0.
	Run int `json:"run,omitempty"`
	// FloorMS is the rig's noise floor: round trips that involve no firmware,
	// taken between the round's trials.
	FloorMS []float64 `json:"floor_ms,omitempty"`
}

// Floor describes the noise floor of all rounds together.
func (r *Report) Floor() stats.Floor {
	trips := make([][]float64, len(r.Rounds))
	for i, round := range r.Rounds {
		trips[i] = round.FloorMS
	}
	return stats.NewFloor(trips...)
}

// Degraded is an optional service that failed.
type Degraded struct {
	Service string `json:"service"`
	Cause   string `json:"cause"`
}
