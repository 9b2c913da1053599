package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"
)

const (
	// runLabel marks a run's containers with the run's name, and relayLabel those that are relays.
	runLabel   = "meshbench.run"
	relayLabel = "meshbench.relay"

	// firstServerPort is clear of a node's own ports, and of those that the system hands out.
	firstServerPort = 21000
)

// Group is one run's containers. None has a network: all that reaches or leaves a
// node passes through its relay.
type Group struct {
	engine *Engine
	name   string
	// servers maps the ports that nodes may dial to addresses on the host.
	servers map[uint16]string

	ctx     context.Context // ends with the group
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// NewGroup names a run's containers, and makes none yet.
func (e *Engine) NewGroup() *Group {
	g := &Group{engine: e, name: "meshbench-" + strings.ToLower(rand.Text()[:10]), servers: map[uint16]string{}}
	g.ctx, g.stop = context.WithCancel(context.Background())
	return g
}

// Name is what Remove takes.
func (g *Group) Name() string { return g.name }

// Offer lets the nodes reach a server on the host, and returns its address for
// them. All offers come before the first Start.
func (g *Group) Offer(server string) string {
	port := uint16(firstServerPort + len(g.servers))
	g.servers[port] = server
	return hostPort(relayAddress, port)
}

// Close removes the containers.
func (g *Group) Close(ctx context.Context) error {
	g.stop()
	g.workers.Wait()
	return g.engine.Remove(ctx, g.name)
}

// Sweep removes the containers of runs that have died. A relay exits when its run
// lets go of its standard input, so an exited relay shows a dead run to any user,
// namespace or host.
func (e *Engine) Sweep(ctx context.Context) error {
	relays, err := e.labelled(ctx, relayLabel)
	exited, alive := map[string]bool{}, map[string]bool{}
	for _, relay := range relays {
		switch run := relay.Labels[runLabel]; relay.State {
		case container.StateExited:
			exited[run] = true
		case container.StateRunning, container.StatePaused:
			alive[run] = true
		}
	}
	for run := range exited {
		if !alive[run] {
			err = errors.Join(err, e.Remove(ctx, run))
		}
	}
	return err
}

// Remove takes a run's relays last, since they are what Sweep goes by. Another
// sweep may be at the same work.
func (e *Engine) Remove(ctx context.Context, run string) error {
	containers, err := e.labelled(ctx, runLabel+"="+run)
	if err != nil {
		return err
	}
	for _, relays := range []bool{false, true} {
		var removals errgroup.Group
		for _, c := range containers {
			if _, isRelay := c.Labels[relayLabel]; isRelay == relays {
				removals.Go(func() error { return e.removeContainer(ctx, c.ID) })
			}
		}
		if err := removals.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) removeContainer(ctx context.Context, id string) error {
	_, err := e.api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return nil
	}
	return err
}

func (e *Engine) labelled(ctx context.Context, label string) ([]container.Summary, error) {
	containers, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", label)})
	return containers.Items, err
}

// create makes a container from an image that the engine has. Nothing is pulled.
func (g *Group) create(ctx context.Context, name string, config container.Config, host container.HostConfig) (id string, err error) {
	if config.Labels == nil {
		config.Labels = map[string]string{}
	}
	config.Labels[runLabel] = g.name
	host.Memory, host.NanoCPUs, host.PidsLimit = memoryLimit, nanoCPUs, new(int64(pidsLimit))
	host.CapDrop, host.SecurityOpt = []string{"ALL"}, []string{"no-new-privileges"}
	made, err := g.engine.api.ContainerCreate(ctx, client.ContainerCreateOptions{Name: g.name + "-" + name, Config: &config, HostConfig: &host})
	return made.ID, err
}
