package internet

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
)

// Proxy is the bytes with which the proxy answers. It serves the tunnel whatever
// they say, so that a board which ignores a refusal is seen to.
type Proxy struct {
	// Connect answers HTTP's CONNECT.
	Connect string
	// Method answers SOCKS5's greeting, and Grant its request.
	Method, Grant string
}

// WillingProxy asks for no login, and opens any tunnel.
func WillingProxy() Proxy {
	return Proxy{
		Connect: "HTTP/1.1 200 Connection established\r\nProxy-Agent: meshbench\r\nVia: 1.1 bench\r\n\r\n",
		Method:  "\x05\x00",
		Grant:   "\x05\x00\x00\x01\x0a\x00\x00\x66\x04\x38",
	}
}

// SetProxy changes the proxy's answers.
func (in *Internet) SetProxy(proxy Proxy) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.proxy = proxy
}

// caller is a connection that is ready for a request.
type caller struct {
	net.Conn
	port   Port
	tunnel string
}

// entrance accepts the callers of one port, after the proxy's handshake if it is one of the proxy's.
type entrance struct {
	net.Listener
	open     context.Context
	internet *Internet
	port     Port
}

func (e entrance) Accept() (net.Conn, error) {
	for {
		conn, err := e.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if tunnel, err := e.shakeHands(conn); err == nil {
			return caller{conn, e.port, tunnel}, nil
		}
		_ = conn.Close() // as a proxy does with what it cannot read
	}
}

func (e entrance) shakeHands(conn net.Conn) (tunnel string, err error) {
	defer context.AfterFunc(e.open, func() { _ = conn.Close() })()
	e.internet.mu.Lock()
	proxy := e.internet.proxy
	e.internet.mu.Unlock()
	switch e.port {
	case Connect:
		return proxy.connect(conn)
	case SOCKS5:
		return proxy.socks5(conn)
	default:
		return "", nil
	}
}

var errHandshake = errors.New("not a request for a tunnel")

func (p Proxy) connect(conn net.Conn) (string, error) {
	// The buffer swallows nothing, as a client waits for the answer.
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil || request.Method != http.MethodConnect {
		return "", errHandshake
	}
	_, err = io.WriteString(conn, p.Connect)
	return request.RequestURI, err
}

// socks5 is RFC 1928 for a client that offers to go without a login, and names its host.
func (p Proxy) socks5(conn net.Conn) (string, error) {
	const version, noLogin, connectByName = "\x05", 0, "\x05\x01\x00\x03"
	if methods, err := readCounted(conn, version); err != nil || bytes.IndexByte(methods, noLogin) < 0 {
		return "", errHandshake
	}
	if _, err := io.WriteString(conn, p.Method); err != nil {
		return "", err
	}
	var port uint16
	host, err := readCounted(conn, connectByName)
	if err != nil || binary.Read(conn, binary.BigEndian, &port) != nil {
		return "", errHandshake
	}
	_, err = io.WriteString(conn, p.Grant)
	return fmt.Sprintf("%s:%d", host, port), err
}

// readCounted reads a prefix and a count, and returns that many bytes more.
func readCounted(from io.Reader, prefix string) ([]byte, error) {
	head := make([]byte, len(prefix)+1)
	if _, err := io.ReadFull(from, head); err != nil || string(head[:len(prefix)]) != prefix {
		return nil, errHandshake
	}
	data := make([]byte, head[len(prefix)])
	_, err := io.ReadFull(from, data)
	return data, err
}
