package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"
)

// runLabel marks a run's network and containers with the run's name.
const runLabel = "meshbench.run"

// Network is one run's private network.
type Network struct {
	engine *Engine
	name   string
	// alive is held for as long as the run lives, however it ends.
	alive net.Listener

	subnet  netip.Prefix
	gateway netip.Addr
	ctx     context.Context // ends with the network
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// aliveAddress is an abstract socket: it needs no file, and dies with its holder.
func aliveAddress(name string) string { return "@" + name }

// NewNetwork makes a network from which nothing but the host can be reached.
func (e *Engine) NewNetwork(ctx context.Context) (_ *Network, err error) {
	n := &Network{engine: e, name: "meshbench-" + strings.ToLower(rand.Text()[:10])}
	if n.alive, err = new(net.ListenConfig).Listen(ctx, "unix", aliveAddress(n.name)); err != nil {
		return nil, fmt.Errorf("the docker rig needs a Linux host: %w", err)
	}
	n.ctx, n.stop = context.WithCancel(context.WithoutCancel(ctx))
	n.workers.Go(func() { n.accept(n.alive, func(net.Conn) {}) })
	defer func() {
		if err != nil {
			err = errors.Join(err, n.Close(context.WithoutCancel(ctx)))
		}
	}()

	// An internal network would publish no ports, so the way out is closed instead.
	_, err = e.api.NetworkCreate(ctx, n.name, client.NetworkCreateOptions{
		Driver: "bridge", Labels: map[string]string{runLabel: n.name},
		Options: map[string]string{"com.docker.network.bridge.enable_ip_masquerade": "false"},
	})
	if err != nil {
		return nil, err
	}
	made, err := e.api.NetworkInspect(ctx, n.name, client.NetworkInspectOptions{})
	for _, pool := range made.Network.IPAM.Config {
		if pool.Subnet.Addr().Is4() {
			n.subnet, n.gateway = pool.Subnet, pool.Gateway
		}
	}
	if err == nil && !n.gateway.IsValid() {
		err = errors.New("the run's network has no IPv4 gateway")
	}
	return n, err
}

// Offer makes a server on the host's loopback reachable from the network's
// containers and from nowhere else, and returns its address there.
func (n *Network) Offer(loopback string) (string, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: n.gateway.AsSlice()})
	if err != nil {
		return "", fmt.Errorf("the Docker engine must run on this host: %w", err)
	}
	n.workers.Go(func() {
		n.accept(listener, func(peer net.Conn) {
			// The host answers on this address to whoever has a route to it.
			if from, err := netip.ParseAddrPort(peer.RemoteAddr().String()); err == nil && n.subnet.Contains(from.Addr()) && from.Addr() != n.gateway {
				n.relay(peer, loopback)
			}
		})
	})
	return listener.Addr().String(), nil
}

func (n *Network) accept(listener net.Listener, serve func(net.Conn)) {
	context.AfterFunc(n.ctx, func() { _ = listener.Close() })
	for {
		peer, err := listener.Accept()
		if err != nil {
			return
		}
		n.workers.Go(func() {
			defer peer.Close()
			serve(peer)
		})
	}
}

// relay copies both ways until either side hangs up, which is all that errors mean here.
func (n *Network) relay(peer net.Conn, to string) {
	server, err := new(net.Dialer).DialContext(n.ctx, "tcp", to)
	if err != nil {
		return
	}
	hangUp := func() { _, _ = peer.Close(), server.Close() }
	defer context.AfterFunc(n.ctx, hangUp)()
	defer hangUp()
	n.workers.Go(func() {
		defer hangUp()
		_, _ = io.Copy(server, peer)
	})
	_, _ = io.Copy(peer, server)
}

// Close removes the network with its containers.
func (n *Network) Close(ctx context.Context) error {
	n.stop()
	n.workers.Wait()
	return n.engine.remove(ctx, n.name)
}

// Sweep removes the networks and containers of runs that have died.
func (e *Engine) Sweep(ctx context.Context) error {
	networks, err := e.api.NetworkList(ctx, client.NetworkListOptions{Filters: client.Filters{}.Add("label", runLabel)})
	for _, network := range networks.Items {
		name := network.Labels[runLabel]
		holder, dead := new(net.Dialer).DialContext(ctx, "unix", aliveAddress(name))
		if dead == nil {
			_ = holder.Close()
		} else if errors.Is(dead, syscall.ECONNREFUSED) {
			err = errors.Join(err, e.remove(ctx, name))
		}
	}
	return err
}

// remove takes a run's network last, since it is what Sweep looks for. Another
// sweep may be at the same work.
func (e *Engine) remove(ctx context.Context, run string) error {
	containers, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", runLabel+"="+run)})
	if err != nil {
		return err
	}
	var removals errgroup.Group
	for _, container := range containers.Items {
		removals.Go(func() error {
			_, err := e.api.ContainerRemove(ctx, container.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
			return err
		})
	}
	if err = removals.Wait(); err == nil {
		_, err = e.api.NetworkRemove(ctx, run, client.NetworkRemoveOptions{})
	}
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return nil
	}
	return err
}
