package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

// current is the spec that Ginkgo is running.
var current *execution

// execution is a job under way.
type execution struct {
	Env
	host Host
	// setups begin each trial.
	setups []func(*step.Trial)
	// series is nil until the trials begin.
	series *step.Series
	trial  *step.Trial
	// passed has the trials that count, of which only the slowest keeps its events.
	passed  []*step.Record
	slowest *step.Record
	// failed is the trial that did not pass. A job stops at its first.
	failed *step.Record
}

// EachTrial has every trial of the spec that is running begin with the setup.
func EachTrial(setup func(*step.Trial)) { current.setups = append(current.setups, setup) }

// OnRig gives the rig of the spec that is running to a setup node.
func OnRig(do func(context.Context, *rig.Rig)) { do(current.Context, current.Rig) }

func (x *execution) skipUnlessRunnable() {
	if x.Job.Trials == 0 {
		ginkgo.Skip("the round has ended")
	}
	if lack := x.Job.Scenario.Lack(x.Rig); lack != "" {
		ginkgo.Skip("needs " + lack)
	}
}

// RunTrials runs a body as often as the job of the spec that is running says.
func RunTrials(body func(*step.Trial)) {
	x := current
	x.skipUnlessRunnable()
	if x.series != nil {
		panic("a spec may have only one Trials")
	}
	job := x.Job
	x.series = step.NewSeries(x.Context, x.Rig, job.Scenario.ID, job.Rand, x.IDs)
	x.series.Timed, x.series.Fail = job.Scenario.Is(LabelTimed), fail

	var before map[wire.Role]chip.Usage
	for i := range job.WarmUps + job.Trials {
		if x.series.Timed && i == job.WarmUps {
			before = x.series.Usage()
		}
		x.trial = x.series.Begin()
		x.trial.WatchPins(job.Scenario.Pins)
		for _, setup := range x.setups {
			setup(x.trial)
		}
		body(x.trial)
		x.trial.Finish()
		if i >= job.WarmUps {
			x.keep(x.trial.Record())
		}
		x.close()
	}
	if x.series.Timed {
		x.passed[0].UsageBefore, x.passed[len(x.passed)-1].UsageAfter = before, x.series.Usage()
		x.trial = x.series.Begin()
		x.trial.Settle()
		x.close()
	}
}

func (x *execution) close() {
	x.trial.End(event.TrialPassed)
	x.trial = nil
}

func (x *execution) keep(trial *step.Record) {
	trial.Passed, x.passed = true, append(x.passed, trial)
	if x.slowest == nil || trial.Took() > x.slowest.Took() {
		trial, x.slowest = x.slowest, trial
	}
	if trial != nil {
		trial.Events = nil
	}
}

// abandon takes the evidence of a trial that did not pass, then cleans up after it.
func (x *execution) abandon() {
	if x == nil || x.trial == nil {
		return
	}
	x.takeEvidence()
	trial := x.trial
	x.trial = nil
	defer trial.End("not passed")
	defer trial.Abandon()()
	trial.Undo()
}

func (x *execution) takeEvidence() {
	if x.trial != nil && x.failed == nil {
		x.failed = x.trial.Failure()
	}
}

// failure says whose fault a failure is, and why. Only one in a trial can be the firmware's.
func (x *execution) failure(message string) *step.Record {
	if x.failed == nil {
		return &step.Record{RigFault: true, Reason: message}
	}
	last := *x.failed
	last.Reason = cmp.Or(last.Reason, message)
	if last.Excuse != "" {
		last.Reason = last.Excuse + ". " + last.Reason
	}
	return &last
}

// conclude returns the job's trials. Unless the spec passed, the last says why not.
func (x *execution) conclude(report ginkgo.SpecReport) []*step.Record {
	failure := report.Failure
	last := x.failure(failure.Message)
	switch report.State {
	case types.SpecStatePassed:
		if x.series != nil {
			return x.passed
		}
		last.Reason = "the spec has no Trials, so it judged nothing"
	case types.SpecStateFailed:
		// A scenario that comes from a file has no line of its own in Go.
		if !last.RigFault && x.Job.Scenario.origin.file != "" {
			last.At = fmt.Sprintf("%s:%d", shortName(failure.Location.FileName), failure.Location.LineNumber)
		}
	case types.SpecStateSkipped:
		last.Skipped, last.RigFault, last.Reason = true, false, failure.Message
	case types.SpecStatePanicked:
		last = x.failure(fmt.Sprintf("the scenario panicked at %s: %s", failure.Location, failure.ForwardedPanic))
		last.RigFault = true
	default:
		last.RigFault = true
	}
	return append(x.passed, last)
}
