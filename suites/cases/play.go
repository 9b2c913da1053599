package cases

import (
	"context"
	"slices"
	"strings"
	"time"

	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/rig/record"
	"meshbench/suites/step"
)

const (
	// grace is how long a missing signal may still come once a case's work has ended.
	grace = time.Second
	// The mesh is quiet after quietPasses of the nodes' loop, or minQuiet, with no traffic.
	quietPasses = 3
	minQuiet    = 50 * time.Millisecond
	// pollEvery is how often a workflow is looked up, since nothing sure marks its end.
	pollEvery = 500 * time.Millisecond
	// paceKey stands for whatever actions a case causes, which it does not declare.
	paceKey = "case"
)

// play is one trial of a case.
type play struct {
	*Case
	*step.Trial
	run   *Run
	board *rig.Board

	// The events before the cursor are in the transcript, or else unread.
	cursor     record.Cursor
	unread     []*event.Event
	transcript transcript
	// The case was sent at sent, and what comes after deadline does not count.
	sent, deadline time.Duration
	// trafficAt is when a board last logged a message that is not periodic.
	trafficAt time.Duration
	score     score
	passed    bool
}

func (r *Run) play(c *Case, t *step.Trial) {
	p := &play{Case: c, Trial: t, run: r, board: r.boardFor(c, t), score: newScore()}
	p.transcript = transcript{
		patterns: &t.Rig.Dialect.Patterns, board: p.board.Identity().Role, prompted: c.Mode == Inject,
		work: work{awaited: map[string]bool{}},
	}
	if c.Mode == Inject || strings.Contains(c.command, "tool_exec") {
		t.Must(t.Rig.Pace(t.Context(), t.Rand.Float64(), paceKey))
	}
	p.cursor = t.Rig.Recorder.Cursor()
	defer r.keep(p, p.cursor)

	if c.Mode == Inject {
		p.sendPrompt()
	} else {
		p.sendCommands()
	}
	p.deadline = p.sent + c.timeout
	p.follow()
	p.judge()
}

// follow reads on until the case's work has ended, and a little longer if a
// signal is missing.
func (p *play) follow() {
	p.finishWork()
	if p.rescore(); p.score.met() || len(p.score.Forbidden) > 0 {
		return
	}
	until, scored := p.deadline, len(p.transcript.lines)
	switch w := &p.transcript.work; {
	case w.openEnded:
	case w.ended > 0 && len(w.ids) == 0:
		return // all that a turn prints comes in order on one console
	default:
		until = min(until, p.Rig.Recorder.Now()+grace)
	}
	p.await(until, func() bool {
		if len(p.transcript.lines) > scored {
			scored = len(p.transcript.lines)
			p.rescore()
		}
		return p.score.met()
	})
	p.finishWork()
	p.rescore()
}

func (p *play) finishWork() {
	w := &p.transcript.work
	finished := p.await(p.deadline, w.done)
	for _, made := range w.created {
		finished = finished && (made.kind != workflow || p.awaitWorkflow(made.id))
	}
	if !finished {
		p.RestartAfter("a case was still at work at its timeout")
	}
	if len(w.ids) > 0 || w.ended > 0 {
		p.awaitQuiet()
	}
	if len(w.ids) > 0 {
		p.Own(w.ids...)
		p.Rig.Used(paceKey)
	}
}

func (p *play) awaitWorkflow(id string) (ended bool) {
	for strings.Contains(p.Tool(p.transcript.board, listTool, "").Text, id) {
		if p.Rig.Recorder.Now() >= p.deadline {
			return false
		}
		p.await(min(p.deadline, p.Rig.Recorder.Now()+pollEvery), func() bool { return false })
	}
	return true
}

// awaitQuiet lets the boards work off the case's messages. They belong in its
// transcript, and must not land in the next case's.
func (p *play) awaitQuiet() {
	quiet, now := max(minQuiet, quietPasses*p.Rig.Dialect.LoopPeriod), p.Rig.Recorder.Now()
	limit := now + p.Rig.Dialect.Patience
	for heard := now; p.await(min(limit, heard+quiet), func() bool { return p.trafficAt > heard }) && heard < limit; {
		heard = p.trafficAt
	}
}

// await reads events until reached holds, or the run's clock is at until.
func (p *play) await(until time.Duration, reached func() bool) bool {
	if len(p.unread) >= maxUnread {
		p.Faultf("the reply is longer than the limit of %d lines", maxUnread)
	}
	for {
		events, err := p.cursor.Rest()
		p.Must(err)
		events, p.unread = append(p.unread, events...), nil
		for _, e := range events {
			if p.transcript.add(e) && e.Line.Kind == event.Log && strings.Contains(e.Line.Text, `{"`) {
				p.trafficAt = e.At
			}
		}
		if reached() {
			return true
		}
		left := until - p.Rig.Recorder.Now()
		if left <= 0 {
			return false
		}
		ctx, cancel := context.WithTimeout(p.Context(), left)
		ahead := p.cursor
		_, _ = ahead.Next(ctx) // it only waits; Rest tells of an overrun
		cancel()
		p.Must(context.Cause(p.Context()))
	}
}

func (p *play) rescore() {
	var err error
	p.score, err = p.Case.score(p.transcript.upTo(p.deadline))
	p.Must(err)
}

func (p *play) judge() {
	objection := p.score.objection()
	if objection != "" {
		p.requireSkills()
	}
	switch {
	case len(p.score.Forbidden) > 0:
		p.Failf("%s", objection)
	case p.transcript.work.turnOwed():
		p.Failf("the turn did not end within %s", p.timeout)
	case objection != "":
		p.requireMesh()
		p.requireModel()
		p.Failf("%s%s", objection, p.hint())
	}
	p.Measure(step.Interval{Lane: p.transcript.board.Short(), From: p.sent, To: p.score.metAt})
	p.passed = true
}

func (p *play) printed(text string) bool {
	return slices.ContainsFunc(p.transcript.lines, func(l line) bool {
		return l.board == p.transcript.board && strings.Contains(l.text, text)
	})
}

// hint names a likely cause of a missing signal.
func (p *play) hint() string {
	switch {
	case p.printed("LLM call failed"):
		return " (the board's call to its LLM failed)"
	case len(p.script) == 0 && p.printed(llm.Unscripted):
		return " (the scripted model answered, and the case gives it no model_script)"
	}
	return ""
}
