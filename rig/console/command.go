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
	// SyncPrefix begins the word of a handshake, and syncLetters more end it.
	SyncPrefix  = "R-sync-"
	syncLetters = 6
)

// ErrReset means that the board rebooted while a command was in flight.
var ErrReset = errors.New("the board reset")

// ErrNoHandshake means that the board has not been seen to read its console.
var ErrNoHandshake = errors.New("no answer to a handshake")

// ErrGarbled means that the line did not carry a command or its reply intact.
var ErrGarbled = errors.New("the console's text was garbled")

// Reply is what a command printed, without the log lines that came meanwhile.
type Reply struct {
	Lines []string
	// Sent is when the command was written, and Ended when the prompt came back.
	Sent, Ended time.Duration
	// Mixed is set if a log line was written in pieces meanwhile. A whole line of
	// the reply may then be missing, or a piece of the log be among them.
	Mixed bool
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
	c.recorder.Conceal(SecretsIn(command)...)
	return c.withTurn(ctx, func() (Reply, error) { return c.roundTrip(ctx, &exchange{command: command}) })
}

// Sync waits until the board is at its prompt with nothing left unread.
func (c *Console) Sync(ctx context.Context) error {
	_, err := c.withTurn(ctx, func() (Reply, error) { return Reply{}, nil })
	return err
}

// Ping is Sync, but has the board answer even if it was last seen at its prompt.
func (c *Console) Ping(ctx context.Context) error {
	c.mu.Lock()
	c.atPrompt = false
	c.mu.Unlock()
	return c.Sync(ctx)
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
	atPrompt := c.atPrompt
	c.mu.Unlock()
	if atPrompt {
		return nil
	}
	began := time.Now()
	for patience := firstRetry; ; patience = min(2*patience, lastRetry) {
		err := c.tryHandshake(ctx, began, patience)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, ErrShared):
			return err
		case ctx.Err() == nil:
		case errors.Is(err, ErrLinkLost):
			return err
		default:
			return fmt.Errorf("%w: %w", ErrNoHandshake, context.Cause(ctx))
		}
	}
}

// tryHandshake is one attempt at a handshake. Each has a new word, so a late answer to
// one cannot pass for the next. Such an answer shows that the line is slow, and
// that its round trip is no longer than the handshake so far.
func (c *Console) tryHandshake(ctx context.Context, began time.Time, patience time.Duration) error {
	attempt, cancel := context.WithCancel(ctx)
	defer cancel()
	giveUp := time.AfterFunc(patience, cancel)
	defer giveUp.Stop()
	_, err := c.roundTrip(attempt, &exchange{
		command:     SyncPrefix + c.recorder.Token(string(c.options.Name))[:syncLetters],
		earlierWord: func() { giveUp.Reset(patience + time.Since(began)) },
	})
	if errors.Is(err, ErrLinkLost) && !errors.Is(err, ErrShared) {
		<-attempt.Done()
	}
	return err
}

func (c *Console) roundTrip(ctx context.Context, x *exchange) (Reply, error) {
	c.mu.Lock()
	port := c.port
	if port == nil {
		defer c.mu.Unlock()
		return Reply{}, c.lost
	}
	x.done, x.usualEchoes = make(chan struct{}), c.echoes
	c.exchange, c.atPrompt = x, false
	c.mu.Unlock()

	// A write to a stuck port can block past Close, so it gets its own goroutine.
	// The stamp is taken there, so that the hand-over is not measured.
	go func() {
		c.mu.Lock()
		x.reply.Sent = c.recorder.Note(event.Event{
			Origin: event.Harness, Board: c.role, Line: &event.Line{Kind: event.Sent, Text: x.command},
		})
		c.mu.Unlock()
		write(port, x.command+"\n")
	}()

	select {
	case <-x.done:
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.exchange = nil
	c.reader.stopWaiting()
	switch {
	case x.ended:
		return x.reply, x.err
	case x.echoed:
		return x.reply, fmt.Errorf("no prompt followed the command: %w", context.Cause(ctx))
	}
	return x.reply, fmt.Errorf("the command was not echoed: %w", context.Cause(ctx))
}

func (c *Console) abandonExchange(cause error) {
	c.atPrompt = false
	if x := c.exchange; x != nil {
		x.ended, x.err = true, cause
	}
}

func (c *Console) finishExchange() {
	if x := c.exchange; x != nil && x.ended {
		c.exchange, c.atPrompt = nil, x.err == nil
		if c.atPrompt && x.isHandshake() {
			c.echoes = x.echoes
		}
		close(x.done)
	}
}
