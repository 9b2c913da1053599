// Package network lets the rig's servers and clients work on real sockets, and
// on a simulation's in-memory connections.
package network

import (
	"context"
	"net"
)

// Network makes stream connections. Addresses are "host:port".
type Network interface {
	// Listen picks a free port in place of port 0.
	Listen(ctx context.Context, address string) (net.Listener, error)
	Dial(ctx context.Context, address string) (net.Conn, error)
}

// TCP is the host's network.
type TCP struct{}

// Listen implements Network.
func (TCP) Listen(ctx context.Context, address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}

// Dial implements Network.
func (TCP) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}
