package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"meshbench/firmware/wire"
)

// swingBeginsWithin is the longest from a board being ready to the start of its
// swing, which is set for 1.5 s after the console comes up.
const swingBeginsWithin = 2 * time.Second

// swing is how far a board is with the servo swing that some firmware makes after each boot.
type swing int

const (
	swingUntold swing = iota
	swingDeclined
	swingBegun
	swingEnded
)

func (m *monitor) followSwing(text string) {
	switch {
	case m.swing == swingDeclined, m.swing == swingEnded:
	case m.patterns.SwingEnded.MatchString(text):
		m.swing = swingEnded
	case m.patterns.SwingBegan.MatchString(text):
		m.swing = swingBegun
	case !m.Ready && m.patterns.NoSwing.MatchString(text):
		m.swing = swingDeclined
	}
}

// awaitSwings waits until boards that have just booted have stopped moving
// their servos, so that no scenario is blamed for it.
func (r *Rig) awaitSwings(ctx context.Context, boards ...*Board) error {
	for _, b := range boards {
		if err := r.awaitSwing(ctx, b); err != nil {
			return fmt.Errorf("%s: its boot-time servo swing did not end: %w", b, err)
		}
	}
	return nil
}

func (r *Rig) awaitSwing(ctx context.Context, b *Board) error {
	cursor := r.Recorder.Cursor()
	if r.maySwing(b) {
		soon, cancel := withPatience(ctx, swingBeginsWithin)
		defer cancel()
		if err := b.await(soon, &cursor, func(v Vitals) bool { return v.swing != swingUntold }); err != nil && !errors.Is(err, ErrSilence) {
			return err
		}
	}
	v := b.Vitals()
	if b.swings == nil {
		b.swings = map[string]bool{}
	}
	if b.swings[v.ELFHash] = b.swings[v.ELFHash] || v.swing >= swingBegun; v.swing < swingBegun {
		return nil
	}
	ctx, cancel := r.Patiently(ctx, 0)
	defer cancel()
	// A board that crashes meanwhile is dealt with as at any other time.
	err := b.await(ctx, &cursor, func(v Vitals) bool { return v.swing == swingEnded || !v.Running() })
	if err != nil || b.Probe == nil {
		return err
	}
	return b.Probe.Flush(ctx)
}

// maySwing reports whether to wait for a swing, which nothing announces. In
// firmware that has one, each board without it says so as it boots. Where no
// such line could have been seen, the first boot of a build shows what it does.
func (r *Rig) maySwing(b *Board) bool {
	if role := b.Identity().Role; role != wire.Control && role != wire.Edge {
		return false
	}
	if swings, known := b.swings[b.Vitals().ELFHash]; known {
		return swings
	}
	return len(r.boards) == 1 || slices.ContainsFunc(r.boards, func(other *Board) bool {
		other.mu.Lock()
		defer other.mu.Unlock()
		return other.monitor.swing == swingDeclined || other.monitor.joinedLate
	})
}
