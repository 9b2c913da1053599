package setup

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"meshbench/rig"
	"meshbench/rig/chat"
)

// relayFeishu serves the address that the nodes dial. It passes them on to a run's
// stand-in at runAddress, and between runs to one of its own, so that the
// Coordinator's console is not filled with refused connections.
func relayFeishu(ctx context.Context, nodesAddress, runAddress string, setup rig.Setup) (stop func() error, err error) {
	idle, err := chat.ListenFeishu(ctx, setup.Network, anyLoopbackPort, setup.Recorder)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", nodesAddress)
	if err != nil {
		return nil, errors.Join(err, idle.Close())
	}
	// The Host header stays, so the long connection comes this way too.
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: runAddress})
	relay.ErrorLog = log.New(io.Discard, "", 0) // a node that reboots hangs up in mid-request
	relay.Transport = &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if conn, err := new(net.Dialer).DialContext(ctx, network, address); err == nil {
			return conn, nil
		}
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(idle.URL(), "http://"))
	}}
	server := &http.Server{Handler: relay, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends only on Close
	return func() error { return errors.Join(server.Close(), idle.Close()) }, nil
}
