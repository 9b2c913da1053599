package runner

import (
	"context"
	"fmt"
	"time"

	"meshbench/bench/journal"
	"meshbench/bench/services/hooks"
	"meshbench/reports/report"
	"meshbench/suites/engine"
)

const (
	// hopelessRounds of failure, with no pass, say all that more rounds would.
	hopelessRounds = 2
	// deadTimeouts in a row mean firmware that has stopped working, on which
	// every further scenario would sit out its patience.
	deadTimeouts = 6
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
	play := r.playRound
	if r.config.Plan.Simulated {
		play = r.simulateRound
	}
	r.fault(ctx, play(ctx, facts.Round-1, pair))
	r.hook(ctx, hooks.AfterRound, facts)
	return goesOn()
}

// round is a round under way.
type round struct {
	*Run
	ctx   context.Context
	stop  context.CancelCauseFunc
	index int
	// jobBegan is when the present job got the rig.
	jobBegan time.Time
}

func (r *Run) playRound(ctx context.Context, index int, pair string) error {
	if err := r.up(ctx); err != nil || r.rig == nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	services := r.rig.Context()
	defer context.AfterFunc(services, func() { stop(context.Cause(services)) })()

	began := time.Now()
	if err := r.restart(ctx); err != nil {
		return err
	}
	r.journal.Add(journal.Entry{Began: &journal.Began{Round: index, At: began.UTC(), Pair: pair}})
	markRound(r.site.Rig, index)
	gauges := bootGauges(r.config.Lab.Describe(), r.site.Rig)

	rd := &round{Run: r, ctx: ctx, stop: stop, index: index}
	engine.Round{Rig: r.site.Rig, IDs: r.ids, Jobs: r.config.Plan.Jobs(index), Before: rd.before, After: rd.after}.Run(ctx)
	if ctx.Err() == nil {
		gauges = append(gauges, heapGauges(ctx, r.site.Rig)...)
	}
	if ctx.Err() == nil && index+1 == r.config.Plan.Selection.Rounds {
		r.fault(ctx, r.site.Rig.CheckAlive(ctx))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.fresh = false
	// A round that has ended is not run again, so the referee must be able to read all of it.
	if err := r.site.Setup.Recorder.Flush(); err != nil {
		return cannotStore(err)
	}
	return r.endRound(index, journal.Ended{Seconds: time.Since(began).Seconds(), Series: gauges})
}

func (r *Run) endRound(index int, ended journal.Ended) error {
	r.journal.Add(journal.Entry{Ended: &ended})
	r.Events.Publish(Event{RoundEnded: index + 1})
	if err := r.storageErr(); err != nil {
		return err
	}
	return r.save()
}

// wants reports whether a scenario is to run in this round, and if so runs its hook.
func (rd *round) wants(s engine.Scenario) bool {
	if rd.gaveUp != "" || settled(s, rd.journal.Results(s.ID), rd.index) {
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
	return results[round] != nil || failures >= hopelessRounds && failures == len(results) && !s.Is(engine.LabelSampled)
}

func (rd *round) after(job engine.Job, outcome engine.Result) {
	if outcome.Ending == engine.Failed || outcome.Ending == engine.Faulted {
		if err := rd.probeStorage(); err != nil {
			rd.stop(err)
		}
	}
	take := resultOf
	if rd.ctx.Err() != nil {
		take = salvage
	}
	result, notes := take(rd.site.Rig, job, outcome)
	rd.note(notes...)
	if result != nil {
		result.Seconds = time.Since(rd.jobBegan).Seconds()
		rd.excuse(result)
		rd.keep(result)
	}
}

// excuse makes a failure known, if it is listed.
func (r *Run) excuse(result *journal.Result) {
	if result.Status == report.Failed {
		result.Status, result.Reason = r.config.Known.Judge(result.Scenario, result.Reason)
	}
}

// keep journals a result, and tells whoever follows the run.
func (rd *round) keep(result *journal.Result) {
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
	case result.TimedOut && !r.config.Plan.Simulated: // where waiting is free
		if r.timeouts++; r.timeouts == deadTimeouts {
			r.gaveUp = fmt.Sprintf("the firmware let %d scenarios in a row time out", deadTimeouts)
		}
	}
}
