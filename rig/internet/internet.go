// Package internet stands in for the public services that the firmware calls, and
// for a proxy on the way to them. It is for a simulated world, where the boards'
// HTTPS is plain text. It dials nothing: a tunnel to any host ends at the stand-in.
package internet

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"meshbench/rig/event"
	"meshbench/rig/network"
)

// The hosts that the firmware's source names, and the proxy's.
const (
	BraveHost   = "api.search.brave.com"
	TavilyHost  = "api.tavily.com"
	WeatherHost = "restapi.amap.com"
	TimeHost    = "www.baidu.com"
	ProxyHost   = "proxy.bench"
)

const (
	webAddress   = "10.0.0.101:"
	proxyAddress = "10.0.0.102:"
)

// Hosts is for chip.Network. Until Open is called, they all refuse connections.
func Hosts() map[string]string {
	return map[string]string{
		BraveHost: webAddress, TavilyHost: webAddress, WeatherHost: webAddress, TimeHost: webAddress,
		ProxyHost: proxyAddress,
	}
}

// Port is the way by which a request came.
type Port int

// The services' two ports, and the proxy's.
const (
	HTTP    Port = 80
	HTTPS   Port = 443
	Connect Port = 3128
	SOCKS5  Port = 1080
)

// Request is what a service was asked. It may hold a key, so it is not in the run's recording.
type Request struct {
	Port Port
	// Tunnel is the "host:port" that the proxy was asked for, if the request came through it.
	Tunnel       string
	Method, Host string
	URL          *url.URL
	Header       http.Header
	Body         event.Payload
}

// GomegaString shows the request in a failure message.
func (r Request) GomegaString() string {
	return fmt.Sprintf("%s %s%s on port %d", r.Method, r.Host, r.URL, r.Port)
}

// Internet is all the services, and the proxy.
type Internet struct {
	server  *http.Server
	hangUp  context.CancelFunc
	serving sync.WaitGroup

	mu       sync.Mutex
	answers  []http.Handler
	proxy    Proxy
	requests []Request
}

// Open starts serving. Until Answer is called, nothing is found.
func Open(ctx context.Context, on network.Network) (*Internet, error) {
	ctx, cancel := context.WithCancel(ctx)
	in := &Internet{hangUp: cancel, answers: []http.Handler{http.NotFoundHandler()}, proxy: WillingProxy()}
	in.server = &http.Server{
		Handler: http.HandlerFunc(in.serve), ReadHeaderTimeout: time.Minute,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, callerKey{}, conn)
		},
	}
	for _, port := range []Port{HTTP, HTTPS, Connect, SOCKS5} {
		address := webAddress
		if port == Connect || port == SOCKS5 {
			address = proxyAddress
		}
		listener, err := on.Listen(ctx, address+strconv.Itoa(int(port)))
		if err != nil {
			in.Close()
			return nil, fmt.Errorf("the internet's stand-in: %w", err)
		}
		in.serving.Go(func() { _ = in.server.Serve(entrance{listener, ctx, in, port}) }) // it ends only on Close
	}
	return in, nil
}

// Close stops serving.
func (in *Internet) Close() {
	in.hangUp()
	_ = in.server.Close() // its listeners are in memory
	in.serving.Wait()
}

// Answer has the next requests served by these in turn, and any more by the last,
// whichever host they are for. It forgets the requests so far.
func (in *Internet) Answer(first http.Handler, later ...http.Handler) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.answers, in.requests = append([]http.Handler{first}, later...), nil
}

// Requests returns what has been asked since Answer was called.
func (in *Internet) Requests() []Request {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.requests
}

type callerKey struct{}

func (in *Internet) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the board has hung up
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	from, _ := r.Context().Value(callerKey{}).(caller)

	in.mu.Lock()
	answer := in.answers[min(len(in.requests), len(in.answers)-1)]
	in.requests = append(in.requests, Request{
		Port: from.port, Tunnel: from.tunnel,
		Method: r.Method, Host: r.Host, URL: r.URL, Header: r.Header, Body: event.Payload(body),
	})
	in.mu.Unlock()
	answer.ServeHTTP(w, r)
}
