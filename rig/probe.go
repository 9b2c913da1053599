package rig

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

// Probe sets what a node's sensors read, and records what its pins do. It connects
// on first use, and again after the node has been restarted.
type Probe struct {
	network  network.Network
	address  string
	board    func() wire.Role
	recorder *record.Recorder

	// turn is held for a whole request. Waiting for a mutex would stop a simulated clock.
	turn   chan struct{}
	link   *probeLink
	lastID int
}

type probeLink struct {
	conn net.Conn
	acks chan wire.ProbeReport // closed when the connection ends
}

// NewProbe returns a client for the probe at address. It asks board whose effects
// they are, since a board's role is not known until it has booted.
func NewProbe(on network.Network, address string, board func() wire.Role, recorder *record.Recorder) *Probe {
	return &Probe{network: on, turn: make(chan struct{}, 1), address: address, board: board, recorder: recorder}
}

// Flush returns once every earlier effect has been recorded.
func (p *Probe) Flush(ctx context.Context) error { return p.Apply(ctx, wire.ProbeRequest{}) }

// Apply changes the node's surroundings, and flushes.
func (p *Probe) Apply(ctx context.Context, request wire.ProbeRequest) error {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	if err := p.apply(ctx, request); err != nil {
		return fmt.Errorf("probe of the %s: %w", p.board().Short(), err)
	}
	return nil
}

// Close drops the connection. The next request makes a new one.
func (p *Probe) Close() {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	p.hangUp()
}

func (p *Probe) apply(ctx context.Context, request wire.ProbeRequest) error {
	if p.link == nil {
		conn, err := p.network.Dial(ctx, p.address)
		if err != nil {
			return err
		}
		p.link = &probeLink{conn: conn, acks: make(chan wire.ProbeReport, 1)}
		go p.read(p.link)
	}
	p.lastID++
	request.ID = p.lastID
	if err := json.NewEncoder(p.link.conn).Encode(request); err != nil {
		p.hangUp()
		return err
	}
	select {
	case ack, open := <-p.link.acks:
		switch {
		case !open || ack.Ack != request.ID:
			p.hangUp()
			return errors.New("the link was lost, so effects may have been missed")
		case ack.Error != "":
			return errors.New(ack.Error)
		}
		return nil
	case <-ctx.Done():
		p.hangUp()
		return context.Cause(ctx)
	}
}

func (p *Probe) hangUp() {
	if p.link == nil {
		return
	}
	_ = p.link.conn.Close()
	for range p.link.acks { // waits for the reader to end
	}
	p.link = nil
}

func (p *Probe) read(l *probeLink) {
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
		p.recorder.Note(event.Event{Origin: event.Node, Board: p.board(), Effect: report.Effect})
	}
}
