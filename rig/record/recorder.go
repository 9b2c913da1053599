// Package record keeps everything that a run sends and sees, on one clock.
//
// Waits read recent events through cursors over a bounded window. Sinks get
// every event, with secrets masked, in batches that are kept out of the way of
// measurements.
package record

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"sync"
	"time"

	"meshbench/rig/event"
)

const (
	// windowBytes bounds the events that cursors can still read.
	windowBytes = 24 << 20
	// A backlog of drainBytes wakes the background writer. One of stallBytes
	// makes the producer do the writing, since nothing may be dropped.
	drainBytes = 1 << 20
	stallBytes = 16 << 20
	// flushEvery bounds what a killed run loses from its files.
	flushEvery = time.Second
)

// Sink receives every event, in order, from one goroutine at a time.
type Sink interface {
	Write(*event.Event) error
	// Flush hands what was written to the operating system.
	Flush() error
	Close() error
}

// Recorder stamps, holds and stores a run's events. It is safe for concurrent use.
type Recorder struct {
	Secrets
	// Salt makes the tokens. It is random, unless a simulation sets it before first use.
	Salt   string
	origin time.Time

	mu           sync.Mutex
	window       []*event.Event
	first        uint64 // the position of window[0]
	size         int
	backlog      []*event.Event
	backlogBytes int
	arrived      chan struct{} // made by a waiting cursor, closed by Add
	alarms       []*func(*event.Event)

	sinkMu  sync.Mutex
	sinks   []Sink
	sinkErr error

	wake, stop chan struct{}
	writer     sync.WaitGroup
}

// New starts the clock. The recorder closes its sinks when it is closed.
func New(sinks ...Sink) *Recorder {
	r := &Recorder{Salt: rand.Text(), origin: time.Now(), sinks: sinks, wake: make(chan struct{}, 1), stop: make(chan struct{})}
	r.writer.Go(r.writeInBackground)
	return r
}

// Now reads the run's monotonic clock.
func (r *Recorder) Now() time.Duration { return time.Since(r.origin) }

// Token returns 26 characters that no other moment, purpose or salt gives.
func (r *Recorder) Token(purpose string) string {
	sum := sha256.Sum256(fmt.Appendln(nil, r.Salt, purpose, int64(r.Now())))
	return base32.StdEncoding.EncodeToString(sum[:])[:26]
}

// Note stamps an event with the present time and adds it.
func (r *Recorder) Note(e event.Event) time.Duration {
	e.At = r.Now()
	r.Add(&e)
	return e.At
}

// Add appends events that were stamped when they arrived.
func (r *Recorder) Add(events ...*event.Event) {
	r.mu.Lock()
	for _, e := range events {
		r.size += sizeOf(e)
		r.backlogBytes += sizeOf(e)
		if e.Incident != nil {
			for _, alarm := range r.alarms {
				(*alarm)(e)
			}
		}
	}
	r.window = append(r.window, events...)
	r.backlog = append(r.backlog, events...)
	for r.size > windowBytes {
		r.size -= sizeOf(r.window[0])
		r.window[0] = nil
		r.window = r.window[1:]
		r.first++
	}
	if r.arrived != nil {
		close(r.arrived)
		r.arrived = nil
	}
	backlog := r.backlogBytes
	r.mu.Unlock()

	switch {
	case backlog > stallBytes:
		r.Drain()
	case backlog > drainBytes:
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}

// OnIncident calls alarm for each incident until stop is called. Unlike a cursor
// it costs nothing while all is well. The alarm must not use the recorder.
func (r *Recorder) OnIncident(alarm func(*event.Event)) (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.alarms = append(r.alarms, &alarm)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.alarms = slices.DeleteFunc(r.alarms, func(other *func(*event.Event)) bool { return other == &alarm })
	}
}

// Drain passes the backlog to the sinks now. Called between trials, it keeps
// compression from competing with what is being timed.
func (r *Recorder) Drain() {
	r.sinkMu.Lock()
	defer r.sinkMu.Unlock()

	r.mu.Lock()
	backlog := r.backlog
	r.backlog, r.backlogBytes = nil, 0
	r.mu.Unlock()

	for _, e := range backlog {
		masked := r.MaskEvent(e)
		r.eachSink(func(s Sink) error { return s.Write(masked) })
	}
}

// Flush drains the backlog into the files, and returns the first error that
// any sink has had, such as a full disk.
func (r *Recorder) Flush() error {
	r.Drain()
	r.sinkMu.Lock()
	defer r.sinkMu.Unlock()
	r.eachSink(Sink.Flush)
	return r.sinkErr
}

// Err returns the first error that any sink has had.
func (r *Recorder) Err() error {
	r.sinkMu.Lock()
	defer r.sinkMu.Unlock()
	return r.sinkErr
}

// Close stores what is left and closes the sinks. It returns the first error only,
// as a full disk gives one for every file.
func (r *Recorder) Close() error {
	close(r.stop)
	r.writer.Wait()
	err := r.Flush()

	r.sinkMu.Lock()
	defer r.sinkMu.Unlock()
	for _, sink := range slices.Backward(r.sinks) {
		err = cmp.Or(err, sink.Close())
	}
	r.sinks = nil
	return err
}

func (r *Recorder) eachSink(do func(Sink) error) {
	for _, sink := range r.sinks {
		if err := do(sink); err != nil && r.sinkErr == nil {
			r.sinkErr = err
		}
	}
}

func (r *Recorder) writeInBackground() {
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	for {
		select {
		case <-r.stop:
			return
		case <-r.wake:
			r.Drain()
		case <-ticker.C:
			_ = r.Flush() // kept for Err
		}
	}
}

// eventBytes is about the memory that an event holds beside its text.
const eventBytes = 192

// sizeOf estimates the memory that an event holds.
func sizeOf(e *event.Event) int {
	if text := textOf(e); text != nil {
		return eventBytes + len(*text)
	}
	return eventBytes
}
