// Package sim runs a rig in simulated time. The harness and its servers work in
// a synctest bubble, on in-memory connections, and the firmware's chips compute
// while its clock stands still. Nothing of the host changes what happens.
package sim

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"meshbench/firmware/board"
)

// Epoch is the date on which every simulation begins.
var Epoch = time.Date(2026, time.March, 2, 2, 0, 0, 0, time.UTC)

// stuckChecks is how often a simulation may be found where it was a check before.
// Counting checks, and not time, forgives a host that was suspended.
const stuckChecks = 8

// checkEvery is a variable for the sake of tests.
var checkEvery = time.Second

// ErrStuck means that simulated time has stopped.
var ErrStuck = errors.New("the simulation is stuck")

// World is one simulation's clock and network.
type World struct {
	Clock *board.Clock
	seed  uint64

	bridge

	mu        sync.Mutex
	listeners map[string]*listener
	// dials counts the calls that each actor has made to each address.
	dials map[route]uint64
}

// Run calls play in a world of its own, and returns how much time passed there.
// The context that play is given ends soon after ctx does. Play must leave no
// goroutine behind, and use no channel or timer that was made outside.
func Run(ctx context.Context, seed uint64, play func(context.Context, *World)) (time.Duration, error) {
	type ending struct {
		passed time.Duration
		err    error
	}
	var actions atomic.Int64
	w := &World{seed: seed, bridge: newBridge(), listeners: map[string]*listener{}, dials: map[route]uint64{}}
	defer close(w.abandoned)
	ended := make(chan ending, 1)
	go func() {
		var end ending
		defer func() {
			if value := recover(); value != nil {
				end.err = fmt.Errorf("%w: %v", ErrStuck, value)
			}
			ended <- end
		}()
		// This is the only way into a bubble, and it needs no running test.
		synctest.Test(new(testing.T), func(*testing.T) { end.passed = w.run(ctx, &actions, play) })
	}()

	checks := time.NewTicker(checkEvery)
	defer checks.Stop()
	for last, unchanged := int64(-1), 0; unchanged < stuckChecks; {
		select {
		case end := <-ended:
			return end.passed, end.err
		case work := <-w.out:
			go work()
		case <-checks.C:
			unchanged++
			if now := actions.Load(); now != last {
				last, unchanged = now, 0
			}
		}
	}
	return 0, fmt.Errorf("%w: its clock has stood still for %s", ErrStuck, stuckChecks*checkEvery)
}

func (w *World) run(outside context.Context, actions *atomic.Int64, play func(context.Context, *World)) time.Duration {
	time.Sleep(time.Until(Epoch))
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	w.Clock = board.NewClock(func() {
		actions.Add(1)
		// Waiting for a context from outside would hold the clock, so it is polled.
		if outside.Err() != nil {
			interrupt(context.Cause(outside))
		}
		synctest.Wait()
	})
	ticking, stop := context.WithCancel(context.Background())
	defer stop()
	go w.Clock.Run(ticking)
	// In a goroutine of its own, so that a test may fail, and so exit it, in the middle.
	var player sync.WaitGroup
	player.Go(func() { play(ctx, w) })
	player.Wait()
	return time.Since(Epoch)
}

// seededRandom is a random number that depends on the seed and its parts, and not on who asks first.
func (w *World) seededRandom(parts ...uint64) uint64 {
	mixed := w.seed
	for _, part := range parts {
		// SplitMix64's step.
		mixed = (mixed ^ part) + 0x9e3779b97f4a7c15
		mixed = (mixed ^ mixed>>30) * 0xbf58476d1ce4e5b9
		mixed = (mixed ^ mixed>>27) * 0x94d049bb133111eb
		mixed ^= mixed >> 31
	}
	return mixed
}
