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

// PersistentRig is a rig that stays up from one run to the next. The first run starts it,
// and each has its own recording and referee.
type PersistentRig struct {
	// Dir holds the rig's scratch files.
	Dir string

	site  *setup.Site
	rig   *kernel.Kernel
	relay relay
}

// Up reports whether the rig is running.
func (p *PersistentRig) Up() bool { return p.rig != nil && p.rig.Context().Err() == nil }

// RequestRestart has the boards restarted before the next run.
func (p *PersistentRig) RequestRestart(why string) { p.site.Rig.RequestRestart(why) }

// Stop ends the rig. The next run starts it again.
func (p *PersistentRig) Stop() (err error) {
	if p.rig != nil {
		err = p.rig.Stop()
	}
	p.rig, p.relay.wiring = nil, nil
	return err
}

func (p *PersistentRig) attach(ctx context.Context, chosen setup.Lab, dir string, referee record.Sink) (*setup.Site, *kernel.Kernel, error) {
	if p.Up() {
		p.site.Setup.Recorder.Drain()
	} else {
		_ = p.Stop() // whatever ended it, this run gets a new one
	}
	file, err := record.Create(dir)
	if err != nil {
		return nil, nil, err
	}
	p.relay.connect(file, referee)
	if p.rig == nil {
		p.site = &setup.Site{Dir: p.Dir, Sinks: []record.Sink{&p.relay}}
		if p.rig, err = p.site.Start(ctx, chosen, kernel.Options{}); err != nil {
			return p.site, nil, errors.Join(err, p.relay.Close())
		}
	}
	return p.site, p.rig, nil
}

func (p *PersistentRig) detach() error {
	return errors.Join(p.site.Setup.Recorder.Flush(), p.relay.Close())
}

// relay passes events on to the sinks of the run that has the rig, if one has.
type relay struct {
	mu    sync.Mutex
	sinks []record.Sink
	// wiring is repeated at the start of each recording, as the referee ignores what precedes it.
	wiring *event.Event
	// err is returned by Close only, since the recorder would report it to every later run.
	err error
}

func (r *relay) connect(sinks ...record.Sink) {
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
