// Package kernel starts, watches and stops the long-lived parts of a run.
//
// Services start in dependency order, independent ones together, and stop in
// reverse. One that fails its health check is restarted, with its dependents.
// When a service is lost for good, an optional one is marked degraded and its
// dependents with it, while a critical one fails the run.
//
//	k, err := kernel.Start(ctx, kernel.Options{}, broker, recorder, notifier)
//	if err != nil {
//		return err
//	}
//	err = work(k.Context())
//	return errors.Join(err, k.Stop())
package kernel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrStopped is the cause of Kernel.Context's end after an orderly Stop.
var ErrStopped = errors.New("services stopped")

// Options tune a Kernel. The zero value is ready to use.
type Options struct {
	// OnEvent, if set, is told of restarts, and of optional services that are
	// lost. It is called from several goroutines and must not block.
	OnEvent func(Event)
}

// Kernel is a running set of services.
type Kernel struct {
	options Options
	units   []*unit

	ctx  context.Context // the caller's, also ended by a critical failure
	fail context.CancelCauseFunc

	shutDown    context.CancelFunc
	supervisors sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond // any unit's state, or the end of a context
	stopErr error
}

// Start returns once every service is up or degraded. If a critical service
// fails, or ctx ends first, it stops what had started and returns the cause.
//
// Once started, services outlive ctx so that an interrupted run can still use
// them to clean up: only Stop stops them.
func Start(ctx context.Context, options Options, services ...Service) (*Kernel, error) {
	units, err := link(services)
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	k := &Kernel{options: options, units: units}
	k.changed = sync.NewCond(&k.mu)
	k.ctx, k.fail = context.WithCancelCause(ctx)
	running, shutDown := context.WithCancel(context.WithoutCancel(ctx))
	k.shutDown = shutDown
	for _, u := range units {
		k.supervisors.Go(func() { k.supervise(running, u) })
	}

	k.mu.Lock()
	k.await(k.ctx, func() bool {
		return !slices.ContainsFunc(units, func(u *unit) bool { return !u.everUp && u.state != lost })
	})
	k.mu.Unlock()
	if cause := context.Cause(k.ctx); cause != nil {
		return nil, errors.Join(cause, k.Stop())
	}
	return k, nil
}

// Context ends when the context given to Start does, when a critical service
// is lost, or on Stop. [context.Cause] says which.
func (k *Kernel) Context() context.Context { return k.ctx }

// Stop stops every service, dependents first, and returns the errors that
// critical ones gave in stopping. Further calls only return the same result.
func (k *Kernel) Stop() error {
	k.fail(ErrStopped)
	k.shutDown()
	k.supervisors.Wait()
	return k.stopErr
}

// await blocks until ready holds or ctx ends. The caller holds k.mu.
func (k *Kernel) await(ctx context.Context, ready func() bool) {
	defer context.AfterFunc(ctx, func() { k.update(func() {}) })()
	for !ready() && ctx.Err() == nil {
		k.changed.Wait()
	}
}

// update applies a change under the lock and wakes whoever awaits one.
func (k *Kernel) update(change func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change()
	k.changed.Broadcast()
}

// lose gives a service up for good.
func (k *Kernel) lose(u *unit, err error) {
	if u.Critical {
		k.fail(fmt.Errorf("%s: %w", u.Name, err))
	} else {
		k.emit(Degraded, u, err)
	}
	k.update(func() { u.state = lost })
}

func (k *Kernel) emit(kind EventKind, u *unit, err error) {
	if k.options.OnEvent != nil {
		k.options.OnEvent(Event{Kind: kind, Service: u.Name, Err: err})
	}
}
