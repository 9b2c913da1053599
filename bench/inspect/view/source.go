package view

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"sync"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/mqtt"
	"meshbench/rig/record"
)

// Source is a mesh to show: a Live one or a Playback.
type Source interface {
	// withMesh calls use with the mesh as it was at a time. A live source knows only the present.
	withMesh(at time.Duration, use func(m *mesh, now time.Duration))
	// extent is its length, and the time at which the page opens. Both are zero for a live source.
	extent() (length, opening time.Duration)
}

// Live follows a mesh through its broker.
type Live struct {
	recorder *record.Recorder
	observer *mqtt.Observer

	mu   sync.Mutex
	mesh mesh
}

// Watch subscribes to a mesh. It reconnects whenever the broker has been away.
func Watch(ctx context.Context, brokerURL string, prefix wire.Prefix) (*Live, error) {
	live := &Live{}
	live.recorder = record.New(liveSink{live})
	var err error
	if live.observer, err = mqtt.Connect(ctx, mqtt.Options{URL: brokerURL, Prefix: prefix}, live.recorder); err != nil {
		return nil, errors.Join(err, live.recorder.Close())
	}
	return live, nil
}

// Close disconnects from the broker.
func (l *Live) Close(ctx context.Context) error {
	return errors.Join(l.observer.Close(ctx), l.recorder.Close())
}

func (l *Live) withMesh(_ time.Duration, use func(*mesh, time.Duration)) {
	l.recorder.Drain()
	l.mu.Lock()
	defer l.mu.Unlock()
	use(&l.mesh, l.recorder.Now())
}

func (*Live) extent() (length, opening time.Duration) { return 0, 0 }

// liveSink takes events from the recorder, which batches them and drops none.
type liveSink struct{ live *Live }

func (s liveSink) Write(e *event.Event) error {
	s.live.mu.Lock()
	defer s.live.mu.Unlock()
	s.live.mesh.apply(e)
	return nil
}

func (liveSink) Flush() error { return nil }
func (liveSink) Close() error { return nil }

// Playback shows any moment of a recording. It streams the files, and starts
// over to go back, so a recording of any length takes little memory.
type Playback struct {
	run      fs.FS
	sessions []record.Session
	// opening is the end of the trial that was asked for, or zero.
	opening, end time.Duration

	mu   sync.Mutex
	mesh mesh
	// at is how far mesh has come, and ahead is the first event after that.
	at    time.Duration
	ahead *event.Event
	next  func() (*event.Event, error, bool)
	stop  func()
}

// Play opens some sessions of a run's recording, at the end of a trial or else at their own.
func Play(ctx context.Context, run fs.FS, sessions []record.Session, trial string) (*Playback, error) {
	if len(sessions) == 0 {
		return nil, errors.New("it holds no recording")
	}
	p := &Playback{run: run, sessions: sessions, stop: func() {}}
	for e, err := range events(run, sessions) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		p.end = max(p.end, e.At, time.Millisecond)
		p.mesh.apply(e)
		if e.Mark != nil && e.Mark.Kind == event.TrialEnded && e.Mark.ID == trial {
			p.opening = e.At
		}
	}
	if p.mesh.messages == 0 {
		return nil, errors.New("its recording holds no MQTT message: the run had no broker, or never got to use it")
	}
	p.at = p.end
	return p, nil
}

// Close releases the recording's files.
func (p *Playback) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop()
}

func (p *Playback) rewind() {
	p.stop()
	p.mesh = mesh{}
	p.next, p.stop = iter.Pull2(events(p.run, p.sessions))
	p.advance()
}

// advance takes an error for the end, since Play has found the recording sound.
func (p *Playback) advance() { p.ahead, _, _ = p.next() }

func (p *Playback) withMesh(at time.Duration, use func(*mesh, time.Duration)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at = min(at, p.end); at < p.at {
		p.rewind()
	}
	for p.at = at; p.ahead != nil && p.ahead.At <= at; p.advance() {
		p.mesh.apply(p.ahead)
	}
	use(&p.mesh, at)
}

func (p *Playback) extent() (length, opening time.Duration) { return p.end, cmp.Or(p.opening, p.end) }

// events yields sessions of a recording on one clock. That of a run that was killed just ends early.
func events(run fs.FS, sessions []record.Session) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		var last time.Duration
		for _, session := range sessions {
			offset := last
			for e, err := range record.Read(run, session) {
				if err == nil {
					e.At += offset
					last = max(last, e.At)
				}
				if !errors.Is(err, record.ErrCutShort) && !yield(e, err) {
					return
				}
			}
		}
	}
}
