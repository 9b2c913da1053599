package kernel

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// checkEvery is the pause between health checks.
const checkEvery = time.Second

// unit is a service with its place in the graph.
type unit struct {
	Service
	needs, dependents []*unit

	// wanted ends when the service must stop. Its cause is ErrStopped, or the loss of a need.
	wanted  context.Context
	dismiss context.CancelCauseFunc
	// up is closed once the service has started, and done once it has stopped or will never start.
	up, done chan struct{}
	// stopErr may be read once done is closed.
	stopErr error
}

// run takes a service from its start to its stop.
func (k *Kernel) run(u *unit) {
	defer close(u.done)
	// The service's own context lasts until it has stopped.
	ctx, cancel := context.WithCancel(context.WithoutCancel(u.wanted))
	defer cancel()

	cause := u.start(ctx, cancel)
	started := cause == nil
	if started {
		close(u.up)
		cause = u.monitor()
	}
	lost := !errors.Is(cause, ErrStopped)
	if lost {
		k.lose(u, cause)
	}
	if started {
		for _, dependent := range u.dependents {
			<-dependent.done
		}
		u.stopErr = u.call(ctx, u.Stop)
	}
	if u.stopErr != nil && !u.Critical && !lost {
		k.lose(u, fmt.Errorf("stop: %w", u.stopErr))
	}
}

// lose gives a service up, and with it those that need it.
func (k *Kernel) lose(u *unit, cause error) {
	if u.Critical {
		k.fail(fmt.Errorf("%s: %w", u.Name, cause))
	} else if k.options.OnDegraded != nil {
		k.options.OnDegraded(u.Name, cause)
	}
	for _, dependent := range u.dependents {
		dependent.dismiss(fmt.Errorf("needs %s, which is not running", u.Name))
	}
}

// start waits for the service's needs, and calls Start with ctx. It cancels that
// if the deadline passes, or the service is dismissed, first.
func (u *unit) start(ctx context.Context, cancel context.CancelFunc) error {
	for _, need := range u.needs {
		select {
		case <-need.up:
		case <-u.wanted.Done():
		}
	}
	if cause := context.Cause(u.wanted); cause != nil {
		return cause
	}
	deadline, release := u.withDeadline(u.wanted)
	defer release()
	result := spawn(ctx, u.Start)
	select {
	case err := <-result:
		return u.failure("start", err)
	case <-deadline.Done():
	}
	cancel()
	// Start may still succeed, and what it made must then be released.
	u.stopErr = u.call(context.WithoutCancel(ctx), func(ctx context.Context) error {
		if <-result != nil {
			return nil
		}
		return u.call(context.WithoutCancel(ctx), u.Stop)
	})
	return u.failure("start", context.Cause(deadline))
}

// monitor returns why the service must stop: it was dismissed, or it failed a health check.
func (u *unit) monitor() error {
	var due <-chan time.Time
	if u.Check != nil {
		due = time.Tick(checkEvery)
	}
	for {
		select {
		case <-u.wanted.Done():
			return context.Cause(u.wanted)
		case <-due:
			if err := u.call(u.wanted, u.Check); err != nil {
				return u.failure("health check", err)
			}
		}
	}
}

// failure names the call that failed, unless the service was dismissed meanwhile, which then is the cause.
func (u *unit) failure(call string, err error) error {
	switch {
	case err == nil:
		return nil
	case u.wanted.Err() != nil:
		return context.Cause(u.wanted)
	}
	return fmt.Errorf("%s: %w", call, err)
}
