package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"meshbench/bench/kernel"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig/docker"
	"meshbench/rig/hil"
	"meshbench/rig/network"
)

const (
	imageService   = "image"
	networkService = "network"
)

// SweepArgument is the hidden command that waits for its standard input to
// close, and then removes the containers of dead runs.
const SweepArgument = "sweep"

// dockerLab runs each node in a container.
type dockerLab struct {
	emulation
	engine *docker.Engine
	// Either the user gave an image, or it is built from command.
	image   string
	command []string

	network *docker.Network
	// inside is the nodes' environment, with the servers' addresses on the network.
	inside wire.NodeEnv
}

func newDocker(request Request) (*dockerLab, error) {
	e, err := newEmulation(request, Docker)
	if err != nil {
		return nil, err
	}
	l, ctx, name := &dockerLab{emulation: e}, context.Background(), e.request.Firmware
	if l.engine, err = docker.Connect(ctx); err != nil {
		return nil, err
	}
	if _, err := os.Stat(name); err == nil || slices.Contains(Releases(), name) {
		if l.command, err = l.resolveNode(); err != nil {
			return nil, err
		}
		return l, docker.CheckStatic(l.command[0])
	}
	if l.image, err = l.engine.ImageID(ctx, name); err != nil {
		return nil, fmt.Errorf("--firmware %s is no built-in release, no file, and no image that the Docker engine has", name)
	}
	l.description.Build = report.Build{ID: strings.TrimPrefix(l.image, "sha256:")[:12], Label: name}
	return l, nil
}

// Services implements Lab.
func (l *dockerLab) Services(site *Site) []kernel.Service {
	l.prepare(site, network.TCP{})
	services := []kernel.Service{
		site.brokerOn(anyLoopbackPort), site.llmOn(anyLoopbackPort), site.feishuOn(anyLoopbackPort), l.sweeper(),
		critical(imageService, nil, l.buildImage, nil),
		critical(networkService, []string{brokerService, llmService, feishuService},
			func(ctx context.Context) error { return l.startNetwork(ctx, site) },
			func(ctx context.Context) error { return l.network.Close(ctx) }),
	}
	var nodes []string
	for i, role := range l.request.Roles {
		nodes = append(nodes, role.Short()+" container")
		services = append(services, critical(nodes[i], []string{imageService, networkService}, func(ctx context.Context) error {
			options := docker.Options{Image: l.image, Env: l.inside, Flash: l.flash}
			options.Env.Role = role
			node, err := l.network.Start(ctx, options, site.Setup.Recorder)
			if err == nil {
				site.Setup.Attachments[i] = node.Attachment(hil.ConsoleRestart())
			}
			return err
		}, nil))
	}
	return append(services, site.rigAfter(nodes...))
}

func (l *dockerLab) buildImage(ctx context.Context) (err error) {
	if l.command == nil {
		return nil
	}
	// The built-in releases are one executable, so they share an image.
	l.image, err = l.engine.Image(ctx, l.command, l.executableID)
	return err
}

func (l *dockerLab) startNetwork(ctx context.Context, site *Site) (err error) {
	if err := l.engine.Sweep(ctx); err != nil {
		return fmt.Errorf("removing what dead runs left: %w", err)
	}
	if l.network, err = l.engine.NewNetwork(ctx); err != nil {
		return err
	}
	offer := func(scheme, loopback string) string {
		address, failure := l.network.Offer(strings.TrimPrefix(loopback, scheme))
		err = errors.Join(err, failure)
		return scheme + address
	}
	l.inside = l.env
	l.inside.Broker, l.inside.LLMURL = offer("", site.Broker.Address()), offer("http://", site.Setup.LLM.URL())
	l.inside.FeishuURL = offer("http://", site.Setup.Feishu.URL())
	if err != nil {
		return errors.Join(err, l.network.Close(ctx))
	}
	return nil
}

// sweeper is a process that outlives a killed run just long enough to remove its containers.
func (l *dockerLab) sweeper() kernel.Service {
	var cmd *exec.Cmd
	var lifeline io.Closer
	return kernel.Service{
		Name: "container sweeper",
		Start: func(context.Context) (err error) {
			cmd = exec.Command(l.request.BuiltInNode[0], SweepArgument)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			if lifeline, err = cmd.StdinPipe(); err != nil {
				return err
			}
			return cmd.Start()
		},
		Stop: func(context.Context) error {
			_, _ = cmd.Process.Kill(), cmd.Wait() // it has nothing to do after an orderly end
			_ = lifeline.Close()
			return nil
		},
	}
}
