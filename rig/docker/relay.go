package docker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"

	"github.com/hashicorp/yamux"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// RelayArgument is the hidden command that calls Relay.
const RelayArgument = "relay"

// relayAddress is where a node finds the run's servers. It is not 127.0.0.1, which
// firmware inside a chip emulator would take for its own.
const relayAddress = "192.168.254.1"

// Relay runs in a container with no network, whose interfaces a node shares. It
// joins the ports to the host's servers, and the host to the node's own ports,
// through its standard streams, until those close.
func Relay(ctx context.Context, in io.Reader, out io.Writer, ports []uint16) error {
	if err := addLoopbackAddress(net.ParseIP(relayAddress)); err != nil {
		return fmt.Errorf("take the address %s: %w", relayAddress, err)
	}
	listeners := map[uint16]net.Listener{}
	for _, port := range ports {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", hostPort(relayAddress, port))
		if err != nil {
			return err
		}
		listeners[port] = listener
	}
	t, err := newTunnel(duplex{in, unclosed{out}}, yamux.Server)
	if err != nil {
		return err
	}
	for port, listener := range listeners {
		go t.forward(listener, port)
	}
	t.deliver(ctx, func(port uint16) string { return hostPort(relayAddress, port) })
	return nil
}

// unclosed is a stream that closes with the process.
type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func hostPort(host string, port uint16) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// startRelay returns the container of a relay, and the tunnel to it, once it listens.
func (g *Group) startRelay(ctx context.Context, image, name string) (id string, _ tunnel, err error) {
	command := []string{executable, RelayArgument}
	for port := range g.servers {
		command = append(command, strconv.Itoa(int(port)))
	}
	id, err = g.create(ctx, name+"-relay",
		container.Config{Image: image, Entrypoint: command, Labels: map[string]string{relayLabel: ""}, AttachStdin: true, OpenStdin: true, StdinOnce: true},
		// The traffic holds keys, so the engine must not log it.
		container.HostConfig{NetworkMode: "none", CapAdd: []string{"NET_ADMIN"}, ReadonlyRootfs: true, LogConfig: container.LogConfig{Type: "none"}})
	if err != nil {
		return "", tunnel{}, err
	}
	streams, err := g.engine.api.ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return "", tunnel{}, err
	}
	stdout, demultiplexed := io.Pipe()
	hangUp := func() { _, _ = streams.Conn.Close(), stdout.Close() }
	context.AfterFunc(g.ctx, hangUp)
	defer context.AfterFunc(ctx, hangUp)()
	g.workers.Go(func() {
		var complaint bytes.Buffer
		_, err := stdcopy.StdCopy(demultiplexed, &complaint, streams.Reader)
		demultiplexed.CloseWithError(errors.Join(fmt.Errorf("it ended, and its last output was %q", &complaint), err))
	})

	if _, err := g.engine.api.ContainerStart(ctx, id, client.ContainerStartOptions{}); err != nil {
		return "", tunnel{}, err
	}
	t, err := newTunnel(duplex{stdout, streams.Conn}, yamux.Client)
	if err != nil {
		return "", tunnel{}, err
	}
	if _, err := t.Ping(); err != nil {
		_, cause := t.Accept() // which tells why the tunnel closed
		return "", tunnel{}, fmt.Errorf("the relay did not answer: %w", cause)
	}
	g.workers.Go(func() { t.deliver(g.ctx, func(port uint16) string { return g.servers[port] }) })
	return id, t, nil
}
