// Package console drives an ESPAgent serial console: it records everything that
// the board prints, and runs one command at a time.
package console

import (
	"context"
	"errors"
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

// Dialer opens a console's port. It is called again whenever the port vanishes.
type Dialer func(context.Context) (io.ReadWriteCloser, error)

// Options describe one console.
type Options struct {
	Dial Dialer
	// Name labels the console's events until Identify gives its role, and again
	// after the link is lost, since another board may come back in its place.
	Name wire.Role
	// Watch sees each line and link incident before it is recorded, and may
	// return an incident to record after it. It must not call the Console.
	Watch func(*event.Event) *event.Event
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
	role     wire.Role
	exchange *exchange
	// inStep is set while the board is known to be waiting at its prompt.
	inStep bool
}

// Open opens the port and starts recording it.
func Open(ctx context.Context, options Options, recorder *record.Recorder) (*Console, error) {
	port, err := options.Dial(ctx)
	if err != nil {
		return nil, err
	}
	c := &Console{options: options, recorder: recorder, port: port, role: options.Name, turn: make(chan struct{}, 1)}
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
		c.setLink(nil, event.Incident{Kind: event.LinkLost, Link: event.ConsoleLink, Detail: err.Error()})
		if port = c.redial(ctx); port != nil {
			c.setLink(port, event.Incident{Kind: event.LinkUp, Link: event.ConsoleLink})
		}
	}
}

// read records the port until it fails or ctx ends, then closes it.
func (c *Console) read(ctx context.Context, port io.ReadWriteCloser) error {
	closePort := sync.OnceFunc(func() { _ = port.Close() })
	defer closePort()
	defer context.AfterFunc(ctx, closePort)()

	var at time.Duration
	var batch []*event.Event
	lines := parser{
		emit:           func(line event.Line, head int) { batch = c.appendLine(batch, at, line, head) },
		askedForCursor: func() { go write(port, cursorReport) },
		mask:           c.recorder.Mask,
	}
	buffer := make([]byte, readBuffer)
	for {
		n, err := port.Read(buffer)
		at = c.recorder.Now()

		c.mu.Lock()
		lines.feed(buffer[:n])
		if err != nil && len(lines.line) > 0 {
			lines.endLine()
		}
		// Recorded first, so that whoever ran the command finds its lines.
		c.recorder.Add(batch...)
		c.finishExchange()
		c.mu.Unlock()

		if err != nil {
			return err
		}
		batch = batch[:0]
	}
}

func (c *Console) appendLine(batch []*event.Event, at time.Duration, line event.Line, head int) []*event.Event {
	if c.exchange != nil {
		c.exchange.take(&line, head, at)
	}
	if line.Kind == event.Output {
		line.Text = maskSetting(line.Text)
	}
	return c.appendWatched(batch, &event.Event{At: at, Origin: event.Node, Board: c.role, Line: &line})
}

func (c *Console) appendWatched(batch []*event.Event, e *event.Event) []*event.Event {
	batch = append(batch, e)
	if c.options.Watch == nil {
		return batch
	}
	if incident := c.options.Watch(e); incident != nil {
		if incident.Incident.Kind == event.Reset {
			c.abandonExchange(ErrReset)
		}
		batch = append(batch, incident)
	}
	return batch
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

func (c *Console) setLink(port io.ReadWriteCloser, incident event.Incident) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := &event.Event{At: c.recorder.Now(), Origin: event.Harness, Board: c.role, Incident: &incident}
	c.recorder.Add(c.appendWatched(nil, e)...)
	if c.port = port; port != nil {
		c.role = c.options.Name
	}
	c.abandonExchange(ErrLinkLost)
	c.finishExchange()
}

// write ignores failure: a dead port also fails the read, which reports it.
func write(port io.Writer, text string) { _, _ = io.WriteString(port, text) }
