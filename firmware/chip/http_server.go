package chip

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
)

// maxPayload is more than the chip has memory for.
const maxPayload = 16 << 20

// httpMethods are in the order of the port's httpd_method_t.
var httpMethods = []string{
	http.MethodDelete, http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodConnect, http.MethodOptions,
}

// server is the listening side of the firmware's HTTP server.
type server struct {
	port int
	// listener is nil if nothing outside can reach the port.
	listener net.Listener
	// callers wait for the firmware to have room for a session.
	callers []net.Conn
}

func (n *netStack) serveHTTPServer() {
	n.handleSocket("server.listen", (*socket).listen)
	n.handleSocket("server.wait", (*socket).awaitWork)
	n.handleSocket("server.accept", (*socket).accept)
	n.handleSocket("server.next_request", func(s *socket, _ call) answer { go s.readRequest(); return answer{} })
}

func (s *socket) listen(c call) answer {
	for _, other := range s.stack.sockets {
		if other != nil && other.server != nil && other.server.port == c.int(1) {
			return failure(syscall.EADDRINUSE)
		}
	}
	s.server = &server{port: c.int(1)}
	if listener, err := s.stack.config.Network.Listen(s.life, s.server.port); err == nil {
		s.server.listener = listener
		closeWith(s.life, listener)
		go s.takeCallers(listener)
	}
	return answer{}
}

func (s *socket) takeCallers(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		closeWith(s.life, conn)
		s.post(func() {
			if s.stack.radio.station != associated {
				_ = conn.Close()
				return
			}
			s.server.callers = append(s.server.callers, conn)
		})
	}
}

// awaitWork answers with a session that has something to say, or with -1 for a caller if the firmware would admit one.
func (s *socket) awaitWork(c call) answer {
	return s.stack.await(c, forEver, answer{}, func() (answer, bool) {
		if s.broken != 0 {
			return failure(s.broken), true
		}
		fd := slices.IndexFunc(s.stack.sockets[:], func(session *socket) bool {
			return session != nil && session.acceptedBy == s.server && (len(session.messages) > 0 || session.broken != 0)
		})
		return values(int64(fd)), fd >= 0 || c.arg[1] != 0 && len(s.server.callers) > 0
	})
}

// accept gives the first caller a descriptor, or turns it away if the firmware got none.
func (s *socket) accept(c call) answer {
	conn := s.server.callers[0]
	s.server.callers = s.server.callers[1:]
	if c.arg[1] < 0 {
		_ = conn.Close()
		return answer{}
	}
	session := s.stack.sockets[c.arg[1]]
	session.acceptedBy, session.dialed, session.conn, session.parser = s.server, true, conn, bufio.NewReader(conn)
	closeWith(session.life, conn)
	go session.readRequest()
	return answer{}
}

func (s *socket) readRequest() {
	request, err := http.ReadRequest(s.parser)
	if err != nil {
		s.reset()
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, request.Body, maxPayload))
	if err != nil {
		s.reset()
		return
	}
	s.post(func() {
		s.request = request
		s.messages = append(s.messages, message{
			kind: slices.Index(httpMethods, request.Method), payload: body,
			target: request.RequestURI, upgrade: strings.EqualFold(request.Header.Get("Upgrade"), "websocket"),
		})
	})
}
