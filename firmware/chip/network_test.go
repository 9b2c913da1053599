package chip_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	. "github.com/onsi/gomega"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
)

// peers serve connections by host name. Besides them, refusing.test resolves.
type peers map[string]func(net.Conn)

func (p peers) wire(config *chip.Config) {
	config.Network.Hosts = map[string]string{"refusing.test": "nobody"}
	for name := range p {
		config.Network.Hosts[name] = "address of " + name
	}
	config.Network.Dial = func(_ context.Context, address string) (net.Conn, error) {
		serve := p[strings.TrimPrefix(address, "address of ")]
		if serve == nil {
			return nil, syscall.ECONNREFUSED
		}
		near, far := net.Pipe()
		go serve(far)
		return near, nil
	}
}

// pipeServer accepts the connections that it is handed.
type pipeServer struct {
	calls  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newPipeServer() *pipeServer {
	return &pipeServer{calls: make(chan net.Conn), closed: make(chan struct{})}
}

func (l *pipeServer) Addr() net.Addr { return new(net.TCPAddr) }

func (l *pipeServer) Close() error { l.once.Do(func() { close(l.closed) }); return nil }

func (l *pipeServer) Accept() (net.Conn, error) {
	select {
	case conn := <-l.calls:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeServer) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	l.calls <- far
	return near, nil
}

// web serves one connection with HTTP.
func web(routes http.Handler) func(net.Conn) {
	return func(conn net.Conn) {
		l := newPipeServer()
		defer l.Close()
		go http.Serve(l, routes) //nolint:errcheck,gosec // it ends with the listener
		l.calls <- conn
	}
}

func staySilent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestWiFiJoinsAndSetsTheClock(t *testing.T) {
	firmware{file: "wifi.c"}.run(t, func(b *bench) {
		said := regexp.MustCompile(`time (\d+)`).FindStringSubmatch(b.finish())
		seconds, err := strconv.ParseInt(said[1], 10, 64)
		b.Expect(time.Unix(seconds, 0), err).To(BeTemporally("~", time.Now(), 2*time.Second))
	})
}

func TestAnAccessPointComesAndGoes(t *testing.T) {
	firmware{file: "access_point.c"}.run(t, func(b *bench) {
		b.await("joined\n")
		b.SetAccessPoint(chip.AccessPoint{SSID: "home", Password: "secret"})
		b.SetAccessPoint(chip.AccessPoint{Off: true})
		b.Expect(b.await("left 201\n")).To(HaveSuffix("left 200\nleft 201\n"))
		b.SetAccessPoint(chip.AccessPoint{SSID: "home", Password: "another"})
		b.await("left 15\n")
		b.SetAccessPoint(chip.AccessPoint{SSID: "home", Password: "secret"})
		b.await("joined\n")
	})
}

func TestSocketsBehaveAsLwIPs(t *testing.T) {
	var lastWords chan string
	flood := make([]byte, 1_000_000)
	for i := range flood {
		flood[i] = byte(i % 251)
	}
	network := peers{
		"echo.test":       func(conn net.Conn) { _, _ = io.Copy(conn, conn) },
		"deaf.test":       func(net.Conn) {},
		"flood.test":      func(conn net.Conn) { _, _ = conn.Write(flood); _ = conn.Close() },
		"last-words.test": func(conn net.Conn) { all, _ := io.ReadAll(conn); lastWords <- string(all) },
	}
	firmware{file: "sockets.c", adjust: network.wire}.run(t, func(b *bench) {
		lastWords = make(chan string, 1)
		b.finish()
		b.Expect(lastWords).To(Receive(Equal("goodbye")))
	})
}

func TestHTTPClientReportsWhatESPIDFDoes(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Answer", "42")
		fmt.Fprintf(w, "%s %s %s %s %s", r.Method, r.Host, r.RequestURI, r.Header["Content-Type"], body)
	})
	routes.HandleFunc("/chunks", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 3000)) })
	routes.HandleFunc("/private", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	routes.HandleFunc("/moved", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	routes.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	routes.HandleFunc("/hang-up", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	routes.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") })
	routes.HandleFunc("/stall", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		staySilent(w, r)
	})
	routes.HandleFunc("/silent", staySilent)
	firmware{file: "http_client.c", sanitized: true, adjust: peers{"web.test": web(routes)}.wire}.passes(t)
}

func echoMessages(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		OnPingReceived: func(context.Context, []byte) bool { return r.URL.Path != "/deaf" },
	})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	for {
		kind, data, err := conn.Read(r.Context())
		switch {
		case err != nil || string(data) == "cut":
			return
		case string(data) == "close":
			_ = conn.Close(websocket.StatusNormalClosure, "")
		default:
			_ = conn.Write(r.Context(), kind, data)
		}
	}
}

