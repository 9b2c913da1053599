package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"meshbench/rig/console"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

const (
	// bootLoop is the number of boots after one reset that counts as a loop.
	bootLoop = 3
	// maxSkew is well inside the five seconds that Control lets its uptime lag.
	maxSkew = 2 * time.Second
)

// BootLoopError tells of a board that keeps resetting before it is ready.
type BootLoopError struct{ Vitals }

func (e BootLoopError) Error() string {
	return "it is in a boot loop: " + cmp.Or(e.Crash, "it resets without a word")
}

var (
	errNoBoot   = errors.New("it did not boot")
	errInLoader = errors.New("it sits in the ROM loader, waiting for download; release BOOT and press RESET")
)

// Restart reboots all boards together, because Control compares its uptime with
// the Coordinator's, and returns when all are ready. A board that one kind of
// reset does not reach gets the next kind.
func (r *Rig) Restart(ctx context.Context) error {
	r.Spoil("a restart is unfinished")
	err := r.climb(ctx)
	if err == nil && r.skew() > maxSkew {
		// A slow power switch has set them apart, but now all consoles answer.
		err = r.climb(ctx)
	}
	if r.lost = err != nil && ctx.Err() == nil; err != nil {
		return err
	}
	r.Spoil("")
	r.pacer.booted()
	return errors.Join(r.checkRoles(), r.AwaitBroker(ctx))
}

// attempt is one board's way up its ladder of resets.
type attempt struct {
	*Board
	rung int
	err  error
}

