// Package broker is an MQTT 3.1.1 broker, so that a run needs none of its own.
//
// It takes messages at any QoS and delivers them at QoS 0 or 1, in the order in
// which it took them. It asks for no password. A client that breaks the protocol
// or passes a limit is disconnected, so no message is lost without notice.
package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"meshbench/rig/network"
)

// These limits bound the broker's memory.
const (
	maxPacketBytes = 1 << 20
	// maxBacklogBytes is how far one client may fall behind.
	maxBacklogBytes  = 32 << 20
	maxRetainedBytes = 32 << 20
	maxClients       = 256
	maxSubscriptions = 256
	// overheadBytes is charged for each stored packet, beside its content.
	overheadBytes = 128
)

// acceptPause lets a host that has run out of descriptors recover.
const acceptPause = 10 * time.Millisecond

// portPatience is how long a restart waits for its port.
const portPatience = 2 * time.Second

// Broker passes messages between its clients. Nothing waits while it holds its
// lock, and it keeps no order in a map, so a simulation repeats exactly.
type Broker struct {
	network network.Network
	workers sync.WaitGroup

	mu       sync.Mutex
	address  string
	started  bool
	listener net.Listener // nil while stopped
	links    []*link
	sessions []*session
	retained retained
	faults   Faults
}

// New returns a broker that will listen on address, "host:port", where port 0 picks a free one.
func New(on network.Network, address string) *Broker { return &Broker{network: on, address: address} }

// Start listens. After Stop it listens again on the same port, with the same
// retained messages and persistent sessions.
func (b *Broker) Start() error {
	listener, err := b.listen()
	if err != nil {
		return fmt.Errorf("broker: %w", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listener, b.address, b.started = listener, listener.Addr().String(), true
	b.workers.Go(func() { b.accept(listener) })
	return nil
}

// listen is patient at a restart: a process that is being started holds a copy of the old socket for a moment.
func (b *Broker) listen() (net.Listener, error) {
	b.mu.Lock()
	address, restart := b.address, b.started
	b.mu.Unlock()
	for began := time.Now(); ; time.Sleep(acceptPause) {
		listener, err := b.network.Listen(context.Background(), address)
		if !restart || !errors.Is(err, syscall.EADDRINUSE) || time.Since(began) > portPatience {
			return listener, err
		}
	}
}

// Address is where clients reach the broker, once it has started.
func (b *Broker) Address() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.address
}

// Stop drops every client and stops listening. It leaves no goroutine behind.
func (b *Broker) Stop() {
	b.mu.Lock()
	b.halt()
	b.mu.Unlock()
	b.workers.Wait()
}

// halt publishes no wills, like a broker that has lost power.
func (b *Broker) halt() {
	if b.listener != nil {
		_ = b.listener.Close()
		b.listener = nil
	}
	for _, l := range b.links {
		l.will = nil
		l.hangUp()
	}
}

func (b *Broker) accept(listener net.Listener) {
	for {
		switch conn, err := listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptPause)
		default:
			b.admit(listener, conn)
		}
	}
}

func (b *Broker) admit(from net.Listener, conn net.Conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listener != from || len(b.links) == maxClients {
		_ = conn.Close()
		return
	}
	l := &link{broker: b, conn: conn, outbox: newOutbox(conn)}
	b.links = append(b.links, l)
	b.workers.Go(l.outbox.run)
	b.workers.Go(l.run)
}

// route passes a message to every session that has subscribed to it.
func (b *Broker) route(m message) {
	halt := false
	for _, s := range b.sessions {
		qos, subscribed := s.grant(m.topic)
		if subscribed {
			halt = b.deliver(s, message{topic: m.topic, payload: m.payload, qos: min(qos, m.qos)}) || halt
		}
	}
	if halt {
		b.halt()
	}
}

// deliver applies the faults to a message, and reports whether that halts the broker.
func (b *Broker) deliver(s *session, m message) (halt bool) {
	packet, kept := s.prepare(m)
	if !kept {
		s.discard()
	}
	if !s.online() {
		return false
	}
	fate := Fate{Copies: 1}
	if b.faults != nil {
		fate = b.faults.Fate(s.clientID, m.topic)
	}
	for range fate.Copies {
		s.link.sendLater(packet, fate.Hold)
	}
	if fate.HangUp {
		s.link.hangUp()
	}
	return fate.Halt
}

// publish reports false for a retained message that there is no room for.
func (b *Broker) publish(m message) bool {
	if m.retain && !b.retained.put(m) {
		return false
	}
	b.route(m)
	return true
}

// forget removes a link that has ended, and publishes its will.
func (b *Broker) forget(l *link) {
	l.hangUp()
	b.links = slices.DeleteFunc(b.links, func(other *link) bool { return other == l })
	if s := l.session; s != nil && s.link == l {
		s.link = nil
	}
	b.sessions = slices.DeleteFunc(b.sessions, func(s *session) bool { return s.link == nil && !s.persistent })
	if will := l.will; will != nil {
		l.will = nil
		b.publish(*will)
	}
}
