package runner

import (
	"context"
	"iter"
	"slices"

	"meshbench/bench/plan"
)

// pool gives tasks to executors. One that a round leaves idle starts on the next rounds'
// tasks, whose results do not depend on when they run. Its methods are for one caller.
type pool struct {
	// idle has room for all the executors.
	idle chan executor
	// ahead are the tasks that were started before their round. They run under aheadCtx.
	ahead     []*startedTask
	aheadCtx  context.Context
	stopAhead context.CancelFunc
}

// startedTask is a task that an executor has been given. Its result is set once done is closed.
type startedTask struct {
	assignment
	taskResult
	done chan struct{}
}

func (t *startedTask) isDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func newPool(ctx context.Context, executors []executor) *pool {
	p := &pool{idle: make(chan executor, len(executors))}
	for _, e := range executors {
		p.idle <- e
	}
	p.aheadCtx, p.stopAhead = context.WithCancel(ctx)
	return p
}

func (p *pool) stop() {
	p.stopAhead()
	for range cap(p.idle) {
		(<-p.idle).stop()
	}
}

func (p *pool) awaitIdle() { p.idle <- <-p.idle }

// mostAhead bounds the results that wait in memory for their round.
func (p *pool) mostAhead() int { return 4 * (cap(p.idle) - 1) }

func (p *pool) indexAhead(task plan.Task) int {
	return slices.IndexFunc(p.ahead, func(t *startedTask) bool { return t.Equal(task) })
}

// start gives a task to the next idle executor, unless it was started ahead.
func (p *pool) start(ctx context.Context, a assignment) *startedTask {
	i := p.indexAhead(a.Task)
	if i < 0 {
		return p.startOn(ctx, <-p.idle, a)
	}
	result := p.ahead[i]
	p.ahead = slices.Delete(p.ahead, i, i+1)
	t := &startedTask{assignment: a, done: make(chan struct{})}
	go func() {
		defer close(t.done)
		// A long world, or one that got stuck, had no file to be recorded in, and is played again.
		if <-result.done; !result.holdsRecordings() {
			result = p.startOn(ctx, <-p.idle, a)
			<-result.done
		}
		t.taskResult = result.taskResult
	}()
	return t
}

func (p *pool) startOn(ctx context.Context, e executor, a assignment) *startedTask {
	t := &startedTask{assignment: a, done: make(chan struct{})}
	go func() {
		t.taskResult = e.execute(ctx, a)
		close(t.done)
		p.idle <- e
	}()
	return t
}

// workAhead gives the tasks to executors as they fall idle, and returns once until is closed.
func (p *pool) workAhead(tasks iter.Seq[plan.Task], until <-chan struct{}) {
	for task := range tasks {
		if len(p.ahead) >= p.mostAhead() {
			break
		}
		if p.indexAhead(task) >= 0 {
			continue
		}
		select {
		case e := <-p.idle:
			p.ahead = append(p.ahead, p.startOn(p.aheadCtx, e, assignment{Task: task}))
		case <-until:
			return
		}
	}
	<-until
}

// forget drops what was started ahead for a round, and then not wanted.
func (p *pool) forget(round int) {
	p.ahead = slices.DeleteFunc(p.ahead, func(t *startedTask) bool { return t.Round <= round })
}
