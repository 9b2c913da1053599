package docker

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
)

// tunnel is either end of the link between the host and a relay. It carries many
// connections over the relay's standard streams. Each begins with the port that it is for.
type tunnel struct{ *yamux.Session }

// duplex is two streams as one.
type duplex struct {
	io.Reader
	io.WriteCloser
}

func newTunnel(link io.ReadWriteCloser, end func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) (tunnel, error) {
	config := yamux.DefaultConfig()
	// A host that stalls is not gone: only the end of the link says so.
	config.EnableKeepAlive, config.StreamOpenTimeout, config.ConnectionWriteTimeout = false, 0, 24*time.Hour
	config.LogOutput = io.Discard
	session, err := end(link, config)
	return tunnel{session}, err
}

// forward passes a listener's connections to a port at the other end, until the tunnel closes.
func (t tunnel) forward(listener net.Listener, port uint16) {
	go func() {
		<-t.CloseChan()
		_ = listener.Close()
	}()
	serve(listener, func(net.Conn) (net.Conn, error) {
		stream, err := t.Open()
		if err != nil {
			return nil, err
		}
		return stream, binary.Write(stream, binary.BigEndian, port)
	})
}

// deliver connects what the other end forwards to the address for its port, until
// the tunnel closes. A port whose address is "" is refused.
func (t tunnel) deliver(ctx context.Context, address func(port uint16) string) {
	serve(t, func(stream net.Conn) (net.Conn, error) {
		var port uint16
		if err := binary.Read(stream, binary.BigEndian, &port); err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, "tcp", address(port))
	})
}

// serve joins each connection to the one that connect makes for it.
func serve(listener net.Listener, connect func(net.Conn) (net.Conn, error)) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer near.Close()
			if far, err := connect(near); err == nil {
				join(near, far)
			}
		}()
	}
}

// join copies both ways until either side hangs up, which is all that errors mean here.
func join(a, b net.Conn) {
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_, _ = to.Close(), from.Close()
	}
	go pass(a, b)
	pass(b, a)
}
