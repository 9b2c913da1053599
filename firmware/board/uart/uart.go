// Package uart is the wire under the console. Like a real UART it outlives a
// boot, and goes on sending when nobody listens.
package uart

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"

	"meshbench/firmware/board"
)

const (
	// backlog is the output that is kept for a slow reader.
	backlog = 256 << 10
	// abandoned is how long a reader may take nothing before its backlog can be dropped.
	abandoned = time.Second
	// Burst is how many bytes cross a paced wire together.
	Burst = 32
	block = 4096
)

// UART is a serial line. It is safe for concurrent use.
type UART struct {
	timing board.Timing
	input  chan byte

	// writing keeps each Write in one piece.
	writing sync.Mutex
	tx      pacer
	// scratch holds the text being written, unless that is unusually long.
	scratch [block]byte

	mu      sync.Mutex
	pending bytes.Buffer
	// sendingSince is when the reader was offered the block that it has yet to take.
	sendingSince time.Time
	filled       chan struct{}
	drained      chan struct{}
	closed       chan struct{}
}

// Open starts a UART whose other end is in and out.
func Open(in io.Reader, out io.Writer, timing board.Timing) *UART {
	u := &UART{
		timing: timing, input: make(chan byte, block), tx: pacer{byteTime: timing.ByteTime},
		filled: make(chan struct{}, 1), drained: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	if timing.ReceiveBuffer > 0 {
		u.input = make(chan byte, timing.ReceiveBuffer)
	}
	u.pending.Grow(2 * backlog) // now, so that it never shows as a leak
	go u.receive(in)
	go u.send(out)
	return u
}

// Input delivers the bytes received. It is closed when the other end is.
func (u *UART) Input() <-chan byte { return u.input }

// Write sends text, with each LF as CRLF. It never fails.
func (u *UART) Write(text []byte) (int, error) {
	u.writing.Lock()
	defer u.writing.Unlock()
	u.enqueue(AppendWithCRLF(u.scratch[:0], text))
	return len(text), nil
}

// Send sends bytes as they are.
func (u *UART) Send(data []byte) {
	u.writing.Lock()
	defer u.writing.Unlock()
	u.enqueue(data)
}

func (u *UART) enqueue(data []byte) {
	for chunk := range slices.Chunk(data, u.tx.chunk()) {
		u.tx.carry(len(chunk))
		u.await(func() bool { return u.pending.Len() < backlog })
		u.mu.Lock()
		if u.pending.Len() >= backlog {
			u.pending.Reset()
		}
		u.pending.Write(chunk)
		u.mu.Unlock()
		signal(u.filled)
	}
}

// AppendWithCRLF appends text as a console sends it.
func AppendWithCRLF(out, text []byte) []byte {
	for line := range bytes.Lines(text) {
		if out = append(out, line...); out[len(out)-1] == '\n' {
			out = append(out[:len(out)-1], "\r\n"...)
		}
	}
	return out
}

// Close ends the output, once the reader has taken it all or has stopped reading.
func (u *UART) Close() {
	defer close(u.closed)
	u.writing.Lock()
	defer u.writing.Unlock()
	u.await(func() bool { return u.pending.Len() == 0 && u.sendingSince.IsZero() })
}

// await waits for a state of the backlog, for as long as the reader makes progress.
func (u *UART) await(reached func() bool) {
	for {
		u.mu.Lock()
		done, patience := reached(), abandoned
		if !u.sendingSince.IsZero() {
			patience -= time.Since(u.sendingSince)
		}
		u.mu.Unlock()
		if done || patience <= 0 {
			return
		}
		select {
		case <-u.drained:
		case <-time.After(patience):
		}
	}
}

func (u *UART) send(out io.Writer) {
	buffer := make([]byte, block)
	for {
		u.mu.Lock()
		n, _ := u.pending.Read(buffer)
		u.sendingSince = time.Time{}
		if n > 0 {
			u.sendingSince = time.Now()
		}
		u.mu.Unlock()
		signal(u.drained)
		if n > 0 {
			_, _ = out.Write(buffer[:n]) // a closed line also ends the input, which reports it
			continue
		}
		select {
		case <-u.filled:
		case <-u.closed:
			return
		}
	}
}

func (u *UART) receive(in io.Reader) {
	defer close(u.input)
	rx := pacer{byteTime: u.timing.ByteTime}
	buffer := make([]byte, rx.chunk())
	for {
		n, err := in.Read(buffer)
		rx.carry(n)
		for _, b := range buffer[:n] {
			if overrun := u.timing.ReceiveBuffer > 0 && len(u.input) == cap(u.input); !overrun {
				u.input <- b
			}
		}
		if err != nil {
			return
		}
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// pacer spends the time that bytes take on the wire.
type pacer struct {
	byteTime  time.Duration
	busyUntil time.Time
}

func (p *pacer) chunk() int {
	if p.byteTime > 0 {
		return Burst
	}
	return block
}

func (p *pacer) carry(bytes int) {
	if p.byteTime == 0 {
		return
	}
	// Sleeps overshoot. Counting from the last deadline keeps that from adding up.
	if time.Since(p.busyUntil) > Burst*p.byteTime {
		p.busyUntil = time.Now()
	}
	p.busyUntil = p.busyUntil.Add(time.Duration(bytes) * p.byteTime)
	time.Sleep(time.Until(p.busyUntil))
}
