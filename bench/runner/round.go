package runner

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"meshbench/bench/journal"
	"meshbench/bench/services/hooks"
	"meshbench/bench/setup"
	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/rig/event"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

const (
	// maxFailedRounds is how many rounds a scenario may fail, with no pass, before it is left out.
	maxFailedRounds = 2
	// maxTimeouts in a row end the run: the firmware has stopped working, and
	// every further scenario would wait for its whole timeout.
	maxTimeouts = 6
)

// Round runs the next round on freshly booted nodes, and reports whether
// another should follow. Pair, if set, ties it to a round of another run.
func (r *Run) Round(ctx context.Context, pair string) (more bool) {
	goesOn := func() bool { return ctx.Err() == nil && !r.faulted && !r.finished() }
	if !goesOn() {
		return false
	}
	facts := hooks.Facts{Round: r.journal.RoundsEnded() + 1}
	r.hook(ctx, hooks.BeforeRound, facts)
	r.fault(ctx, r.runRound(ctx, round{index: facts.Round - 1, pair: pair}))
	r.hook(ctx, hooks.AfterRound, facts)
	return goesOn()
}

// round is a round under way.
type round struct {
	*Run
	ctx   context.Context
	stop  context.CancelCauseFunc
	index int
	pair  string
	// reruns, if set, take the place of the plan's tasks, in this round and so many more.
	reruns     []compare.Rerun
	moreReruns int
	// jobBegan is when the present job got the rig.
	jobBegan time.Time
}

