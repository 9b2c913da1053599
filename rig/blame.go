package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"meshbench/rig/event"
	"meshbench/rig/record"
)

// Excuse checks the bench's own clock and subscription, once something has gone
// wrong since a moment. It returns what it finds at fault, or nil.
func (r *Rig) Excuse(ctx context.Context, since record.Cursor, began time.Duration) error {
	if err := r.Stalled(began); err != nil {
		return err
	}
	return r.checkSubscription(ctx, since)
}

// checkSubscription finds a broker that granted the subscription and delivers
// nothing. A node logs what it publishes, so the consoles tell what was due.
func (r *Rig) checkSubscription(ctx context.Context, since record.Cursor) error {
	// consoleLag is how long after its message the log of it may come.
	const consoleLag = time.Second
	// The embedded broker withholds only what a scenario tells it to.
	if r.Mesh == nil || r.Broker != nil || !r.Mesh.Connected() {
		return nil
	}
	history := since
	events, _ := history.Rest() // the latest are enough
	for _, logged := range slices.Backward(events) {
		if logged.Line == nil || logged.Line.Kind != event.Log || !r.Dialect.Patterns.Published.MatchString(logged.Line.Text) {
			continue
		}
		heard := func(e *event.Event) bool {
			return e.Message != nil && e.Origin == event.Node && !e.Message.Retained && e.At >= logged.At-consoleLag
		}
		if slices.ContainsFunc(events, heard) {
			return nil
		}
		ctx, cancel := withPatience(ctx, r.Dialect.Heartbeat+time.Second)
		defer cancel()
		if _, err := history.Find(ctx, heard); errors.Is(err, ErrSilence) {
			return fmt.Errorf("the broker granted the subscription, but delivers nothing of what the boards log as published: %w; "+
				"check that its access rules let any client read their prefix", err)
		}
		break
	}
	return nil
}

// ConcludeSilence records any crash that a board began to print before it fell silent.
func (r *Rig) ConcludeSilence() {
	for _, b := range r.boards {
		b.record((*monitor).concludeSilence)
	}
}

// SettlePanics asks each board whose output ends in a panic, to tell a crash from a quoted one.
func (r *Rig) SettlePanics(ctx context.Context) {
	for _, b := range r.boards {
		b.mu.Lock()
		panicked := b.monitor.suspected.panicked()
		b.mu.Unlock()
		if panicked {
			_ = r.ping(ctx, b, r.Recorder.Cursor()) // silence is recorded as the crash
		}
	}
}

// ping asks a board to answer. If it does not, a suspected crash counts as real.
func (r *Rig) ping(ctx context.Context, b *Board, since record.Cursor) error {
	ctx, cancel := r.Patiently(ctx, 0)
	defer cancel()
	defer b.record((*monitor).concludeSilence)
	return b.whileAlive(ctx, since, b.Console.Ping)
}

// CheckAlive gives what the last scenario began the time to crash a board, and then
// pings each board. A crash is recorded as any other; an error is the bench's.
func (r *Rig) CheckAlive(ctx context.Context) error {
	const least = 100 * time.Millisecond
	cursor := r.Recorder.Cursor()
	err := Sleep(ctx, max(least, 3*r.Dialect.CommandGap+r.Dialect.RepeatWindow))
	if r.RestartReason() != "" {
		r.ConcludeSilence()
		return err // a scenario has already reported a board that is off or hung
	}
	for _, b := range r.boards {
		silence := r.ping(ctx, b, cursor)
		if _, died := errors.AsType[deathError](silence); silence != nil && !died && b.Vitals().Running() {
			err = errors.Join(err, fmt.Errorf("the %s stopped answering after the last scenario: %w", b, silence))
		}
	}
	return errors.Join(err, r.checkSubscription(ctx, cursor))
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
