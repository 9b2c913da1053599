package board

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// Clock runs actions at their times, one at a time, in the goroutine of Run. In
// a synctest bubble that makes it the engine of a simulation.
type Clock struct {
	settle  func()
	changed chan struct{}

	mu sync.Mutex
	// agenda is sorted, the next action last.
	agenda []action
}

type action struct {
	at    time.Time
	actor uint64
	do    func()
}

// NewClock returns a clock that calls settle before each action, to let what
// the last one set off come to rest.
func NewClock(settle func()) *Clock { return &Clock{settle: settle, changed: make(chan struct{}, 1)} }

// At schedules an action. Those of one instant run in the order of their actors,
// so that it does not matter which goroutine asked first; an actor's own keep their order.
func (c *Clock) At(at time.Time, actor uint64, do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	added := action{at, actor, do}
	i, _ := slices.BinarySearchFunc(c.agenda, added, func(a, b action) int {
		return cmp.Or(b.at.Compare(a.at), cmp.Compare(b.actor, a.actor))
	})
	if c.agenda = slices.Insert(c.agenda, i, added); i == len(c.agenda)-1 {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
}

// Do runs an action now, and waits for it. An action must not call it.
func (c *Clock) Do(actor uint64, do func()) {
	done := make(chan struct{})
	c.At(time.Now(), actor, func() { do(); close(done) })
	<-done
}

// Run carries out the actions until ctx ends.
func (c *Clock) Run(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		c.settle()
		do, wait := c.next()
		if do != nil {
			do()
			continue
		}
		// With no timer left, a simulation in which all is blocked ends, where it would else run for ever.
		if timer.Stop(); wait > 0 {
			timer.Reset(wait)
		}
		select {
		case <-timer.C:
		case <-c.changed:
		case <-ctx.Done():
		}
	}
}

// next takes the action that is due, or says how long to wait for one, which is zero if there is none.
func (c *Clock) next() (do func(), wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.changed:
	default:
	}
	last := len(c.agenda) - 1
	if last < 0 {
		return nil, 0
	}
	if wait = time.Until(c.agenda[last].at); wait > 0 {
		return nil, wait
	}
	do = c.agenda[last].do
	c.agenda = slices.Delete(c.agenda, last, last+1)
	return do, 0
}
