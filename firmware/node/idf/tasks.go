package idf

import (
	"context"
	"sync"
)

// Tasks is the background work of one boot, which ends together.
type Tasks struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup
}

// NewTasks returns an empty set, whose tasks end with ctx, at the latest.
func NewTasks(ctx context.Context) *Tasks {
	ctx, cancel := context.WithCancel(ctx)
	return &Tasks{ctx: ctx, cancel: cancel}
}

// Go starts a task, unless the set is closed. Calling stop ends its context.
func (t *Tasks) Go(work func(context.Context)) (stop context.CancelFunc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ctx, stop := context.WithCancel(t.ctx)
	if ctx.Err() == nil {
		t.running.Go(func() {
			defer stop()
			work(ctx)
		})
	}
	return stop
}

// Close ends every task's context, and waits for them all.
func (t *Tasks) Close() {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	t.running.Wait()
}
