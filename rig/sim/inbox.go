package sim

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// inbox is the reading half of a stream. It has room for all that arrives.
type inbox struct {
	mu      sync.Mutex
	changed sync.Cond
	buffer  bytes.Buffer
	// ended is set once the other side has hung up, and closed once this one has.
	ended, closed bool
	deadline      time.Time
}

func newInbox() *inbox {
	in := new(inbox)
	in.changed.L = &in.mu
	return in
}

func (in *inbox) update(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change()
	in.changed.Broadcast()
}

func (in *inbox) put(data []byte) { in.update(func() { in.buffer.Write(data) }) }

func (in *inbox) end() { in.update(func() { in.ended = true }) }

func (in *inbox) Close() error {
	in.update(func() { in.closed = true })
	return nil
}

func (in *inbox) SetReadDeadline(deadline time.Time) error {
	in.update(func() { in.deadline = deadline })
	return nil
}

func (in *inbox) Read(into []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for {
		switch {
		case in.closed:
			return 0, net.ErrClosed
		case !in.deadline.IsZero() && time.Until(in.deadline) <= 0:
			return 0, os.ErrDeadlineExceeded
		case in.buffer.Len() > 0:
			return in.buffer.Read(into)
		case in.ended:
			return 0, io.EOF
		}
		in.wait()
	}
}

func (in *inbox) wait() {
	if !in.deadline.IsZero() {
		defer time.AfterFunc(time.Until(in.deadline), func() { in.update(func() {}) }).Stop()
	}
	in.changed.Wait()
}
