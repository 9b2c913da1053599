package kernel

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// Bus carries events to subscribers without ever delaying the publisher. Each has its own
// bounded queue and goroutine, so a slow or panicking one loses only its own events, and the
// losses are counted. The zero value is ready to use.
type Bus[E any] struct {
	mu            sync.Mutex
	subscriptions []*Subscription[E]
}

// Subscription is one subscriber's queue.
type Subscription[E any] struct {
	name    string
	bus     *Bus[E]
	queue   chan E
	abandon context.CancelFunc
	drained chan struct{}
	dropped atomic.Int64
	panic   atomic.Pointer[error] // the first one
}

// Subscribe calls handle for each later event, one at a time, with up to
// capacity events waiting. The handler's context ends if closing times out.
func (b *Bus[E]) Subscribe(name string, capacity int, handle func(context.Context, E)) *Subscription[E] {
	ctx, abandon := context.WithCancel(context.Background())
	s := &Subscription[E]{name: name, bus: b, queue: make(chan E, capacity), abandon: abandon, drained: make(chan struct{})}
	go func() {
		defer close(s.drained)
		for event := range s.queue {
			s.deliver(ctx, handle, event)
		}
	}()

	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscriptions = append(b.subscriptions, s)
	return s
}

// Publish queues the event for every subscriber that has room. It never blocks.
func (b *Bus[E]) Publish(event E) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.subscriptions {
		select {
		case s.queue <- event:
		default:
			s.dropped.Add(1)
		}
	}
}

// Close takes no more events, and waits until the queued ones are handled or
// ctx ends. It returns an error unless every event was handled.
func (s *Subscription[E]) Close(ctx context.Context) error {
	s.detach()
	defer s.abandon()
	select {
	case <-s.drained:
	case <-ctx.Done():
		return fmt.Errorf("%s: still busy, with %d events waiting: %w", s.name, len(s.queue), context.Cause(ctx))
	}
	if err := s.panic.Load(); err != nil {
		return *err
	}
	if n := s.dropped.Load(); n > 0 {
		return fmt.Errorf("%s: too slow, missed %d events", s.name, n)
	}
	return nil
}

func (s *Subscription[E]) detach() {
	b := s.bus
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.subscriptions, s); i >= 0 {
		b.subscriptions = slices.Delete(b.subscriptions, i, i+1)
		close(s.queue)
	}
}

func (s *Subscription[E]) deliver(ctx context.Context, handle func(context.Context, E), event E) {
	if ctx.Err() != nil {
		return
	}
	defer func() {
		if value := recover(); value != nil {
			s.panic.CompareAndSwap(nil, new(fmt.Errorf("%s: panic: %v", s.name, value)))
		}
	}()
	handle(ctx, event)
}