// runRound is what a round on the wall clock and one in simulated time have in common.
func (r *Run) runRound(ctx context.Context, rd round) error {
	prepare, run := r.up, (*round).runOnRig
	if r.config.Plan.Simulated {
		prepare, run = r.startSimulation, (*round).simulate
	}
	if err := prepare(ctx); err != nil || r.gaveUp != "" {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began := time.Now()
	rd.Run, rd.ctx, rd.stop = r, ctx, stop
	ended, err := run(&rd)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	ended.Seconds = time.Since(began).Seconds()
	r.journal.Add(journal.Entry{Ended: &ended})
	r.Events.Publish(Event{RoundEnded: rd.index + 1})
	if err := r.storageErr(); err != nil {
		return err
	}
	return r.save()
}

// begin opens the round in the journal. Results may be recorded from then on.
func (rd *round) begin(at time.Time) {
	rd.journal.Add(journal.Entry{Began: &journal.Began{Round: rd.index, At: at.UTC(), Pair: rd.pair}})
}

// runJobs runs jobs on a rig that has just booted, and returns the gauges of that boot.
func runJobs(ctx context.Context, lab setup.Lab, index int, jobs engine.Round) []journal.Series {
	jobs.Rig.Recorder.Note(event.Event{Origin: event.Harness, Mark: &event.Mark{Kind: event.RoundBegan, ID: strconv.Itoa(index)}})
	gauges := bootGauges(lab.Describe(), jobs.Rig)
	jobs.Run(ctx)
	return gauges
}

// runOnRig runs the round's jobs one after another, on the wall clock.
func (rd *round) runOnRig() (ended journal.Ended, err error) {
	ctx, on, services := rd.ctx, rd.site.Rig, rd.rig.Context()
	defer context.AfterFunc(services, func() { rd.stop(context.Cause(services)) })()
	began := time.Now()
	if err := rd.restart(ctx); err != nil {
		return ended, err
	}
	rd.begin(began)
	ended.Series = runJobs(ctx, rd.config.Lab, rd.index, engine.Round{Rig: on, IDs: rd.ids, Jobs: rd.config.Plan.Jobs(rd.index), Before: rd.before, After: rd.after})
	if ctx.Err() == nil {
		ended.Series = append(ended.Series, heapGauges(ctx, on)...)
	}
	if ctx.Err() == nil && rd.index+1 == rd.config.Plan.Selection.Rounds {
		rd.fault(ctx, on.CheckAlive(ctx))
	}
	if ctx.Err() != nil {
		return ended, context.Cause(ctx)
	}
	rd.fresh = false
	// A round that has ended is not run again, so the referee must be able to read all of it.
	return ended, cannotStore(on.Recorder.Flush())
}

// isRerun reports whether the round was added to the plan's, to settle a comparison.
func (rd *round) isRerun() bool { return rd.reruns != nil }

func (rd *round) leavesOut(s engine.Scenario, index int) bool {
	return rd.gaveUp != "" || !rd.isRerun() && settled(s, rd.journal.Results(s.ID), index)
}

// wants reports whether a scenario is to run in this round, and if so runs its hook.
func (rd *round) wants(s engine.Scenario) bool {
	if rd.leavesOut(s, rd.index) {
		rd.Events.Publish(Event{PassedOver: s.ID})
		return false
	}
	rd.hook(rd.ctx, hooks.BeforeScenario, hooks.Facts{Round: rd.index + 1, Scenario: s.ID})
	return true
}

func (rd *round) before(job engine.Job) bool {
	if !rd.wants(job.Scenario) {
		return false
	}
	if rd.site.Rig.RestartReason() != "" {
		if err := rd.restart(rd.ctx); err != nil {
			rd.stop(err)
			return false
		}
	}
	rd.fresh, rd.jobBegan = false, time.Now()
	return true
}

// settled reports whether running a scenario in this round would add nothing:
// it failed here before the run was resumed, or it is slow or sure to fail.
func settled(s engine.Scenario, results map[int]*journal.Result, round int) bool {
	failures := 0
	for _, result := range results {
		if result.TimedOut {
			return true
		}
		if result.Passes == 0 && (result.Status == report.Failed || result.Status == report.Known) {
			failures++
		}
	}
	return results[round] != nil || failures >= maxFailedRounds && failures == len(results) && !s.Is(engine.LabelSampled)
}

func (rd *round) after(job engine.Job, trials []*step.Record) {
	if last := trials[len(trials)-1]; !last.Passed && !last.Skipped {
		if err := rd.probeStorage(); err != nil {
			rd.stop(err)
		}
	}
	result, notes := resultOf(rd.ctx, rd.site.Rig, job.Scenario, trials)
	rd.note(notes...)
	if result != nil {
		result.Seconds = time.Since(rd.jobBegan).Seconds()
		rd.applyKnown(result)
		rd.record(result)
	}
}

// applyKnown makes a failure known, if it is listed, and words it plainly.
func (r *Run) applyKnown(result *journal.Result) {
	if result.Status == report.Failed {
		result.Status, result.Reason = r.config.Known.Judge(result.Scenario, result.Reason)
	}
	if result.Failure != nil {
		result.Failure.Message = step.Plain(result.Failure.Message)
	}
}

// record journals a result, and tells whoever follows the run.
func (rd *round) record(result *journal.Result) {
	// Known failures come in every run, and would be most of its report.
	if result.Status == report.Known && result.Failure != nil {
		result.Failure.Lines = knownExcerpt.shorten(result.Failure.Lines)
	}
	rd.journal.Add(journal.Entry{Result: result})
	if result.Status == "" {
		return
	}
	rd.Events.Publish(Event{Result: result})

	facts := hooks.Facts{Round: rd.index + 1, Scenario: result.Scenario, Status: string(result.Status), Reason: result.Reason}
	if result.Status == report.Failed || result.Status == report.Error {
		rd.hook(rd.ctx, hooks.OnFailure, facts)
	}
	rd.hook(rd.ctx, hooks.AfterScenario, facts)
	if err := rd.storageErr(); err != nil {
		rd.stop(err)
	}
	rd.considerGivingUp(result)
}

func (r *Run) considerGivingUp(result *journal.Result) {
	switch {
	case result.Status == report.Passed:
		r.timeouts = 0
	case result.Status != report.Failed:
	case r.config.FailFast:
		r.gaveUp = "the run stopped at its first failure"
	case result.TimedOut && !r.config.Plan.Simulated: // in simulated time a timeout costs nothing
		if r.timeouts++; r.timeouts == maxTimeouts {
			r.gaveUp = fmt.Sprintf("the firmware let %d scenarios in a row time out", maxTimeouts)
		}
	}
}
