package fault

import (
	"bufio"
	"context"
	"io"
	"net"
	"sync"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// link is one client's connection through the proxy.
type link struct {
	proxy    *Proxy
	client   net.Conn
	clientID string
	// workers carry what the client sends, and the messages that are held aside.
	workers sync.WaitGroup
}

// serve relays a client until either side hangs up, which is all that errors mean here.
func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	l := &link{proxy: p, client: client}
	defer l.workers.Wait()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })

	first, _ := packets.ReadPacket(client)
	connect, ok := first.(*packets.ConnectPacket)
	if !ok || p.isCutOff(connect.ClientIdentifier) {
		return
	}
	l.clientID = connect.ClientIdentifier
	upstream, err := new(net.Dialer).DialContext(ctx, "tcp", p.upstream)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = upstream.Close() })
	if connect.Write(upstream) != nil {
		return
	}
	l.workers.Go(func() {
		defer hangUp()
		_, _ = io.Copy(upstream, client)
	})
	for in := bufio.NewReader(upstream); ; {
		if packet, err := packets.ReadPacket(in); err != nil || !l.pass(ctx, packet) {
			return
		}
	}
}

// pass gives a packet its fate, and reports whether the link lives on.
func (l *link) pass(ctx context.Context, packet packets.ControlPacket) bool {
	var f *armed
	if message, ok := packet.(*packets.PublishPacket); ok {
		f = l.proxy.strike(l.clientID, message.TopicName)
	}
	if f == nil {
		return l.send(packet)
	}
	switch f.Kind {
	case Drop:
		return true
	case Duplicate:
		sent := l.send(packet)
		return sent && l.send(packet)
	case Delay:
		return f.hold(ctx) && l.send(packet)
	case Reorder:
		l.workers.Go(func() { _ = f.hold(ctx) && l.send(packet) })
		return true
	}
	return false
}

// send writes a packet in one piece, so that two senders cannot interleave.
func (l *link) send(packet packets.ControlPacket) bool { return packet.Write(l.client) == nil }

// hold waits out the fault's delay, and reports whether the link is still up.
func (f *armed) hold(ctx context.Context) bool {
	var over <-chan time.Time
	if f.Delay > 0 {
		over = time.After(f.Delay)
	}
	select {
	case <-over:
	case <-f.healed:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
