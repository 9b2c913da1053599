package chip

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math/bits"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/coder/websocket"
)

const (
	// sendBuffer is lwIP's.
	sendBuffer = 5760
	// A socket stops reading while it holds this much that the firmware has not taken.
	maxHeldBytes    = 256 << 10
	maxHeldMessages = 16
)

// socket is one of the firmware's descriptors. Its calls fail with an errno.
type socket struct {
	stack *netStack
	// life ends the connection, and the goroutines that serve it.
	life context.Context
	end  context.CancelFunc
	// actor orders what those goroutines post.
	actor uint64

	datagram bool
	// dialed is set from when a connection is begun, and conn once there is one.
	dialed bool
	conn   net.Conn
	// hungUp means that the peer has closed. After broken, nothing can be sent either.
	hungUp bool
	broken syscall.Errno

	// received is of a plain socket.
	received bytes.Buffer
	// writes are carried out one at a time, and the first is under way.
	writes []write
	unsent int

	// A connection that carries HTTP is read through parser instead.
	parser    *bufio.Reader
	response  *http.Response
	request   *http.Request
	websocket *websocket.Conn
	messages  []message
	// payload is what is left of the message that the firmware took last.
	payload []byte

	// server is set for a socket that listens, and acceptedBy for its sessions.
	server, acceptedBy *server
}

type write struct {
	size int
	do   func() error
}

func (n *netStack) serveSockets() {
	n.handle("socket.open", func(c call) answer {
		s := n.newSocket(n.ctx)
		s.datagram = c.arg[1] != 0
		n.sockets[c.arg[0]] = s
		return answer{}
	})
	n.handleSocket("socket.connect", (*socket).connect)
	n.handleSocket("socket.send", (*socket).send)
	n.handleSocket("socket.receive", (*socket).receive)
	n.handleSocket("socket.error", func(s *socket, _ call) answer { return values(int64(s.broken)) })
	n.handleSocket("socket.shutdown", (*socket).shutDown)
	n.handleSocket("socket.close", func(s *socket, c call) answer {
		n.sockets[c.arg[0]] = nil
		return s.shutDown(c)
	})
	n.handle("socket.select", n.selectSockets)
}

// handleSocket serves a call whose first argument is a descriptor.
func (n *netStack) handleSocket(name string, h func(*socket, call) answer) {
	n.handle(name, func(c call) answer {
		if fd := c.arg[0]; fd >= 0 && fd < descriptors && n.sockets[fd] != nil {
			return h(n.sockets[fd], c)
		}
		return failure(syscall.EBADF)
	})
}

func (n *netStack) newSocket(parent context.Context) *socket {
	n.opened++
	// The top bit keeps sockets apart from the tickets of answerLater.
	s := &socket{stack: n, actor: n.config.Actor + n.opened<<32 + 1<<63}
	s.life, s.end = context.WithCancel(parent)
	return s
}

// post is how a goroutine changes the socket.
func (s *socket) post(change func()) {
	s.stack.config.Clock.At(time.Now(), s.actor, func() {
		if s.stack.ctx.Err() == nil {
			change()
			s.stack.changed()
		}
	})
}

// deliver posts what has arrived, and waits until the socket has room for more.
func (s *socket) deliver(add func()) {
	room := make(chan struct{})
	s.post(func() {
		add()
		s.stack.until(func() bool {
			if s.broken == 0 && (s.received.Len() >= maxHeldBytes || len(s.messages) >= maxHeldMessages) {
				return false
			}
			close(room)
			return true
		})
	})
	select {
	case <-room:
	case <-s.life.Done():
	}
}

func (s *socket) abort(why syscall.Errno) {
	s.broken = cmp.Or(s.broken, why)
	s.end()
}

// reset is how a goroutine reports that the connection has failed.
func (s *socket) reset() { s.post(func() { s.abort(syscall.ECONNRESET) }) }

// closeWith ties a connection or listener to a context.
func closeWith(ctx context.Context, c io.Closer) { context.AfterFunc(ctx, func() { _ = c.Close() }) }

// connect takes a wait, an address, a port, and whether the connection is to carry HTTP.
func (s *socket) connect(c call) answer {
	address, reachable := s.stack.route(c.arg[2], c.arg[3])
	switch {
	case s.conn != nil:
		return failure(syscall.EISCONN)
	case s.dialed:
		return failure(cmp.Or(s.broken, syscall.EALREADY))
	case !reachable || s.datagram:
		return failure(syscall.EHOSTUNREACH)
	}
	s.dialed = true
	s.stack.at(c.at, func() { go s.dial(address, c.arg[4] != 0) })
	return s.stack.await(c, c.duration(1), failure(syscall.EINPROGRESS), func() (answer, bool) {
		return failure(s.broken), s.conn != nil || s.broken != 0
	})
}