func TestWebSocketClientTalksPingsAndReconnects(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/echo", echoMessages)
	routes.HandleFunc("/deaf", echoMessages)
	routes.HandleFunc("/silent", staySilent)
	firmware{file: "websocket_client.c", sanitized: true, adjust: peers{"web.test": web(routes)}.wire}.passes(t)
}

func TestHTTPServerServesRequestsAndWebSockets(t *testing.T) {
	var gateway *pipeServer
	firmware{
		file: "http_server.c", sdkconfig: "CONFIG_HTTPD_WS_SUPPORT=y\nCONFIG_HTTPD_WS_POST_HANDSHAKE_CB_SUPPORT=y\n",
		adjust: func(config *chip.Config) {
			gateway = newPipeServer()
			config.Network.Listen = func(_ context.Context, port int) (net.Listener, error) {
				if port != wire.GatewayPort {
					return nil, syscall.EACCES
				}
				return gateway, nil
			}
		},
	}.run(t, func(b *bench) {
		b.Expect(b.await("serving\n")).NotTo(ContainSubstring("FAILED"))
		client := &http.Client{Transport: &http.Transport{DialContext: gateway.dial}}
		checkRequests(b, client)
		client.CloseIdleConnections()
		checkWebSockets(b, client)
		b.finish()
		b.Expect(gateway.closed).To(BeClosed())
	})
}

func checkRequests(b *bench, client *http.Client) {
	ask := func(method, path, body string) string {
		request, _ := http.NewRequestWithContext(b.t.Context(), method, "http://board"+path, strings.NewReader(body))
		response, err := client.Do(request)
		b.Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		time.Sleep(time.Second) // for the client to see whether the server hangs up
		return fmt.Sprint(response.StatusCode, response.Header["Content-Type"], response.Header["X-Uri"], string(text))
	}
	b.Expect(ask("POST", "/echo?a=1", "one")).To(Equal("201 [text/plain] [/echo?a=1]one"))
	b.Expect(ask("POST", "/echo", "two")).To(Equal("201 [text/plain] [/echo]two"))
	b.Expect(ask("POST", "/echo", strings.Repeat("x", 17))).To(Equal("400 [text/html] []too long"))
	b.Expect(ask("GET", "/echo", "")).To(HavePrefix("405"))
	b.Expect(ask("GET", "/missing", "")).To(HavePrefix("404"))
}

func checkWebSockets(b *bench, client *http.Client) {
	ctx := b.t.Context()
	read := func(conn *websocket.Conn) (string, error) { _, data, err := conn.Read(ctx); return string(data), err }
	say := func(conn *websocket.Conn, text string) {
		b.Expect(conn.Write(ctx, websocket.MessageText, []byte(text))).To(Succeed())
	}
	dial := func() *websocket.Conn {
		conn, _, err := websocket.Dial(ctx, "ws://board/", &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial owns the body
		b.Expect(err).NotTo(HaveOccurred())
		b.t.Cleanup(func() { _ = conn.CloseNow() })
		b.Expect(read(conn)).To(Equal("hi"))
		return conn
	}
	first, second := dial(), dial()
	say(second, "温度")
	b.Expect(read(second)).To(Equal("温度"))

	third := make(chan *websocket.Conn, 1)
	go func() { third <- dial() }()
	b.Consistently(third, time.Second).ShouldNot(Receive(), "the server has two sessions")
	say(first, "more than its buffer")
	b.Expect(read(first)).Error().To(HaveOccurred())
	say(<-third, "quit")
	b.Expect(read(second)).Error().To(HaveOccurred())
}
