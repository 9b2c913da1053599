package runner

import (
	"context"
	"errors"
	"sync"

	"meshbench/bench/kernel"
	"meshbench/bench/setup"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

// Kept is a rig that stays up from one run to the next. The first run starts it,
// and each has its own recording and referee.
type Kept struct {
	// Dir takes what the rig needs while it is up.
	Dir string

	site  *setup.Site
	rig   *kernel.Kernel
	relay relay
}

// Up reports whether the rig is running.
func (k *Kept) Up() bool { return k.rig != nil && k.rig.Context().Err() == nil }

// Spoil has the boards restarted before the next run.
func (k *Kept) Spoil(why string) { k.site.Rig.Spoil(why) }

// Stop ends the rig. The next run starts it again.
func (k *Kept) Stop() (err error) {
	if k.rig != nil {
		err = k.rig.Stop()
	}
	k.rig, k.relay.wiring = nil, nil
	return err
}

func (k *Kept) lend(ctx context.Context, chosen setup.Lab, dir string, referee record.Sink) (*setup.Site, *kernel.Kernel, error) {
	if k.Up() {
		k.site.Setup.Recorder.Drain()
	} else {
		_ = k.Stop() // whatever ended it, this run gets a new one
	}
	sinks, err := setup.FileSinks(dir, chosen)
	if err != nil {
		return nil, nil, err
	}
	k.relay.connect(append(sinks, referee))
	if k.rig == nil {
		k.site = &setup.Site{Dir: k.Dir, Sinks: []record.Sink{&k.relay}}
		if k.rig, err = k.site.Start(ctx, chosen, kernel.Options{}); err != nil {
			return k.site, nil, errors.Join(err, k.relay.Close())
		}
	}
	return k.site, k.rig, nil
}

func (k *Kept) takeBack() error {
	return errors.Join(k.site.Setup.Recorder.Flush(), k.relay.Close())
}

// relay passes events on to the sinks of the run that has the rig, if one has.
type relay struct {
	mu    sync.Mutex
	sinks []record.Sink
	// wiring opens each recording, as the referee reads nothing before it.
	wiring *event.Event
	// err is kept from the recorder, which would hold it against every later run.
	err error
}

func (r *relay) connect(sinks []record.Sink) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sinks, r.err = sinks, nil
	if r.wiring != nil {
		r.each(func(s record.Sink) error { return s.Write(r.wiring) })
	}
}

// Write implements record.Sink.
func (r *relay) Write(e *event.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Mark != nil && e.Mark.Kind == event.Attached {
		r.wiring = e
	}
	r.each(func(s record.Sink) error { return s.Write(e) })
	return nil
}

// Flush implements record.Sink.
func (r *relay) Flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.each(record.Sink.Flush)
	return nil
}

// Close implements record.Sink. It ends the present run's sinks.
func (r *relay) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.each(record.Sink.Close)
	r.sinks = nil
	return r.err
}

func (r *relay) each(do func(record.Sink) error) {
	for _, sink := range r.sinks {
		if err := do(sink); r.err == nil {
			r.err = err
		}
	}
}
