package record

import (
	"cmp"
	"errors"
	"sync"

	"meshbench/rig/event"
)

// mostHeld is about a simulated day of an idle mesh.
const mostHeld = 4 << 20

// World is the Sink of a simulated world. It holds the session in memory, so that the run can
// append all its worlds to one file, where what they have in common takes no room. A world that
// outgrows that goes on in a file of its own.
type World struct {
	// RunDir and Number name that file. Without a RunDir such a world is an error, and is not recorded.
	RunDir string
	Number int

	mu      sync.Mutex
	pending batcher
	held    []byte
	file    *File
	ended   bool
}

// Write implements Sink.
func (w *World) Write(e *event.Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended || !w.pending.add(e) {
		return nil
	}
	if w.held = w.pending.appendTo(w.held); w.file == nil && len(w.held) < mostHeld {
		return nil
	}
	return w.spill()
}

func (w *World) spill() (err error) {
	held := w.held
	if w.held = nil; w.RunDir == "" {
		w.ended = true
		return errors.New("the recording has no folder to go on in")
	}
	if w.file == nil {
		if w.file, err = createNumbered(w.RunDir, w.Number); err != nil {
			w.ended = true
			return err
		}
	}
	return w.file.Append(held)
}

// Flush implements Sink. It does nothing, as a batch for each simulated second would bloat the recording.
func (*World) Flush() error { return nil }

// Close implements Sink.
func (w *World) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return nil
	}
	w.ended, w.held = true, append(w.pending.appendTo(w.held), sessionEnd)
	if w.file == nil {
		return nil
	}
	return cmp.Or(w.spill(), w.file.Close())
}

// Take returns the session for [File.Append], or nil if it is in a file of its own.
// A world that is stuck, and so was never closed, leaves such a file, cut short.
func (w *World) Take() ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return w.held, nil
	}
	w.ended, w.held = true, w.pending.appendTo(w.held)
	if err := w.spill(); err != nil {
		return nil, err
	}
	return nil, w.file.Close()
}
