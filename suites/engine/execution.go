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

// playing is the spec that Ginkgo is running.
var playing *execution

// execution is a job under way.
type execution struct {
	Stage
	host Host
	// preludes begin each trial.
	preludes []func(*step.Trial)
	// series is nil until the trials begin.
	series *step.Series
	trial  *step.Trial
	// passed has the trials that count, of which only the slowest keeps its events.
	passed  []*step.Record
	slowest *step.Record
	// failed is the trial that did not pass. A job stops at its first.
	failed *step.Record
}

// EachTrial has every trial of the spec that is running begin with a prelude.
func EachTrial(prelude func(*step.Trial)) { playing.preludes = append(playing.preludes, prelude) }

// OnRig gives the rig of the spec that is running to a setup node.
func OnRig(do func(context.Context, *rig.Rig)) { do(playing.Context, playing.Rig) }

func (x *execution) inside(do func()) {
	if x.Inside == nil {
		do()
		return
	}
	x.Inside(do)
}

// open skips a spec before any of its setup, except in a sequence, whose setup is also the others'.
func (x *execution) open() {
	if x.Job.Scenario.Sequence == "" {
		x.skipUnlessPlayable()
	}
}

func (x *execution) skipUnlessPlayable() {
	if x.Job.Trials == 0 {
		ginkgo.Skip("passed over")
	}
	if lack := x.Job.Scenario.Lack(x.Rig); lack != "" {
		ginkgo.Skip("needs " + lack)
	}
}

// RunTrials plays a body as often as the job of the spec that is running says.
func RunTrials(body func(*step.Trial)) {
	x := playing
	x.skipUnlessPlayable()
	if x.series != nil {
		panic("a spec has one Trials")
	}
	job := x.Job
	x.series = step.NewSeries(x.Context, x.Rig, job.Scenario.ID, job.Rand, x.IDs)
	x.series.Timed, x.series.Fail = job.Scenario.Is(LabelTimed), fail
	ginkgo.DeferCleanup(func(ginkgo.SpecContext) { x.abandon() })

	var before map[wire.Role]chip.Usage
	for i := range job.WarmUps + job.Trials {
		if x.series.Timed && i == job.WarmUps {
			before = x.series.Usage()
		}
		x.trial = x.series.Begin()
		x.trial.WatchPins(job.Scenario.Pins)
		for _, prelude := range x.preludes {
			prelude(x.trial)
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
	if x.trial == nil {
		return
	}
	x.failed = x.trial.Failure()
	defer x.trial.End("not passed")
	defer x.trial.Abandon()()
	x.trial.Undo()
}

// conclude returns the job's trials. Unless the spec passed, the last says why not.
func (x *execution) conclude(report ginkgo.SpecReport) []*step.Record {
	if report.State == types.SpecStatePassed && x.series != nil {
		return x.passed
	}
	last, failure := cmp.Or(x.failed, &step.Record{RigFault: true}), report.Failure
	reason := failure.Message
	switch report.State {
	case types.SpecStateFailed:
	case types.SpecStateSkipped:
		last.Skipped, last.RigFault = true, false
	case types.SpecStatePassed:
		reason = "the spec has no Trials, so it judged nothing"
	case types.SpecStatePanicked:
		last.RigFault, reason = true, fmt.Sprintf("the scenario panicked at %s: %s", failure.Location, failure.ForwardedPanic)
	default:
		last.RigFault = true
	}
	last.Reason = cmp.Or(last.Reason, reason)
	if last.RigFault && last.Excuse != "" {
		last.Reason = last.Excuse + ". " + last.Reason
	}
	// A scenario that comes from a file has no line of its own in Go.
	if !last.Skipped && !last.RigFault && x.Job.Scenario.origin.file != "" {
		last.At = fmt.Sprintf("%s:%d", shortName(failure.Location.FileName), failure.Location.LineNumber)
	}
	return append(x.passed, last)
}
