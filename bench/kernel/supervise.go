package kernel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// checkEvery is the pause between health checks.
const checkEvery = time.Second

// A service gets maxRestarts, with a doubling pause before each. It earns them
// back only by staying healthy for stableAfter, so flapping uses them up too.
const (
	maxRestarts  = 3
	firstBackoff = 250 * time.Millisecond
	stableAfter  = time.Minute
)

type state int

const (
	down state = iota
	starting
	up
	stopping
	lost
)

// unit is a service with its place in the graph and its state.
type unit struct {
	Service
	needs, dependents []*unit

	// Written under Kernel.mu, and only by the unit's own supervisor.
	state  state
	everUp bool
	recall context.CancelFunc // asks the current life to end

	// Private to the supervisor.
	restarts int
	stopErr  error
}

func (u *unit) isLost() bool   { return u.state == lost }
func (u *unit) isNotUp() bool  { return u.state != up }
func (u *unit) isActive() bool { return u.state != down && u.state != lost }

// supervise takes a service through its lives until it is lost or ctx ends.
func (k *Kernel) supervise(ctx context.Context, u *unit) {
	for ctx.Err() == nil {
		life, err := k.admit(ctx, u)
		if err != nil {
			if ctx.Err() == nil {
				k.lose(u, err)
			}
			break
		}
		if err := k.live(life, u); err != nil && !k.backOff(ctx, u, err) {
			return
		}
	}
	k.reportStop(u)
}

// admit waits until all that u needs is up. The context that it returns ends
// when one of those is about to stop.
func (k *Kernel) admit(ctx context.Context, u *unit) (context.Context, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.await(ctx, func() bool {
		return slices.ContainsFunc(u.needs, (*unit).isLost) || !slices.ContainsFunc(u.needs, (*unit).isNotUp)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(u.needs, (*unit).isLost); i >= 0 {
		return nil, fmt.Errorf("needs %s, which is not running", u.needs[i].Name)
	}
	u.state = starting
	ctx, u.recall = context.WithCancel(ctx)
	return ctx, nil
}

// live starts, watches and stops a service once. It returns the service's own
// fault, or nil if it was recalled.
func (k *Kernel) live(life context.Context, u *unit) error {
	defer k.update(func() { u.state = down })
	defer u.recall()
	lease, endLease := context.WithCancel(context.WithoutCancel(life))
	defer endLease()

	if err := u.start(life, lease, endLease); err != nil {
		return unlessRecalled(life, fmt.Errorf("start: %w", err))
	}
	k.update(func() { u.state, u.everUp = up, true })
	fault := unlessRecalled(life, u.watch(life))
	k.stopDependents(lease, u)
	u.stopErr = u.call(lease, u.Stop)
	return fault
}

func unlessRecalled(life context.Context, err error) error {
	if life.Err() != nil {
		return nil
	}
	return err
}

// start calls Start with the lease as its context, and ends the lease if the
// deadline passes or the service is recalled first.
func (u *unit) start(life, lease context.Context, endLease context.CancelFunc) error {
	patience, cancel := u.withDeadline(life)
	defer cancel()
	result := spawn(lease, u.Start)
	select {
	case err := <-result:
		return err
	case <-patience.Done():
	}
	endLease()
	// Start may still succeed, and what it made must then be released.
	u.stopErr = u.call(context.WithoutCancel(lease), func(ctx context.Context) error {
		if <-result != nil {
			return nil
		}
		return u.call(context.WithoutCancel(ctx), u.Stop)
	})
	return context.Cause(patience)
}

// watch returns the first failed health check, or nil when life ends.
func (u *unit) watch(life context.Context) error {
	if u.Check == nil {
		<-life.Done()
		return nil
	}
	for since := time.Now(); sleep(life, checkEvery); {
		if err := u.call(life, u.Check); err != nil {
			return fmt.Errorf("health check: %w", err)
		}
		if time.Since(since) >= stableAfter {
			u.restarts = 0
		}
	}
	return nil
}

func (k *Kernel) stopDependents(ctx context.Context, u *unit) {
	k.mu.Lock()
	defer k.mu.Unlock()
	u.state = stopping
	for _, dependent := range u.dependents {
		if dependent.isActive() {
			dependent.recall()
		}
	}
	k.await(ctx, func() bool { return !slices.ContainsFunc(u.dependents, (*unit).isActive) })
}

// backOff pauses before a restart, or gives the service up and returns false.
func (k *Kernel) backOff(ctx context.Context, u *unit, fault error) bool {
	switch {
	case !u.everUp:
		k.lose(u, fault)
		return false
	case u.restarts == maxRestarts:
		k.lose(u, fmt.Errorf("gave up after %d restarts: %w", maxRestarts, fault))
		return false
	}
	k.emit(Restarting, u, fault)
	sleep(ctx, firstBackoff<<u.restarts)
	u.restarts++
	return true
}

// reportStop makes known how the service's last Stop went.
func (k *Kernel) reportStop(u *unit) {
	switch {
	case u.stopErr == nil:
	case u.Critical:
		k.update(func() { k.stopErr = errors.Join(k.stopErr, fmt.Errorf("%s: stop: %w", u.Name, u.stopErr)) })
	case !u.isLost():
		k.lose(u, fmt.Errorf("stop: %w", u.stopErr))
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
