package rig

import (
	"context"
	"sync"
	"time"
)

// subackPasses is how many passes of its loop a node needs after subscribing:
// one for each topic, of which a Coordinator has up to ten.
const subackPasses = 10

// pacer remembers when the mesh was last put to work.
type pacer struct {
	mu       sync.Mutex
	boot     time.Time
	command  time.Time
	byAction map[string]time.Time
}

func (p *pacer) booted() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.boot = time.Now()
}

// Pace waits until the mesh can take commands for these actions, so that what is
// measured is the firmware and not a backlog or a rate limiter. Phase, in
// [0, 1), adds that share of the nodes' loop period: with a fixed gap every
// sample would meet the loop at the same point.
func (r *Rig) Pace(ctx context.Context, phase float64, actions ...string) error {
	p, d := &r.pacer, &r.Dialect
	p.mu.Lock()
	wait := max(0, time.Until(p.boot.Add(subackPasses*d.LoopPeriod)), time.Until(p.command.Add(d.CommandGap)))
	for _, action := range actions {
		wait = max(wait, time.Until(p.byAction[action].Add(d.ActionGap)))
	}
	p.mu.Unlock()
	return Sleep(ctx, wait+time.Duration(phase*float64(d.LoopPeriod)))
}

// AwaitIdle waits until the boards have worked off their backlog, which a fixed
// gap cannot promise: a node logs every packet that it takes, and at a console's
// speed that doubles the time. So silence on all consoles means empty queues.
// Boards that never fall silent get a few gaps' time.
func (r *Rig) AwaitIdle(ctx context.Context) error {
	const mostGaps = 8
	silence, limit := 2*r.Dialect.LoopPeriod, r.Recorder.Now()+mostGaps*r.Dialect.CommandGap
	for {
		var heard time.Duration
		for _, board := range r.boards {
			heard = max(heard, board.Vitals().HeardAt)
		}
		wait := min(heard+silence, limit) - r.Recorder.Now()
		if err := Sleep(ctx, wait); wait <= 0 || err != nil {
			return err
		}
	}
}

// Used notes that commands for these actions have just ended.
func (r *Rig) Used(actions ...string) {
	p := &r.pacer
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byAction == nil {
		p.byAction = map[string]time.Time{}
	}
	p.command = time.Now()
	for _, action := range actions {
		p.byAction[action] = p.command
	}
}
