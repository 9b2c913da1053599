package console

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

const (
	// A handshake is repeated, less and less often, until the board answers.
	firstRetry = 100 * time.Millisecond
	lastRetry  = time.Second
	// maxReply bounds what one reply holds in memory; the recording has the rest.
	maxReply = 1 << 20
)

// ErrReset means that the board rebooted while a command was in flight.
var ErrReset = errors.New("the board reset")

// ErrNoHandshake means that the board has not been seen to read its console.
var ErrNoHandshake = errors.New("no answer to a handshake")

// Reply is what a command printed, without the log lines that came meanwhile.
type Reply struct {
	Lines []string
	// Sent is when the command was written, and Ended when the prompt came back.
	Sent, Ended time.Duration
}

// Text joins the reply's lines.
func (r Reply) Text() string { return strings.Join(r.Lines, "\n") }

// Run sends one command and waits for the next prompt. Only what follows the
// command's own echo counts as its reply. A line that the board would alter is
// refused with wire.ErrUncarriable.
func (c *Console) Run(ctx context.Context, command string) (Reply, error) {
	if err := wire.CheckLine(command); err != nil {
		return Reply{}, err
	}
	c.recorder.Conceal(secretsIn(command)...)
	return c.withTurn(ctx, func() (Reply, error) { return c.roundTrip(ctx, command) })
}

// Sync waits until the board is at its prompt with nothing left unread.
func (c *Console) Sync(ctx context.Context) error {
	_, err := c.withTurn(ctx, func() (Reply, error) { return Reply{}, nil })
	return err
}

func (c *Console) withTurn(ctx context.Context, do func() (Reply, error)) (Reply, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return Reply{}, context.Cause(ctx)
	}
	if err := c.handshake(ctx); err != nil {
		return Reply{}, err
	}
	return do()
}

// handshake sends an unknown command that cannot be in any stale output, until
// it comes back. Its R also frees a board that waits for a cursor report, and
// it never starts with ESC, which would put a booting board in smart mode.
func (c *Console) handshake(ctx context.Context) error {
	c.mu.Lock()
	inStep := c.inStep
	c.mu.Unlock()
	if inStep {
		return nil
	}
	// Every attempt uses a new word, so a late answer to one cannot pass for the next.
	for patience := firstRetry; ; patience = min(2*patience, lastRetry) {
		attempt, cancel := context.WithTimeout(ctx, patience)
		_, err := c.roundTrip(attempt, "R-sync-"+c.recorder.Token(string(c.options.Name))[:6])
		if errors.Is(err, ErrLinkLost) {
			<-attempt.Done()
		}
		cancel()
		switch {
		case err == nil:
			return nil
		case ctx.Err() == nil:
		case errors.Is(err, ErrLinkLost):
			return err
		default:
			return fmt.Errorf("%w: %w", ErrNoHandshake, context.Cause(ctx))
		}
	}
}

func (c *Console) roundTrip(ctx context.Context, command string) (Reply, error) {
	x := &exchange{command: command, done: make(chan struct{})}
	c.mu.Lock()
	port := c.port
	if port == nil {
		c.mu.Unlock()
		return Reply{}, ErrLinkLost
	}
	c.exchange, c.inStep = x, false
	c.mu.Unlock()

	// A write to a stuck port can block past Close, so it gets its own goroutine.
	// The stamp is taken there, so that the hand-over is not measured.
	go func() {
		c.mu.Lock()
		x.reply.Sent = c.recorder.Note(event.Event{
			Origin: event.Harness, Board: c.role, Line: &event.Line{Kind: event.Sent, Text: command},
		})
		c.mu.Unlock()
		write(port, command+"\n")
	}()

	select {
	case <-x.done:
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.exchange = nil
	switch {
	case x.ended:
		return x.reply, x.err
	case x.echoed:
		return x.reply, fmt.Errorf("no prompt followed the command: %w", context.Cause(ctx))
	}
	return x.reply, fmt.Errorf("the command was not echoed: %w", context.Cause(ctx))
}

func (c *Console) abandonExchange(cause error) {
	c.inStep = false
	if x := c.exchange; x != nil {
		x.ended, x.err = true, cause
	}
}

func (c *Console) finishExchange() {
	if x := c.exchange; x != nil && x.ended {
		c.exchange, c.inStep = nil, x.err == nil
		close(x.done)
	}
}

// exchange follows one command from its echo to the next prompt.
type exchange struct {
	command       string
	echoedBytes   int
	echoed, ended bool
	reply         Reply
	replyBytes    int
	err           error
	done          chan struct{}
}

// take reads the next line, and relabels it if it is the echo.
func (x *exchange) take(line *event.Line, head int, at time.Duration) {
	switch {
	case x.ended || line.Kind == event.Log:
	case !x.echoed:
		x.matchEcho(line, head)
	case line.Kind == event.Prompt:
		x.ended, x.reply.Ended = true, at
	case x.replyBytes < maxReply:
		x.reply.Lines = append(x.reply.Lines, maskSetting(line.Text))
		x.replyBytes += len(line.Text) + 1
	}
}

func (x *exchange) matchEcho(line *event.Line, head int) {
	if line.Kind != event.Output {
		return
	}
	rest := x.command[x.echoedBytes:]
	if line.Text == rest || x.command != "" && strings.HasSuffix(line.Text, x.command) {
		line.Kind, line.Text, x.echoed = event.Echo, x.command, true
		return
	}
	// A log message of several lines has broken the echo. Its later lines look
	// like foreground text, and the first of them is joined to the echo so far.
	if head <= len(line.Text) && strings.HasPrefix(rest, line.Text[:head]) {
		x.echoedBytes += head
		line.Text = line.Text[head:]
	}
}
