// Package kernel starts, watches and stops the long-lived parts of a run.
//
// Services start in dependency order, independent ones together, and stop in
// reverse. A service is lost if it cannot start, fails its health check, or loses
// one that it needs. An optional one is then degraded, and a critical one fails the run.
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
)

// ErrStopped is the cause of Kernel.Context's end after an orderly Stop.
var ErrStopped = errors.New("services stopped")

// Options tune a Kernel. The zero value is ready to use.
type Options struct {
	// OnDegraded, if set, is told once of each optional service that is lost.
	// It is called from several goroutines and must not block.
	OnDegraded func(service string, cause error)
}

// Kernel is a running set of services.
type Kernel struct {
	options Options
	units   []*unit

	ctx  context.Context // the caller's, also ended by a critical failure
	fail context.CancelCauseFunc

	dismissAll context.CancelCauseFunc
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
	k.ctx, k.fail = context.WithCancelCause(ctx)
	wanted, dismissAll := context.WithCancelCause(context.WithoutCancel(ctx))
	k.dismissAll = dismissAll
	for _, u := range units {
		u.wanted, u.dismiss = context.WithCancelCause(wanted)
	}
	for _, u := range units {
		go k.run(u)
	}
	for _, u := range units {
		select {
		case <-u.up:
		case <-u.done:
		case <-k.ctx.Done():
		}
	}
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
func (k *Kernel) Stop() (err error) {
	k.fail(ErrStopped)
	k.dismissAll(ErrStopped)
	for _, u := range k.units {
		if <-u.done; u.Critical && u.stopErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: stop: %w", u.Name, u.stopErr))
		}
	}
	return err
}
