// Package task runs the background work of one boot.
package task

import (
	"context"
	"sync"
)

// Group is a set of tasks that end together.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup
}

// NewGroup returns a group whose tasks end with ctx, at the latest.
func NewGroup(ctx context.Context) *Group {
	ctx, cancel := context.WithCancel(ctx)
	return &Group{ctx: ctx, cancel: cancel}
}

// Go starts a task, unless the group is closed. Calling stop ends its context.
func (g *Group) Go(work func(context.Context)) (stop context.CancelFunc) {
	g.mu.Lock()
	defer g.mu.Unlock()
	ctx, stop := context.WithCancel(g.ctx)
	if ctx.Err() == nil {
		g.running.Go(func() {
			defer stop()
			work(ctx)
		})
	}
	return stop
}

// Close ends every task's context, and waits for them all.
func (g *Group) Close() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.running.Wait()
}
