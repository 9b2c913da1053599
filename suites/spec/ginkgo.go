package spec

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/extensions/globals"
	"github.com/onsi/ginkgo/v2/formatter"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

// Job is one scenario's share of a round.
type Job struct {
	Scenario Scenario
	// WarmUps are trials that count only if they fail.
	WarmUps, Trials int
	Rand            *rand.Rand
}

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

// Round is a list of jobs to run in order on one rig.
type Round struct {
	Rig  *rig.Rig
	IDs  *step.IDs
	Jobs []Job
	// Before readies the rig for a job. If it returns false, the job is passed over.
	Before func(Job) bool
	After  func(Job, Result)
	// Outside, on a simulated rig, takes Ginkgo out of simulated time, and its specs back in.
	Outside func(work func(inside func(func())))
}

// ginkgoInUse guards Ginkgo's and Gomega's state, which is global.
var ginkgoInUse sync.Mutex

// Run declares the round's jobs as Ginkgo specs, and runs them.
func (r Round) Run(ctx context.Context) {
	if len(r.Jobs) == 0 {
		return
	}
	if r.Outside == nil {
		r.run(ctx, func(do func()) { do() })
	} else {
		r.Outside(func(inside func(func())) { r.run(ctx, inside) })
	}
}

// run uses the rig and ctx only in what it hands to inside.
func (r Round) run(ctx context.Context, inside func(func())) {
	onRig := func(do func()) {
		inside(func() {
			defer ginkgo.GinkgoRecover()
			do()
		})
	}
	ginkgoInUse.Lock()
	defer ginkgoInUse.Unlock()
	globals.Reset()
	gomega.RegisterFailHandler(ginkgo.Fail)
	formatter.ColorableStdOut = io.Discard // results are reported through After

	var current *execution
	var begun []*Sequence
	ginkgo.Describe("round", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		for _, job := range r.Jobs {
			// Taking a SpecContext makes Ginkgo wait for the spec on Ctrl-C.
			ginkgo.It(job.Scenario.ID, func(ginkgo.SpecContext) {
				onRig(func() {
					if ctx.Err() != nil || !r.Before(job) {
						return
					}
					current = &execution{job: job}
					ginkgo.DeferCleanup(func(ginkgo.SpecContext) { onRig(current.abandon) })
					if sequence := job.Scenario.Sequence; sequence != nil && !slices.Contains(begun, sequence) {
						begun = append(begun, sequence)
						sequence.Begin(ctx, r.Rig)
					}
					current.series = step.NewSeries(ctx, r.Rig, job.Scenario.ID, job.Rand, r.IDs)
					current.run(r.Rig)
				})
			})
		}
		ginkgo.ReportAfterEach(func(report ginkgo.SpecReport) {
			if current != nil {
				inside(func() { r.After(current.job, current.conclude(report)) })
			}
			current = nil
		})
	})

	config, reporter := types.NewDefaultSuiteConfig(), types.NewDefaultReporterConfig()
	config.Timeout, config.FailOnEmpty = math.MaxInt64, true
	reporter.Succinct = true
	ginkgo.RunSpecs(unheard{}, "meshbench", config, reporter)
	for _, sequence := range begun {
		inside(func() { sequence.End(ctx, r.Rig) })
	}
}

// unheard takes Ginkgo's word that a spec failed, which After has already had.
type unheard struct{}

func (unheard) Fail() {}

// execution is a job under way.
type execution struct {
	job Job
	// series is nil if the job's sequence could not begin.
	series  *step.Series
	result  Result
	open    *step.Trial
	slowest int
}

func (x *execution) run(r *rig.Rig) {
	if lack := x.job.Scenario.Lack(r); lack != "" {
		ginkgo.Skip("needs " + lack)
	}
	x.series.Timed = x.job.Scenario.Is(LabelTimed)
	var before map[wire.Role]chip.Usage
	for i := range x.job.WarmUps + x.job.Trials {
		if x.series.Timed && i == x.job.WarmUps {
			before = x.series.Usage()
		}
		x.open = x.series.Begin()
		x.open.WatchPins(x.job.Scenario.Pins)
		x.job.Scenario.Body(x.open)
		x.open.Finish()
		if i >= x.job.WarmUps {
			x.keep(x.open.Record())
		}
		x.close()
	}
	if x.series.Timed {
		x.result.Before, x.result.After = before, x.series.Usage()
		x.open = x.series.Begin()
		x.open.Settle()
		x.close()
	}
}

func (x *execution) close() {
	x.open.End(event.TrialPassed)
	x.open = nil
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
	if x.open == nil {
		return
	}
	x.result.Last = new(x.open.Failure())
	defer x.open.End("not passed")
	defer x.open.Abandon()()
	x.open.Undo()
}

func (x *execution) conclude(report ginkgo.SpecReport) Result {
	result, failure := x.result, report.Failure
	result.Ending, result.Reason, result.TimedOut = Failed, failure.Message, x.series != nil && x.series.TimedOut()
	switch {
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
	if result.Last != nil && result.Last.Mishap != "" {
		result.Reason = result.Last.Mishap
	}
	if result.Ending == Faulted && result.Last != nil && result.Last.Excuse != "" {
		result.Reason = result.Last.Excuse + ". " + result.Reason
	}
	return result
}
