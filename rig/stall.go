package rig

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"meshbench/rig/event"
	"meshbench/rig/record"
)

const (
	stallTick = 500 * time.Millisecond
	// LeastStall is how late the harness must be woken for its host to have stalled.
	LeastStall = time.Second
)

// stallWatch notices a host that was paused, asleep or waiting for its disk. Timers
// then run out although the firmware has not had the time.
type stallWatch struct {
	recorder *record.Recorder

	mu       sync.Mutex
	lookedAt time.Time
	// The latest stall lasted length, and ended at endedAt on the run's clock.
	length, endedAt time.Duration
}

func (w *stallWatch) run(ctx context.Context, diskProbe string) {
	for Sleep(ctx, stallTick) == nil {
		if diskProbe != "" {
			_ = os.WriteFile(diskProbe, []byte{0}, 0o600) // only the time that it takes matters
		}
		w.look()
	}
}

// look returns the latest stall, which may be one that has only just ended.
func (w *stallWatch) look() (length, endedAt time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	// The monotonic clock stands still while the host sleeps, and the wall clock does not.
	late := max(now.Sub(w.lookedAt), now.Round(0).Sub(w.lookedAt)) - stallTick
	if w.lookedAt = now; late >= LeastStall {
		w.length = late.Round(100 * time.Millisecond)
		w.endedAt = w.recorder.Note(event.Event{Origin: event.Harness, Incident: &event.Incident{Kind: event.Stalled, Detail: w.length.String()}})
	}
	return w.length, w.endedAt
}

// Stalled returns an error if the host has stalled since a moment on the run's clock.
func (r *Rig) Stalled(since time.Duration) error {
	if length, endedAt := r.stalls.look(); length > 0 && endedAt >= since {
		return fmt.Errorf("the host stalled or slept for at least %s", length)
	}
	return nil
}
