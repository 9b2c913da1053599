package record

import (
	"context"
	"errors"

	"meshbench/rig/event"
)

// ErrOverrun means that events left the window before a cursor read them.
var ErrOverrun = errors.New("events arrived faster than the harness could read them")

// Cursor is a position among the recorded events. A copy reads on from the same
// place, independently.
type Cursor struct {
	recorder *Recorder
	next     uint64
}

// Cursor returns a cursor that sees the events added from now on.
func (r *Recorder) Cursor() Cursor {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Cursor{recorder: r, next: r.first + uint64(len(r.window))}
}

// Next returns the next event, waiting for one if need be. Events that have
// already arrived are returned even if ctx has ended.
func (c *Cursor) Next(ctx context.Context) (*event.Event, error) {
	for {
		e, arrived, err := c.poll()
		if arrived == nil {
			return e, err
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Find returns the next event that matches.
func (c *Cursor) Find(ctx context.Context, match func(*event.Event) bool) (*event.Event, error) {
	for {
		if e, err := c.Next(ctx); err != nil || match(e) {
			return e, err
		}
	}
}

// Rest returns the events that have arrived, without waiting. After an overrun
// it returns those that are left, with ErrOverrun.
func (c *Cursor) Rest() ([]*event.Event, error) {
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()

	var err error
	if c.next < r.first {
		c.next, err = r.first, ErrOverrun
	}
	events := append([]*event.Event(nil), r.window[c.next-r.first:]...)
	c.next += uint64(len(events))
	return events, err
}

// poll returns an event, an error, or a channel that closes on the next Add.
func (c *Cursor) poll() (*event.Event, <-chan struct{}, error) {
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()

	if c.next < r.first {
		return nil, nil, ErrOverrun
	}
	if i := c.next - r.first; i < uint64(len(r.window)) {
		c.next++
		return r.window[i], nil, nil
	}
	if r.arrived == nil {
		r.arrived = make(chan struct{})
	}
	return nil, r.arrived, nil
}
