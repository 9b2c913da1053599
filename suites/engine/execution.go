package engine

import (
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

// Ending is how a job ended.
type Ending string

// The endings of a job. It stops at its first trial that does not pass.
const (
	Passed  Ending = "passed"
	Failed  Ending = "failed"
	Skipped Ending = "skipped"
	Faulted Ending = "error"
)

// Result is what came of a job.
type Result struct {
	Ending Ending
	Reason string
	// At is the spec's line at which it failed, as "file:line".
	At string
	// TimedOut is set if the job failed by sitting out its patience.
	TimedOut bool
	// Passed holds the trials that passed; only the slowest keeps its events.
	Passed []step.Record
	// Last is the trial that did not pass.
	Last *step.Record
	// Before and After are what the firmware had used around the trials that count,
	// if they were timed, all passed, and the rig can tell.
	Before, After map[wire.Role]chip.Usage
}

// playing is the spec that Ginkgo is running.
var playing *execution

// execution is a job under way.
type execution struct {
	Stage
	host Host
	// preludes begin each trial.
	preludes []func(*step.Trial)
	// series is nil until the trials begin.
	series  *step.Series
	result  Result
	trial   *step.Trial
	slowest int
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
		x.result.Before, x.result.After = before, x.series.Usage()
		x.trial = x.series.Begin()
		x.trial.Settle()
		x.close()
	}
}

func (x *execution) close() {
	x.trial.End(event.TrialPassed)
	x.trial = nil
}

func (x *execution) keep(record step.Record) {
	x.result.Passed = append(x.result.Passed, record)
	passed := x.result.Passed
	quicker := len(passed) - 1
	if record.Took() > passed[x.slowest].Took() {
		quicker, x.slowest = x.slowest, quicker
	}
	if quicker != x.slowest {
		passed[quicker].Events = nil
	}
}

// abandon takes the evidence of a trial that did not pass, then cleans up after it.
func (x *execution) abandon() {
	if x.trial == nil {
		return
	}
	x.result.Last = new(x.trial.Failure())
	defer x.trial.End("not passed")
	defer x.trial.Abandon()()
	x.trial.Undo()
}

func (x *execution) conclude(report ginkgo.SpecReport) Result {
	result, failure := x.result, report.Failure
	result.Ending, result.Reason, result.TimedOut = Failed, failure.Message, x.series != nil && x.series.TimedOut()
	switch {
	case report.State == types.SpecStatePassed && x.series == nil:
		result.Ending, result.Reason = Faulted, "the spec has no Trials, so it judged nothing"
	case report.State == types.SpecStatePassed:
		result.Ending = Passed
	case report.State == types.SpecStateSkipped:
		result.Ending = Skipped
	case report.State == types.SpecStatePanicked:
		result.Ending = Faulted
		result.Reason = fmt.Sprintf("the scenario panicked at %s: %s", failure.Location, failure.ForwardedPanic)
	case report.State != types.SpecStateFailed || result.Last == nil || result.Last.RigFault:
		result.Ending = Faulted
	}
	// A scenario that comes from a file has no line of its own in Go.
	if result.Ending == Failed && x.Job.Scenario.origin.file != "" {
		result.At = fmt.Sprintf("%s:%d", shortName(failure.Location.FileName), failure.Location.LineNumber)
	}
	if result.Last != nil && result.Last.Mishap != "" {
		result.Reason = result.Last.Mishap
	}
	if result.Ending == Faulted && result.Last != nil && result.Last.Excuse != "" {
		result.Reason = result.Last.Excuse + ". " + result.Reason
	}
	return result
}
