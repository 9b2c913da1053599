package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"meshbench/rig/console"
	"meshbench/rig/event"
)

// otherReader is advice for a mute console, as a reader that wins every byte leaves no trace.
const otherReader = "see that no other program is reading the port"

// maxSkew is well inside the five seconds that Control lets its uptime lag.
const maxSkew = 2 * time.Second

// Restart reboots all boards together, because Control compares its uptime with
// the Coordinator's, and returns when all are ready. A board that one kind of
// reset does not reach gets the next kind.
func (r *Rig) Restart(ctx context.Context) error {
	r.RequestRestart("a restart is unfinished")
	before := r.Recorder.Cursor()
	err := r.tryResets(ctx)
	if err == nil && r.skew() > maxSkew {
		// A slow power switch has set them apart, but now all consoles answer.
		err = r.tryResets(ctx)
	}
	if err == nil {
		err = r.awaitSwings(ctx, r.boards...)
	}
	r.lost = err != nil && ctx.Err() == nil
	if err != nil {
		return err
	}
	r.RequestRestart("")
	r.awaitHeartbeats(ctx, before, r.boards...)
	r.pacer.booted()
	return errors.Join(r.checkRoles(), r.AwaitBroker(ctx))
}

// attempt is one board's progress through its list of resets.
type attempt struct {
	*Board
	rung int
	err  error
}

func (r *Rig) tryResets(ctx context.Context) error {
	attempts := make([]*attempt, len(r.boards))
	for i, b := range r.boards {
		attempts[i] = &attempt{Board: b}
		if b.Vitals().Off {
			attempts[i].rung = len(b.Resets) - 1
		}
	}
	for {
		// No board is reset until all can be.
		together(attempts, func(a *attempt) { a.err = r.chooseReset(ctx, a) })
		together(attempts, func(a *attempt) {
			if a.err == nil {
				a.err = r.boot(ctx, a.Board, a.Resets[a.rung])
			}
		})
		var errs []error
		hopeless := ctx.Err() != nil
		for _, a := range attempts {
			if a.err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", a, a.err))
				a.rung++
				hopeless = hopeless || !errors.Is(a.err, errNoBoot) || a.rung == len(a.Resets)
			}
		}
		if len(errs) == 0 || hopeless {
			return errors.Join(errs...)
		}
	}
}

func together(attempts []*attempt, do func(*attempt)) {
	var all sync.WaitGroup
	for _, a := range attempts {
		all.Go(func() { do(a) })
	}
	all.Wait()
}

// chooseReset makes sure that the attempt's reset can work. One that needs the console
// gives way to the next if the console does not answer.
func (r *Rig) chooseReset(ctx context.Context, a *attempt) error {
	if a.Resets[a.rung].Hard {
		return nil
	}
	before := a.Vitals().Boots
	patient, cancel := r.Patiently(ctx, 0)
	defer cancel()
	err := a.Console.Sync(patient)
	switch obstacle := a.Vitals().bootObstacle(before); {
	case err == nil, ctx.Err() != nil, errors.Is(err, console.ErrShared):
		return err
	case a.rung+1 < len(a.Resets):
		a.rung++
		return nil
	case obstacle != nil:
		return a.withCrash(obstacle, before)
	case errors.Is(err, console.ErrLinkLost):
		return fmt.Errorf("its port has gone, and did not return within %s", r.Dialect.Patience)
	}
	return fmt.Errorf("its console is mute, and the bench has no other way to reset it: %w; %s", err, otherReader)
}

// skew is the time between the first board's boot and the last one's.
func (r *Rig) skew() time.Duration {
	var boots []time.Duration
	for _, b := range r.boards {
		boots = append(boots, b.Vitals().BootedAt)
	}
	return slices.Max(boots) - slices.Min(boots)
}

// PowerOff cuts a board's power.
func (r *Rig) PowerOff(ctx context.Context, b *Board) error {
	b.ExpectReset()
	defer b.lostPower()
	r.Recorder.Note(event.Event{Origin: event.Harness, Board: b.Console.Role(), Incident: &event.Incident{Kind: event.PowerOff}})
	return b.Power.Off(ctx)
}

// Reboot restarts one board alone, or powers it on, and waits until it is ready.
func (r *Rig) Reboot(ctx context.Context, b *Board) error {
	if b.Power != nil {
		return r.RebootBy(ctx, b, PowerCycle(b.Power))
	}
	return r.RebootBy(ctx, b, b.Resets[0])
}

// RebootBy is Reboot in a given way.
func (r *Rig) RebootBy(ctx context.Context, b *Board, reset Reset) error {
	defer r.pacer.booted()
	before := r.Recorder.Cursor()
	if err := r.boot(ctx, b, reset); err != nil {
		return err
	}
	r.awaitHeartbeats(ctx, before, b)
	return r.awaitSwings(ctx, b)
}

func (r *Rig) checkRoles() error {
	for i, board := range r.boards {
		for _, other := range r.boards[:i] {
			if role := board.Identity().Role; role == other.Identity().Role {
				return fmt.Errorf("%s and %s both have the role %s", other.Name, board.Name, role)
			}
		}
	}
	return nil
}
