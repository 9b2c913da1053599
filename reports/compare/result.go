// Package compare decides whether a new build has regressed from a base.
package compare

import "meshbench/reports/report"

// Verdict is the gate's answer.
type Verdict string

// The verdicts, which map to exit statuses 0, 1 and 3.
const (
	Pass      Verdict = "pass"
	Regressed Verdict = "regressed"
	None      Verdict = "none"
)

// Result is a comparison. Its JSON form is what `compare --format json` prints.
// Every number in it is finite.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Reasons say why the verdict is not a pass, regressions first.
	Reasons []string `json:"reasons,omitempty"`
	// Notes are caveats that do not change the verdict.
	Notes []string `json:"notes,omitempty"`

	Base Side `json:"base"`
	New  Side `json:"new"`
	// Paired is set when the rounds are compared in pairs: they were interleaved, or
	// were simulated with the SameSeeds.
	Paired    bool `json:"paired"`
	SameSeeds bool `json:"same_seeds,omitempty"`
	// Reruns are the simulated scenarios that leave a doubt which more seeds would settle.
	Reruns []Rerun `json:"reruns,omitempty"`
	// HostInTheWay is set when the allowance for the host excused a slowdown short of
	// LargeChange, or could hide a doubling. A pass then says little of timings.
	HostInTheWay bool `json:"host_in_the_way,omitempty"`

	// Metrics and Scenarios hold changed and unchanged alike, sorted by name.
	Metrics   []Metric   `json:"metrics"`
	Scenarios []Scenario `json:"scenarios"`
	// Behaviour is nil unless both sides were simulated with one seed.
	Behaviour *Behaviour `json:"behaviour,omitempty"`
	// Change is set only by a caller that has both sources.
	Change *Change `json:"change,omitempty"`
}

// Rerun asks for a scenario to be played on more seeds.
type Rerun struct {
	Scenario string `json:"scenario"`
	// Sanitize is set if the doubt is about an outcome, in which the sanitizers have a say.
	Sanitize bool `json:"sanitize,omitempty"`
}

// Side describes one side of a comparison.
type Side struct {
	Build  report.Build `json:"build"`
	Rig    report.Rig   `json:"rig"`
	Rounds int          `json:"rounds"`
	// FloorMS is the median round trip without firmware, or 0 if none was taken.
	FloorMS float64 `json:"floor_ms,omitempty"`
	// Report holds the side's samples and evidence, pooled over its runs.
	Report *report.Report `json:"-"`
}

// MetricVerdict says how one metric changed.
type MetricVerdict string

// The verdicts on a metric.
const (
	Same          MetricVerdict = "same"
	Better        MetricVerdict = "better"
	Worse         MetricVerdict = "worse"
	Unsure        MetricVerdict = "unsure"
	MetricMissing MetricVerdict = "missing"
	MetricNew     MetricVerdict = "new"
)