func (r *Rig) climb(ctx context.Context) error {
	attempts := make([]*attempt, len(r.boards))
	for i, b := range r.boards {
		attempts[i] = &attempt{Board: b}
		if b.Vitals().Off {
			attempts[i].rung = len(b.Resets) - 1
		}
	}
	for {
		// No board is reset until all can be.
		together(attempts, func(a *attempt) { a.err = r.reach(ctx, a) })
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

// reach makes sure that the attempt's reset can work. One that needs the console
// gives way to the next if the console does not answer.
func (r *Rig) reach(ctx context.Context, a *attempt) error {
	if a.Resets[a.rung].Hard {
		return nil
	}
	before := a.Vitals().Boots
	patient, cancel := r.Patiently(ctx, 0)
	defer cancel()
	err := a.Console.Sync(patient)
	switch stuck := a.Vitals().stuck(before); {
	case err == nil, ctx.Err() != nil:
		return err
	case a.rung+1 < len(a.Resets):
		a.rung++
		return nil
	case stuck != nil:
		return stuck
	case errors.Is(err, console.ErrLinkLost):
		return fmt.Errorf("its port has gone, and did not return within %s", r.Dialect.Patience)
	}
	return fmt.Errorf("its console is mute, and the bench has no other way to reset it: %w", err)
}

// skew is the time between the first board's boot and the last one's.
func (r *Rig) skew() time.Duration {
	var boots []time.Duration
	for _, b := range r.boards {
		boots = append(boots, b.Vitals().BootedAt)
	}
	return slices.Max(boots) - slices.Min(boots)
}

// AwaitBroker waits until the harness is watching the mesh again.
func (r *Rig) AwaitBroker(ctx context.Context) error {
	ctx, cancel := r.Patiently(ctx, 0)
	defer cancel()
	for cursor := r.Recorder.Cursor(); r.Mesh != nil && !r.Mesh.Connected(); {
		if _, err := cursor.Next(ctx); err != nil {
			return fmt.Errorf("the broker did not come back: %w", err)
		}
	}
	return nil
}

// AwaitRejoin waits until a board that had made so many connections to the
// broker has made another, and has subscribed.
func (r *Rig) AwaitRejoin(ctx context.Context, b *Board, connections int) error {
	// It notices a dead link at its next heartbeat, and pauses as long between attempts.
	ctx, cancel := r.Patiently(ctx, 2*r.Dialect.Heartbeat)
	defer cancel()
	cursor := r.Recorder.Cursor()
	return b.await(ctx, &cursor, func(v Vitals) bool { return v.Connections > connections && v.Subscribed })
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
	reset := b.Resets[0]
	if b.Power != nil {
		reset = PowerCycle(b.Power)
	}
	defer r.pacer.booted()
	return r.boot(ctx, b, reset)
}

func (r *Rig) boot(ctx context.Context, b *Board, reset Reset) error {
	cursor := r.Recorder.Cursor()
	before := b.ExpectReset()
	if b.Probe != nil {
		b.Probe.Close()
	}

	err := reset.Do(ctx, b)
	if err == nil {
		began, cancel := r.Patiently(ctx, 0)
		defer cancel()
		err = b.await(began, &cursor, func(v Vitals) bool { return v.Boots > before })
	}
	if err != nil && b.Console.Port() == nil {
		err = fmt.Errorf("its port has gone, and did not return: %w", err)
	}
	if err != nil {
		return fmt.Errorf("%w after %s: %w", errNoBoot, reset.Name, err)
	}

	ctx, cancel := withPatience(ctx, r.Dialect.BootPatience)
	defer cancel()
	for {
		// A board can get as far as ready, and still be in a loop.
		switch err := r.greet(ctx, b, &cursor, before); {
		case errors.Is(err, errInLoader):
			return fmt.Errorf("%w after %s: %w", errNoBoot, reset.Name, err)
		case !errors.Is(err, console.ErrReset):
			return err
		}
	}
}

// greet waits for a booting board to settle, and learns who it is.
func (r *Rig) greet(ctx context.Context, b *Board, cursor *record.Cursor, before int) error {
	err := b.await(ctx, cursor, func(v Vitals) bool { return v.stuck(before) != nil || v.settled() })
	switch v := b.Vitals(); {
	case v.stuck(before) != nil:
		return v.stuck(before)
	case err != nil && !v.Ready:
		return fmt.Errorf("it booted but did not become ready: %w%s", err, v.lastWarning())
	case err != nil:
		return fmt.Errorf("it is ready but did not subscribe to MQTT: %w%s", err, v.lastWarning())
	}

	ctx, cancel := r.Patiently(ctx, 0)
	defer cancel()
	if err := b.identify(ctx); err != nil {
		return cmp.Or(b.Vitals().stuck(before), b.deaf(err))
	}
	if b.Probe != nil {
		return b.Probe.Flush(ctx)
	}
	return nil
}

// stuck names what has kept a board from starting since it had booted so often.
func (v Vitals) stuck(boots int) error {
	switch {
	case v.InLoader:
		return errInLoader
	case v.Boots >= boots+bootLoop:
		return BootLoopError{v}
	}
	return nil
}

func (v Vitals) lastWarning() string {
	if v.Warning == "" {
		return ""
	}
	return fmt.Sprintf("; its last warning was %q", v.Warning)
}

// await waits for a state of the board, and gives up at once if its node exits.
func (b *Board) await(ctx context.Context, cursor *record.Cursor, reached func(Vitals) bool) error {
	for !reached(b.Vitals()) {
		e, err := cursor.Next(ctx)
		if errors.Is(err, record.ErrOverrun) {
			*cursor = b.recorder.Cursor()
			continue
		}
		if err != nil {
			return err
		}
		if i := e.Incident; i != nil && i.Kind == event.PowerOff && e.Origin == event.Node && e.Board == b.Label {
			return errors.New(i.Detail)
		}
	}
	return nil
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

// ErrSilence is the cause of a wait that ran out of patience.
var ErrSilence = errors.New("nothing came")

func withPatience(ctx context.Context, patience time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience, fmt.Errorf("%w within %s", ErrSilence, patience))
}

// Patiently bounds a wait by the dialect's patience plus extra. When that runs
// out, the context's cause is ErrSilence.
func (r *Rig) Patiently(ctx context.Context, extra time.Duration) (context.Context, context.CancelFunc) {
	return withPatience(ctx, r.Dialect.Patience+extra)
}

// Mute reports whether a silent board is still alive on MQTT, in which case the
// fault is in its console link and not in its firmware.
func (r *Rig) Mute(ctx context.Context, b *Board) bool {
	heard := b.Vitals().HeardAt
	if r.Mesh == nil || r.Recorder.Now()-heard < r.Dialect.Patience/2 {
		return false
	}
	// A node logs what it publishes, so a live console shows the heartbeat too.
	ctx, cancel := context.WithTimeout(ctx, r.Dialect.Heartbeat+time.Second)
	defer cancel()
	alive := false
	for cursor := r.Recorder.Cursor(); b.Vitals().HeardAt == heard; {
		e, err := cursor.Next(ctx)
		if err != nil {
			return alive
		}
		alive = alive || e.Message != nil && e.Origin == event.Node && e.Message.Payload.Text("node_id") == b.Identity().NodeID
	}
	return false
}
