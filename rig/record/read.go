package record

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"

	"github.com/klauspost/compress/zstd"

	"meshbench/rig/event"
)

// ErrCutShort ends a session whose run is still going, or was killed.
var ErrCutShort = errors.New("the recording stops abruptly")

// Session names a part of a recording that has a clock of its own: a start of the rig, or a simulated world.
type Session struct {
	File  string
	Index int
}

// Sequence is a session's events. An error is the last thing yielded; it wraps
// ErrCutShort if the file only ends too soon, so that the events before it are sound.
type Sequence = iter.Seq2[*event.Event, error]

// Sessions yields the sessions of a run's recording, with their events. Those can be read
// once, until the next session is asked for. Passing over a session costs little.
func Sessions(run fs.FS) iter.Seq2[Session, Sequence] {
	return sessionsIn(new(prefilter), run, Files(run)...)
}

// List names the sessions of a run's recording.
func List(run fs.FS) (sessions []Session) {
	for session := range Sessions(run) {
		sessions = append(sessions, session)
	}
	return sessions
}

// Read yields the events of one session.
func Read(run fs.FS, wanted Session) Sequence {
	return func(yield func(*event.Event, error) bool) {
		for session, events := range sessionsIn(new(prefilter), run, wanted.File) {
			if session == wanted {
				events(yield)
				return
			}
		}
	}
}

// Events yields the events of each session in turn. It goes on after an error.
func Events(run fs.FS) Sequence { return filteredEvents(new(prefilter), run) }

// CutShort reports whether any session of a recording stops abruptly.
func CutShort(run fs.FS) bool {
	for _, err := range Events(run) {
		if errors.Is(err, ErrCutShort) {
			return true
		}
	}
	return false
}

// filteredEvents yields nil in place of each event that the prefilter drops.
func filteredEvents(filter *prefilter, run fs.FS) Sequence {
	return func(yield func(*event.Event, error) bool) {
		for _, events := range sessionsIn(filter, run, Files(run)...) {
			for e, err := range events {
				if !yield(e, err) {
					return
				}
			}
		}
	}
}

func sessionsIn(filter *prefilter, run fs.FS, names ...string) iter.Seq2[Session, Sequence] {
	return func(yield func(Session, Sequence) bool) {
		for _, name := range names {
			if !(&reader{name: name, filter: filter}).sessions(run, yield) {
				return
			}
		}
	}
}

// reader reads one file.
type reader struct {
	name   string
	filter *prefilter
	in     *bufio.Reader
	batch  bytes.Buffer
	// inSession is set until a session's end has been read. After err, nothing more can be.
	inSession bool
	err       error
}

func (r *reader) sessions(run fs.FS, yield func(Session, Sequence) bool) (more bool) {
	file, err := run.Open(r.name)
	if err != nil {
		return yield(Session{File: r.name}, r.failing(err))
	}
	defer file.Close()
	stream, err := zstd.NewReader(file, zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return yield(Session{File: r.name}, r.failing(err))
	}
	defer stream.Close()

	r.in = bufio.NewReaderSize(stream, 64<<10)
	if opening, _ := r.in.Peek(len(header)); string(opening) != header {
		return yield(Session{File: r.name}, r.format1)
	}
	_, _ = r.in.Discard(len(header)) // it is in the buffer
	for index := 0; r.err == nil; index++ {
		if _, r.err = r.in.Peek(1); errors.Is(r.err, io.EOF) {
			break
		}
		if r.inSession = true; !yield(Session{r.name, index}, r.events) {
			return false
		}
		for r.nextBatch() {
		}
	}
	return true
}

// named tells a file that merely ends too soon from one that is damaged.
func (r *reader) named(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = ErrCutShort
	}
	return fmt.Errorf("%s: %w", r.name, err)
}

func (r *reader) failing(err error) Sequence {
	return func(yield func(*event.Event, error) bool) { yield(nil, r.named(err)) }
}

// nextBatch reports whether the session had another.
func (r *reader) nextBatch() bool {
	if !r.inSession || r.err != nil {
		return false
	}
	size, err := binary.ReadUvarint(r.in)
	switch r.batch.Reset(); {
	case err != nil:
		r.err = err
	case size == sessionEnd:
		r.inSession = false
	case size > mostBatchBytes:
		r.err = errDamaged
	default:
		_, r.err = io.CopyN(&r.batch, r.in, int64(size))
	}
	return r.inSession && r.err == nil
}

func (r *reader) events(yield func(*event.Event, error) bool) {
	for r.nextBatch() {
		var events []*event.Event
		if r.filter.mayHold(r.batch.Bytes()) {
			events, r.err = readBatch(r.batch.Bytes())
		} else {
			events = make([]*event.Event, eventsIn(r.batch.Bytes()))
		}
		for _, e := range events {
			if !yield(e, nil) {
				return
			}
		}
	}
	if r.err != nil {
		yield(nil, r.named(r.err))
	}
}
