package rig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"meshbench/rig/event"
	"meshbench/rig/record"
)

// bootLoop is the number of boots after one reset that counts as a loop.
const bootLoop = 3

// ErrBootLoop marks a board that keeps resetting before it is ready.
var ErrBootLoop = errors.New("it is in a boot loop")

var errNoBoot = errors.New("it did not boot")

// Restart reboots all boards together, because Control compares its uptime with
// the Coordinator's, and returns when all are ready. A board that one kind of
// reset does not reach gets the next kind.
func (r *Rig) Restart(ctx context.Context) error {
	for rung := 0; ; rung++ {
		cursor := r.Recorder.Cursor()
		err := eachBoard(r.boards, func(b *Board) error {
			return r.boot(ctx, b, cursor, b.Resets[min(rung, len(b.Resets)-1)])
		})
		if err == nil {
			break
		}
		if ctx.Err() != nil || !errors.Is(err, errNoBoot) || !r.hasReset(rung+1) {
			return err
		}
	}
	r.Spoil("")
	r.pacer.booted()
	return errors.Join(r.checkRoles(), r.AwaitBroker(ctx))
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
	return r.boot(ctx, b, r.Recorder.Cursor(), reset)
}

func (r *Rig) hasReset(rung int) bool {
	for _, board := range r.boards {
		if rung < len(board.Resets) {
			return true
		}
	}
	return false
}

func (r *Rig) boot(ctx context.Context, b *Board, cursor record.Cursor, reset Reset) error {
	before := b.Vitals().Boots
	b.ExpectReset()
	if b.Probe != nil {
		b.Probe.Close()
	}

	began, cancel := withPatience(ctx, r.Dialect.Patience)
	defer cancel()
	err := reset.Do(began, b)
	if err == nil {
		err = b.await(began, &cursor, func(v Vitals) bool { return v.Boots > before })
	}
	if err != nil {
		return fmt.Errorf("%w after %s: %w", errNoBoot, reset.Name, err)
	}

	ctx, cancel = withPatience(ctx, r.Dialect.BootPatience)
	defer cancel()
	err = b.await(ctx, &cursor, func(v Vitals) bool {
		return v.InLoader || v.Boots >= before+bootLoop || v.Offline != "" || v.Ready && v.Subscribed
	})
	switch v := b.Vitals(); {
	case v.InLoader:
		return fmt.Errorf("%w after %s: it sits in the ROM loader, waiting for download", errNoBoot, reset.Name)
	case v.Boots >= before+bootLoop:
		return fmt.Errorf("%w: %s", ErrBootLoop, v.Trouble)
	case err != nil && !v.Ready:
		return fmt.Errorf("it booted but did not become ready: %w", err)
	case err != nil:
		return fmt.Errorf("it is ready but did not subscribe to MQTT: %w", err)
	}

	if err := b.identify(ctx); err != nil {
		return err
	}
	if b.Probe != nil {
		return b.Probe.Flush(ctx)
	}
	return nil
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
