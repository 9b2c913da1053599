package sim

import (
	"net"
	"sync"
	"time"
)

// conn is one end of a connection. Writing never blocks.
type conn struct {
	*inbox
	world   *World
	path    path
	actor   uint64
	address net.Addr
	peer    *conn

	sending sync.Mutex
	hungUp  bool
	// segment is what was written at sentAt, and arrives at arrivesAt.
	segment           *[]byte
	sentAt, arrivesAt time.Time
}

func (w *World) connect(way path, actor uint64, address net.Addr) (near, far *conn) {
	near = &conn{inbox: newInbox(), world: w, path: way, actor: actor &^ 1, address: address}
	far = &conn{inbox: newInbox(), world: w, path: way, actor: actor | 1, address: address, peer: near}
	near.peer = far
	return near, far
}

// arrival is when something that is sent now arrives. It overtakes nothing.
func (c *conn) arrival() time.Time {
	now := time.Now()
	jitter := time.Duration(c.world.seededRandom(c.actor, uint64(now.UnixNano())) % uint64(c.path.jitter))
	if at := now.Add(c.path.latency + jitter); at.After(c.arrivesAt) {
		return at
	}
	return c.arrivesAt.Add(time.Microsecond)
}

// Write joins the writes of one instant, so that it does not matter how a buffer split them.
func (c *conn) Write(data []byte) (int, error) {
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.hungUp {
		return 0, net.ErrClosed
	}
	if !c.sentAt.Equal(time.Now()) {
		segment := new([]byte)
		c.segment, c.sentAt, c.arrivesAt = segment, time.Now(), c.arrival()
		c.world.Clock.At(c.arrivesAt, c.actor, func() { c.peer.put(*segment) })
	}
	*c.segment = append(*c.segment, data...)
	return len(data), nil
}

func (c *conn) Close() error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if !c.hungUp {
		c.hungUp = true
		c.world.Clock.At(c.arrival(), c.actor, c.peer.end)
	}
	return c.inbox.Close()
}

func (c *conn) SetDeadline(deadline time.Time) error { return c.SetReadDeadline(deadline) }
func (c *conn) SetWriteDeadline(time.Time) error     { return nil }
func (c *conn) LocalAddr() net.Addr                  { return c.address }
func (c *conn) RemoteAddr() net.Addr                 { return c.address }
