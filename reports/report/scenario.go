package report

import (
	"slices"
	"strings"
)

// Status is the outcome of a scenario.
type Status string

// The five outcomes.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"  // the firmware's fault
	Known   Status = "known"   // failed in just the way that the user listed
	Skipped Status = "skipped" // the rig or the firmware lacks something
	Error   Status = "error"   // the rig's fault
)

// Judged reports whether the status says something about the firmware.
func (s Status) Judged() bool { return s == Passed || s == Failed || s == Known }

// Outranks reports whether a scenario that has had both statuses keeps s. Any outranks none.
func (s Status) Outranks(other Status) bool {
	order := []Status{Skipped, Passed, Known, Error, Failed}
	return slices.Index(order, s) > slices.Index(order, other)
}

// LostToFault is the reason of a scenario whose turn never came, which so has
// nothing of its own to show.
const LostToFault = "not run, because of the rig's fault"

// NotRun begins the reason of a scenario that was skipped because the run ended first.
const NotRun = "not run: "

// NeedsFirmware begins the reason of a scenario that was skipped for want of
// something in the build, such as a tool, and not in the rig.
const NeedsFirmware = "needs firmware "

// ListedButPassed follows the id of a scenario, in a note.
const ListedButPassed = " is listed as a known issue, but passed."

// RefereeSuite holds the rules that are checked on every recording. They hold
// in a run that did nothing, so they are no evidence that something was judged.
const RefereeSuite = "referee"

// BootSuite holds the result that tells of firmware which cannot be started.
const BootSuite = "boot"

// ModelSuite holds the tasks in which a real model, or a recording of one, drives the agent.
const ModelSuite = "model"

// Scenario is the outcome of one scenario over all rounds.
type Scenario struct {
	ID     string   `json:"id"`
	Suite  string   `json:"suite"`
	Title  string   `json:"title,omitempty"`
	Labels []string `json:"labels,omitempty"`
	// Severity and Meaning, a sentence, say what it means if the scenario fails.
	// They are those of the crash if one ended it.
	Severity Severity `json:"severity,omitempty"`
	Meaning  string   `json:"meaning,omitempty"`
	// Version changes when the scenario's timings stop being comparable.
	Version int    `json:"version,omitempty"`
	Status  Status `json:"status"`
	// Passes and Trials count judged trials; one lost to the rig is in neither.
	Passes  int     `json:"passes"`
	Trials  int     `json:"trials"`
	Reason  string  `json:"reason"`
	Seconds float64 `json:"seconds,omitempty"`

	// Cause, if it is known, is the same in the scenarios that failed for one reason.
	Cause string `json:"cause,omitempty"`
	// KnownIn names the release whose shipped list of known issues has this failure.
	KnownIn string `json:"known_in,omitempty"`
	// Repeat is the command line that runs a scenario which did not pass again.
	Repeat []string `json:"repeat,omitempty"`

	// Failures holds the first few trials that did not pass.
	Failures []Evidence `json:"failures,omitempty"`
	// Slowest is the trial with the longest total, for a timed scenario.
	Slowest *Evidence `json:"slowest,omitempty"`
	// Behaviour is set in a simulated run.
	Behaviour *Behaviour `json:"behaviour,omitempty"`
	// Profile is from the first round of a timed scenario, on a source build.
	Profile []Cost `json:"profile,omitempty"`
	// Plays, in a simulated run, has each round in which the scenario was judged.
	Plays []Play `json:"plays,omitempty"`
}

// Play is what came of a scenario on one seed.
type Play struct {
	// Round is an index into Report.Rounds.
	Round int `json:"round"`
	// Status is that of the scenario's own checks, whatever defects it met.
	Status Status `json:"status"`
	// Met counts, by the id of a defect or a rule, the places at which it showed or the ways in which it was broken.
	Met map[string]int `json:"met,omitempty"`
}

// FirmwareLacks reports whether the scenario was skipped for want of something in the build.
func (s Scenario) FirmwareLacks() bool {
	return s.Status == Skipped && strings.HasPrefix(s.Reason, NeedsFirmware)
}

// DefectSuite holds one entry for each defect that a source build showed: a
// sanitizer's finding, a crash, a failed assertion or a task that never yields.
const DefectSuite = "defect"

// BootScenario is the result that tells of firmware which cannot be started.
const BootScenario = "boot/ready"

// IsFinding reports whether a result comes from watching a run, and so cannot be run by its id.
func IsFinding(id string) bool {
	suite, _, _ := strings.Cut(id, "/")
	return suite == RefereeSuite || suite == DefectSuite || suite == BudgetSuite || id == BootScenario
}
