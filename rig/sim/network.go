package sim

import (
	"context"
	"net"
	"net/netip"
	"syscall"
	"time"

	"meshbench/rig/network"
)

// path is how long bytes take: its latency, and up to its jitter more.
type path struct{ latency, jitter time.Duration }

// The air's figures are estimates for a quiet Wi-Fi network.
var (
	air   = path{latency: time.Millisecond, jitter: 500 * time.Microsecond}
	cable = path{latency: 20 * time.Microsecond, jitter: 5 * time.Microsecond}
)

const (
	firstFreePort = 40000
	backlog       = 64
)

type route struct {
	actor uint64
	to    string
}

// host is a place on the world's network.
type host struct {
	world *World
	actor uint64
	// wireless is set for a board.
	wireless bool
}

// Network is the world's network, as the harness and its servers see it.
func (w *World) Network() network.Network { return host{world: w} }

// Listen implements network.Network.
func (h host) Listen(_ context.Context, address string) (net.Listener, error) {
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	w := h.world
	w.mu.Lock()
	defer w.mu.Unlock()
	for port := uint16(firstFreePort); at.Port() == 0; port++ {
		if free := netip.AddrPortFrom(at.Addr(), port); w.listeners[free.String()] == nil {
			at = free
		}
	}
	if w.listeners[at.String()] != nil {
		return nil, &net.OpError{Op: "listen", Net: "tcp", Addr: net.TCPAddrFromAddrPort(at), Err: syscall.EADDRINUSE}
	}
	l := &listener{host: h, address: net.TCPAddrFromAddrPort(at), calls: make(chan *conn, backlog), closed: make(chan struct{})}
	w.listeners[at.String()] = l
	return l, nil
}

// Dial implements network.Network. It takes a round trip.
func (h host) Dial(ctx context.Context, address string) (net.Conn, error) {
	w := h.world
	w.mu.Lock()
	l := w.listeners[address]
	w.dials[route{h.actor, address}]++
	count := w.dials[route{h.actor, address}]
	w.mu.Unlock()

	refused := &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	if l == nil {
		return nil, refused
	}
	way := cable
	if h.wireless || l.wireless {
		way = air
	}
	near, far := w.connect(way, w.seededRandom(h.actor, uint64(l.address.Port), uint64(l.address.IP[len(l.address.IP)-1]), count), l.address)
	answered := make(chan bool, 1)
	w.Clock.At(near.arrival(), near.actor, func() {
		back := far.arrival()
		taken := l.offer(far)
		w.Clock.At(back, far.actor, func() { answered <- taken })
	})
	select {
	case taken := <-answered:
		if !taken {
			return nil, refused
		}
		return near, nil
	case <-ctx.Done():
		_ = near.Close()
		return nil, context.Cause(ctx)
	}
}

type listener struct {
	host
	address *net.TCPAddr
	calls   chan *conn
	closed  chan struct{}
}

func (l *listener) offer(call *conn) bool {
	l.world.mu.Lock()
	defer l.world.mu.Unlock()
	if l.world.listeners[l.address.String()] != l || len(l.calls) == backlog {
		return false
	}
	l.calls <- call
	return true
}

func (l *listener) Addr() net.Addr { return l.address }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case call := <-l.calls:
		return call, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.world.mu.Lock()
	defer l.world.mu.Unlock()
	if l.world.listeners[l.address.String()] != l {
		return net.ErrClosed
	}
	delete(l.world.listeners, l.address.String())
	close(l.closed)
	for {
		select {
		case call := <-l.calls:
			_ = call.Close()
		default:
			return nil
		}
	}
}