func (s *socket) dial(address string, parsed bool) {
	conn, err := s.stack.config.Network.Dial(s.life, address)
	if err != nil {
		s.reset() // as lwIP reports a refusal
		return
	}
	closeWith(s.life, conn)
	if parsed {
		s.post(func() { s.conn, s.parser = conn, bufio.NewReader(conn) })
		return
	}
	s.post(func() { s.conn = conn })
	buffer := make([]byte, sendBuffer)
	for err == nil && s.life.Err() == nil {
		var n int
		if n, err = conn.Read(buffer); n > 0 {
			s.deliver(func() { s.received.Write(buffer[:n]) })
		}
	}
	if errors.Is(err, io.EOF) {
		s.post(func() { s.hungUp = true })
	} else {
		s.reset()
	}
}

// receive takes a wait, and the firmware's room.
func (s *socket) receive(c call) answer {
	if !s.dialed && !s.datagram {
		return failure(syscall.ENOTCONN)
	}
	a := s.stack.await(c, c.duration(1), failure(syscall.EAGAIN), func() (answer, bool) {
		if s.received.Len() == 0 {
			return failure(s.broken), s.readable()
		}
		return answer{data: bytes.Clone(s.received.Next(c.int(2)))}, true
	})
	if len(a.data) > 0 {
		s.stack.changed() // there is room again
	}
	return a
}

func (s *socket) readable() bool { return s.received.Len() > 0 || s.hungUp || s.broken != 0 }

// quiet has a bit for each descriptor on which a receive would have to wait.
func (n *netStack) quiet() (set int64) {
	for fd, s := range &n.sockets {
		if s != nil && s.dialed && !s.readable() {
			set |= 1 << fd
		}
	}
	return set
}

func (s *socket) writable() bool { return s.conn != nil && s.unsent < sendBuffer || s.broken != 0 }

// send takes a wait. A call that may not wait sends only what there is room for.
func (s *socket) send(c call) answer {
	switch {
	case s.datagram:
		return failure(syscall.EHOSTUNREACH)
	case !s.dialed:
		return failure(syscall.ENOTCONN)
	}
	data := bytes.Clone(c.data)
	return s.stack.await(c, c.duration(1), failure(syscall.EAGAIN), func() (answer, bool) {
		if s.broken != 0 || !s.writable() {
			return failure(s.broken), s.broken != 0
		}
		if c.duration(1) == 0 {
			data = data[:min(len(data), sendBuffer-s.unsent)]
		}
		if s.hungUp {
			// Only the peer's answer to this tells that it no longer listens.
			s.stack.at(later(c.at, time.Now()).Add(roundTrip), s.reset)
		}
		// Each bufferful has to be acknowledged before the next goes out.
		takes := time.Duration((len(data)-1)/sendBuffer) * roundTrip
		s.write(c.at.Add(takes), len(data), func() error { _, err := s.conn.Write(data); return err })
		return answer{value: [4]int64{int64(len(data))}, takes: takes}, true
	})
}

// write has a goroutine do something to the connection, at a time and after all earlier writes.
func (s *socket) write(at time.Time, size int, do func() error) {
	s.unsent += size
	s.stack.at(at, func() {
		if s.writes = append(s.writes, write{size, do}); len(s.writes) == 1 {
			go s.carryOut(s.writes[0])
		}
	})
}

func (s *socket) carryOut(w write) {
	err := w.do()
	s.post(func() {
		if err != nil {
			s.abort(syscall.ECONNRESET)
		}
		s.unsent -= w.size
		if s.writes = s.writes[1:]; len(s.writes) > 0 {
			go s.carryOut(s.writes[0])
		}
	})
}

// shutDown fails the calls that wait, and closes once all that was sent is out.
func (s *socket) shutDown(c call) answer {
	s.broken = cmp.Or(s.broken, syscall.ENOTCONN)
	if s.server != nil && s.server.listener != nil {
		_ = s.server.listener.Close() // at once, so that the port can be opened again
	}
	s.write(c.at, 0, func() error { s.end(); return nil })
	s.stack.changed()
	return answer{}
}

// selectSockets takes a wait, select's three sets, and the set that has read ahead. It answers with a count and three sets.
func (n *netStack) selectSockets(c call) answer {
	tests := [...]func(*socket) bool{(*socket).readable, (*socket).writable, func(s *socket) bool { return s.broken != 0 }}
	return n.await(c, c.duration(0), answer{}, func() (ready answer, ok bool) {
		for i, test := range tests {
			for set := uint64(c.arg[1+i]); set != 0; set &= set - 1 {
				fd := bits.TrailingZeros64(set)
				if n.sockets[fd] == nil {
					return failure(syscall.EBADF), true
				}
				if test(n.sockets[fd]) || i == 0 && c.arg[4]>>fd&1 != 0 {
					ready.value[0]++
					ready.value[1+i] |= 1 << fd
				}
			}
		}
		return ready, ready.value[0] > 0
	})
}
