package cli

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// webServer serves HTTP in the background.
type webServer struct {
	url    string
	server http.Server
	// cause is set once ended is closed.
	ended chan struct{}
	cause error
}

func serve(address string, handler http.Handler) (*webServer, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &webServer{
		url:    fmt.Sprintf("http://%s/", listener.Addr()),
		server: http.Server{Handler: handler, ReadHeaderTimeout: time.Minute},
		ended:  make(chan struct{}),
	}
	go func() {
		defer close(s.ended)
		s.cause = s.server.Serve(listener)
	}()
	return s, nil
}

// check says why the server has stopped, if it has. It sends no request, which
// would take time from the trial under way.
func (s *webServer) check() error {
	select {
	case <-s.ended:
		return s.cause
	default:
		return nil
	}
}

// close also reports whatever had stopped the server before.
func (s *webServer) close() error {
	err := s.server.Close()
	if <-s.ended; !errors.Is(s.cause, http.ErrServerClosed) {
		return s.cause
	}
	return err
}
