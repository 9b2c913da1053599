package rig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

// consoleDrain is the time that a dead node's console is given to drain.
const consoleDrain = 250 * time.Millisecond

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

// Sleep waits out a span that the firmware's own timing calls for.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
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

// await waits for a state of the board, and gives up if its node exits.
func (b *Board) await(ctx context.Context, cursor *record.Cursor, reached func(Vitals) bool) error {
	for !reached(b.Vitals()) {
		switch e, err := cursor.Next(ctx); {
		case errors.Is(err, record.ErrOverrun):
			*cursor = b.recorder.Cursor()
		case err != nil:
			return err
		case e.Incident != nil && e.Incident.Kind == event.PowerOff && e.Origin == event.Node && e.Board == b.Label:
			time.Sleep(consoleDrain)
			return b.death(e.Incident)
		}
	}
	return nil
}

// whileAlive does something that needs the board, and gives up if its node exits.
func (b *Board) whileAlive(ctx context.Context, cursor record.Cursor, do func(context.Context) error) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go func() { abort(b.await(ctx, &cursor, func(Vitals) bool { return false })) }()
	err := do(ctx)
	if death, died := errors.AsType[deathError](context.Cause(ctx)); died {
		return death
	}
	return err
}

// awaitHeartbeats lets the broker catch up with boards that have just booted. A
// board logs its subscriptions as it sends them, and a broker takes each client's
// packets in order. A board that sends no heartbeat costs only the wait.
func (r *Rig) awaitHeartbeats(ctx context.Context, since record.Cursor, boards ...*Board) {
	ctx, cancel := context.WithTimeout(ctx, r.Dialect.Patience/10)
	defer cancel()
	for _, b := range boards {
		if r.Mesh == nil || !r.Mesh.Connected() || !b.Vitals().Subscribed {
			continue
		}
		cursor, topic := since, wire.NodeState(b.Identity().NodeID)
		_, _ = cursor.Find(ctx, func(e *event.Event) bool { return e.Message != nil && e.Message.Topic == topic })
	}
}
