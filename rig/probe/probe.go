// Package probe is the client of a node's probe port, through which specs set
// what sensors read and see what pins do.
package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

// Client records a node's effects. It connects on first use, and again after
// the node has been restarted.
type Client struct {
	network  network.Network
	address  string
	board    func() wire.Role
	recorder *record.Recorder

	// turn is held for a whole request. Waiting for a mutex would stop a simulated clock.
	turn   chan struct{}
	link   *link
	lastID int
}

type link struct {
	conn net.Conn
	acks chan wire.ProbeReport // closed when the connection ends
}

// New returns a client for the probe at address. It asks board whose effects
// they are, since a board's role is not known until it has booted.
func New(on network.Network, address string, board func() wire.Role, recorder *record.Recorder) *Client {
	return &Client{network: on, turn: make(chan struct{}, 1), address: address, board: board, recorder: recorder}
}

// Flush returns once every earlier effect has been recorded.
func (c *Client) Flush(ctx context.Context) error { return c.Apply(ctx, wire.ProbeRequest{}) }

// Apply changes the node's surroundings, and flushes.
func (c *Client) Apply(ctx context.Context, request wire.ProbeRequest) error {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if err := c.apply(ctx, request); err != nil {
		return fmt.Errorf("probe of the %s: %w", c.board().Short(), err)
	}
	return nil
}

// Close drops the connection. The next request makes a new one.
func (c *Client) Close() {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.hangUp()
}

func (c *Client) apply(ctx context.Context, request wire.ProbeRequest) error {
	if c.link == nil {
		conn, err := c.network.Dial(ctx, c.address)
		if err != nil {
			return err
		}
		c.link = &link{conn: conn, acks: make(chan wire.ProbeReport, 1)}
		go c.read(c.link)
	}
	c.lastID++
	request.ID = c.lastID
	if err := json.NewEncoder(c.link.conn).Encode(request); err != nil {
		c.hangUp()
		return err
	}
	select {
	case ack, open := <-c.link.acks:
		switch {
		case !open || ack.Ack != request.ID:
			c.hangUp()
			return errors.New("the link was lost, so effects may have been missed")
		case ack.Error != "":
			return errors.New(ack.Error)
		}
		return nil
	case <-ctx.Done():
		c.hangUp()
		return context.Cause(ctx)
	}
}

func (c *Client) hangUp() {
	if c.link == nil {
		return
	}
	_ = c.link.conn.Close()
	for range c.link.acks { // waits for the reader to end
	}
	c.link = nil
}

func (c *Client) read(l *link) {
	defer close(l.acks)
	for decoder := json.NewDecoder(l.conn); ; {
		var report wire.ProbeReport
		if decoder.Decode(&report) != nil {
			return
		}
		if report.Effect == nil {
			l.acks <- report
			continue
		}
		c.recorder.Note(event.Event{Origin: event.Node, Board: c.board(), Effect: report.Effect})
	}
}
