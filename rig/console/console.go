// Package console drives an ESPAgent serial console: it records everything that
// the board prints, and runs one command at a time.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

const (
	readBuffer  = 64 << 10
	redialEvery = 50 * time.Millisecond
	// cursorReport answers a board in smart mode, which blocks until it has one.
	cursorReport = "\x1b[1;80R"
)

// ErrLinkLost means that the port went away, which is never the firmware's fault.
var ErrLinkLost = errors.New("the console link was lost")

// ErrShared is why a link is lost for good when bytes go elsewhere.
var ErrShared = errors.New("another program is reading the port, and takes part of its output; close that program")

// Dialer opens a console's port. It is called again whenever the port vanishes.
type Dialer func(context.Context) (io.ReadWriteCloser, error)

// Options describe one console.
type Options struct {
	Dial Dialer
	// Name labels the console's events until Identify gives its role, and again
	// after the link is lost, since another board may come back in its place.
	Name wire.Role
	// Watcher is optional.
	Watcher Watcher
}

// Watcher follows a board through its console. Its methods return the incidents
// that are to be recorded next, and must not call the Console.
type Watcher interface {
	// See is given each line and link incident before it is recorded. InReply is
	// set for a line that may be part of a reply, and so may only quote the board.
	See(e *event.Event, inReply bool) []*event.Event
	// Probed tells that the board has tested for a terminal, as it does once in each boot.
	Probed(at time.Duration) []*event.Event
}

// Console is an open console.
type Console struct {
	options  Options
	recorder *record.Recorder
	stop     context.CancelFunc
	workers  sync.WaitGroup
	// turn is held while a command is in flight: the board reads nothing while
	// one runs, and its small receive buffer overflows silently.
	turn chan struct{}

	mu       sync.Mutex
	port     io.ReadWriteCloser // nil while the link is down
	lost     error              // why it was last down
	role     wire.Role
	reader   *reader
	exchange *exchange
	// echoes is how often the last handshake came back: twice, if a bridge echoes too.
	echoes int
	// atPrompt is set while the board is known to be waiting at its prompt.
	atPrompt bool
}

// Open opens the port and starts recording it.
func Open(ctx context.Context, options Options, recorder *record.Recorder) (*Console, error) {
	port, err := options.Dial(ctx)
	if err != nil {
		return nil, err
	}
	c := &Console{options: options, recorder: recorder, port: port, role: options.Name, turn: make(chan struct{}, 1)}
	c.reader = newReader(c, port)
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.workers.Go(func() { c.readUntilClosed(ctx, port) })
	return c, nil
}

// Identify labels the console's events with the role of the board behind it.
func (c *Console) Identify(role wire.Role) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.role = role
}

// Role is the label on the console's events.
func (c *Console) Role() wire.Role {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.role
}

// Port returns the open port, for its control lines, or nil while it is gone.
func (c *Console) Port() io.ReadWriteCloser {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.port
}

// Shared returns ErrShared if that is why the port has gone, and otherwise nil.
func (c *Console) Shared() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(c.lost, ErrShared) {
		return ErrShared
	}
	return nil
}

// Unfinished is what the board has printed since its last newline.
func (c *Console) Unfinished() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.recorder.Mask(maskSetting(c.reader.parser.unfinished()))
}

// Close releases the port.
func (c *Console) Close() {
	c.stop()
	c.workers.Wait()
}

func (c *Console) readUntilClosed(ctx context.Context, port io.ReadWriteCloser) {
	for port != nil {
		err := c.read(ctx, port)
		if ctx.Err() != nil {
			return
		}
		c.setLink(nil, err)
		if errors.Is(err, ErrShared) {
			return
		}
		if port = c.redial(ctx); port != nil {
			c.setLink(port, nil)
		}
	}
}

// read records the port until it fails or ctx ends, then closes it.
func (c *Console) read(ctx context.Context, port io.ReadWriteCloser) error {
	closePort := sync.OnceFunc(func() { _ = port.Close() })
	defer closePort()
	defer context.AfterFunc(ctx, closePort)()

	buffer := make([]byte, readBuffer)
	for {
		n, err := port.Read(buffer)
		at := c.recorder.Now()

		c.mu.Lock()
		c.reader.take(buffer[:n], at, err != nil)
		c.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

func (c *Console) redial(ctx context.Context) io.ReadWriteCloser {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(redialEvery):
		}
		if port, err := c.options.Dial(ctx); err == nil {
			return port
		}
	}
}

// setLink takes a port into use, or tells why there is none.
func (c *Console) setLink(port io.ReadWriteCloser, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	incident := &event.Incident{Kind: event.LinkUp, Link: event.ConsoleLink}
	if port == nil {
		incident.Kind, incident.Detail, c.lost = event.LinkLost, cause.Error(), fmt.Errorf("%w: %w", ErrLinkLost, cause)
	}
	c.reader.add(&event.Event{At: c.recorder.Now(), Origin: event.Harness, Board: c.role, Incident: incident})
	c.abandonExchange(c.lost)
	c.reader.record()
	if c.port = port; port != nil {
		c.role, c.reader = c.options.Name, newReader(c, port)
	}
}

// write ignores failure: a dead port also fails the read, which reports it.
func write(port io.Writer, text string) { _, _ = io.WriteString(port, text) }