// Estimate is the change in one statistic of a metric.
type Estimate struct {
	// Base and New are in the metric's unit.
	Base float64 `json:"base"`
	New  float64 `json:"new"`
	// Change is new/base − 1, and lies between Low and High. One round a side
	// gives no interval, and all three are then equal.
	Change float64 `json:"change"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	// Relative is false, and Change, Low and High are 0, when there is no ratio
	// to give: a side is absent or not comparable, or the base is zero.
	Relative bool `json:"relative"`
}

// Metric is the comparison of one metric.
type Metric struct {
	Name     string           `json:"name"`
	Scenario string           `json:"scenario,omitempty"`
	Unit     string           `json:"unit"`
	Kind     report.Kind      `json:"kind"`
	Better   report.Direction `json:"better"`
	Verdict  MetricVerdict    `json:"verdict"`
	// Role is the node that the metric measures, or for a total that of its Blame.
	Role string `json:"role,omitempty"`
	// BaseUnit is set if the base has a unit other than Unit.
	BaseUnit *string `json:"base_unit,omitempty"`
	// Unsettled is set for an unsure metric that voids a pass: it looks much
	// worse, or its unit, kind or direction changed.
	Unsettled bool `json:"unsettled,omitempty"`
	// Estimate is the change in the typical value.
	Estimate
	// Tail is the change in the slowest quarter of a timing, if it has enough.
	Tail *Estimate `json:"tail,omitempty"`

	// Gated is false for what only explains, such as a Stage of a total.
	Gated bool `json:"gated"`
	Stage bool `json:"stage,omitempty"`
	// Exact is set for a count that is constant within each build.
	Exact bool `json:"exact,omitempty"`
	// Threshold is the smallest change that matters, as a fraction.
	Threshold float64 `json:"threshold"`
	// LeastChange, in the metric's unit, must be passed as well.
	LeastChange float64 `json:"least_change,omitempty"`
	// Allowance is the change, in the metric's unit, that the state of the host
	// could account for. The interval is widened by it.
	Allowance  float64 `json:"allowance,omitempty"`
	BaseRounds int     `json:"base_rounds"`
	NewRounds  int     `json:"new_rounds"`

	// Detectable, for an unsure metric, is the smallest change that would have
	// been found, as a fraction; RoundsNeeded is how many rounds a side would
	// settle it. Each is 0 if it is not known, or if no number of rounds would do.
	Detectable   float64 `json:"detectable,omitempty"`
	RoundsNeeded int     `json:"rounds_needed,omitempty"`
	// Blame is the stage that accounts for most of a total's change.
	Blame *Blame `json:"blame,omitempty"`
	// Functions are those in which CPU work or kept heap has risen most.
	Functions []Function `json:"functions,omitempty"`
	// Note explains the verdict in a phrase, including Blame, Detectable and
	// RoundsNeeded: "+41 ms, 39 ms of it in policy".
	Note string `json:"note,omitempty"`

	// byTail is set when the tail or the strays decided the verdict.
	byTail bool
}

// Blame is one stage's part in the change of a total.
type Blame struct {
	Stage string `json:"stage"`
	// Delta and Total are the changes of the stage and the total, in their unit.
	Delta float64 `json:"delta"`
	Total float64 `json:"total"`
}

// ScenarioVerdict says how one scenario's outcome changed.
type ScenarioVerdict string

// The verdicts on a scenario.
const (
	Unchanged    ScenarioVerdict = "same"
	NewlyFailing ScenarioVerdict = "newly-failing" // a regression
	Flakier      ScenarioVerdict = "flakier"       // a regression, unless the failure is known
	AbilityLost  ScenarioVerdict = "ability-lost"  // skipped for want of what the base had; a regression
	StillFailing ScenarioVerdict = "still-failing"
	NewlyKnown   ScenarioVerdict = "newly-known" // passed before, and now fails as listed
	Fixed        ScenarioVerdict = "fixed"
	ByChance     ScenarioVerdict = "unsure"        // failed by a live model or a seed, no more often than chance explains
	Missing      ScenarioVerdict = "missing"       // voids a pass
	NewlySkipped ScenarioVerdict = "newly-skipped" // for want of something in the rig; voids a pass
	Lost         ScenarioVerdict = "error"         // to a rig error; voids a pass
	Added        ScenarioVerdict = "new"
)

// Scenario is the comparison of one scenario.
type Scenario struct {
	ID      string          `json:"id"`
	Suite   string          `json:"suite"`
	Verdict ScenarioVerdict `json:"verdict"`
	// Base or New is nil if that side lacks the scenario.
	Base *Trials `json:"base,omitempty"`
	New  *Trials `json:"new,omitempty"`
	// Reason is the new run's reason for its status, and Grounds are its parts.
	Reason  string         `json:"reason,omitempty"`
	Grounds report.Grounds `json:"-"`
	// Role is the node in which a defect showed.
	Role string `json:"role,omitempty"`
	// Note says on how many seeds a simulated scenario failed.
	Note string `json:"note,omitempty"`
	// Unconfirmed is set for a regression that rests on too few seeds to rule out chance.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// Trials is a scenario's outcome on one side.
type Trials struct {
	Status report.Status `json:"status"`
	Passes int           `json:"passes"`
	Trials int           `json:"trials"`
}
