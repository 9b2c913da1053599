package chip

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"

	"github.com/coder/websocket"
)

// The opcodes of control frames. Those of data are websocket.MessageType's.
const (
	closeOpcode = 0x8
	pingOpcode  = 0x9
	pongOpcode  = 0xA
)

// message is a WebSocket's message or control frame, or a request to the firmware's server.
type message struct {
	// kind is an opcode, or a request's method.
	kind    int
	payload []byte
	// target and upgrade are a request's.
	target  string
	upgrade bool
}

func (n *netStack) serveWebSockets() {
	n.handleSocket("websocket.open", (*socket).openWebSocket)
	n.handleSocket("server.upgrade", (*socket).acceptWebSocket)
	n.handleSocket("websocket.send", (*socket).sendMessage)
	n.handleSocket("message.next", (*socket).nextMessage)
	n.handleSocket("message.read", func(s *socket, c call) (a answer) {
		size := min(c.int(1), len(s.payload))
		a.data, s.payload = s.payload[:size], s.payload[size:]
		return a
	})
}

// openWebSocket takes a wait, and the URL's authority and target.
func (s *socket) openWebSocket(c call) answer {
	return s.shakeHands(c, func() (*websocket.Conn, error) {
		ctx, cancel := context.WithTimeout(s.life, c.duration(1))
		defer cancel()
		transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return s.conn, nil }}
		conn, _, err := websocket.Dial(ctx, "ws://"+c.text[0]+c.text[1], &websocket.DialOptions{ //nolint:bodyclose // Dial owns the body
			HTTPClient:     &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
			HTTPHeader:     http.Header{"User-Agent": {"ESP32 Websocket Client"}},
			OnPingReceived: func(_ context.Context, payload []byte) bool { s.arrive(pingOpcode, bytes.Clone(payload)); return true },
			// ESP-IDF's pings are empty, and the library's are not.
			OnPongReceived: func(context.Context, []byte) { s.arrive(pongOpcode, nil) },
		})
		return conn, err
	})
}

func (s *socket) acceptWebSocket(c call) answer {
	return s.shakeHands(c, func() (*websocket.Conn, error) {
		// ESP-IDF does not look at the origin.
		return websocket.Accept(&upgradeWriter{s.conn, s.parser, http.Header{}}, s.request, &websocket.AcceptOptions{InsecureSkipVerify: true})
	})
}

func (s *socket) shakeHands(c call, shake func() (*websocket.Conn, error)) answer {
	s.write(c.at, 0, func() error {
		conn, err := shake()
		if err == nil {
			s.post(func() { s.websocket = conn })
			go s.readMessages(conn)
		}
		return err
	})
	return s.stack.await(c, forEver, answer{}, func() (answer, bool) {
		if s.websocket != nil {
			return answer{}, true
		}
		return failure(s.broken), s.broken != 0
	})
}

func (s *socket) readMessages(conn *websocket.Conn) {
	defer s.reset()
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(maxPayload)
	for {
		kind, payload, err := conn.Read(s.life)
		if closed, ok := errors.AsType[websocket.CloseError](err); ok {
			s.arrive(closeOpcode, append(binary.BigEndian.AppendUint16(nil, uint16(closed.Code)), closed.Reason...))
		}
		if err != nil {
			return
		}
		s.arrive(int(kind), payload)
	}
}

func (s *socket) arrive(opcode int, payload []byte) {
	s.deliver(func() { s.messages = append(s.messages, message{kind: opcode, payload: payload}) })
}

// nextMessage takes a wait. It answers with a message's kind, its size and whether it asks for an upgrade, and its target.
func (s *socket) nextMessage(c call) answer {
	defer s.stack.changed() // there may be room again
	return s.stack.await(c, c.duration(1), failure(syscall.EAGAIN), func() (answer, bool) {
		if len(s.messages) == 0 {
			return failure(s.broken), s.broken != 0
		}
		m := s.messages[0]
		s.messages, s.payload = s.messages[1:], m.payload
		return answer{value: [4]int64{int64(m.kind), int64(len(m.payload)), flag(m.upgrade)}, data: []byte(m.target)}, true
	})
}

// sendMessage takes an opcode.
func (s *socket) sendMessage(c call) answer {
	conn, payload := s.websocket, bytes.Clone(c.data)
	if conn == nil || s.broken != 0 {
		return failure(syscall.ENOTCONN)
	}
	switch opcode := c.int(1); opcode {
	case int(websocket.MessageText), int(websocket.MessageBinary):
		s.write(c.at, len(payload), func() error { return conn.Write(s.life, websocket.MessageType(opcode), payload) })
	case pingOpcode:
		// The pong arrives as a message, so nothing waits for it here.
		s.stack.at(c.at, func() { go conn.Ping(s.life) }) //nolint:errcheck // the reader reports a broken link
	case closeOpcode:
		s.write(c.at, 0, func() error { return conn.Close(websocket.StatusNormalClosure, "") })
	default:
		return failure(syscall.EOPNOTSUPP)
	}
	return answer{}
}

// upgradeWriter answers a handshake on a connection that no http.Server owns.
type upgradeWriter struct {
	net.Conn
	reader *bufio.Reader
	header http.Header
}

func (w *upgradeWriter) Header() http.Header { return w.header }

func (w *upgradeWriter) WriteHeader(status int) {
	var head bytes.Buffer
	fmt.Fprintf(&head, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status))
	_ = w.header.Write(&head) // a buffer takes all
	head.WriteString("\r\n")
	_, _ = head.WriteTo(w) // the next read reports a broken link
}

func (w *upgradeWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return w.Conn, bufio.NewReadWriter(w.reader, bufio.NewWriter(w.Conn)), nil
}
