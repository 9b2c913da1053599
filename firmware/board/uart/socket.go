package uart

import (
	"net"
	"sync"
)

// Socket is a console served over TCP, to one client at a time: the next is
// accepted when the last one leaves. Output waits for the first client, so that
// it sees the boot; between later clients it is lost.
type Socket struct {
	listener net.Listener
	attached chan struct{}
	attach   func()

	mu     sync.Mutex
	client net.Conn
}

// NewSocket serves the listener's clients.
func NewSocket(listener net.Listener) *Socket {
	attached := make(chan struct{})
	return &Socket{listener: listener, attached: attached, attach: sync.OnceFunc(func() { close(attached) })}
}

// Read returns input from whoever is connected. It fails only with the listener.
func (s *Socket) Read(buffer []byte) (int, error) {
	for {
		client := s.current()
		if client == nil {
			var err error
			if client, err = s.listener.Accept(); err != nil {
				return 0, err
			}
			s.connect(client)
			s.attach()
		}
		if n, _ := client.Read(buffer); n > 0 {
			return n, nil
		}
		client.Close()
		s.connect(nil)
	}
}

func (s *Socket) Write(text []byte) (int, error) {
	<-s.attached
	if client := s.current(); client != nil {
		return client.Write(text)
	}
	return len(text), nil
}

func (s *Socket) current() net.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client
}

func (s *Socket) connect(client net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client = client
}
