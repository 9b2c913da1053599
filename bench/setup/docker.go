package setup

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"meshbench/bench/kernel"
	"meshbench/firmware/build"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/docker"
	"meshbench/rig/network"
)

const (
	imageService = "image"
	groupService = "containers"
)

// SweepArgument is the hidden command that waits for its standard input to
// close, and then removes the containers of the run that it names, and of dead runs.
const SweepArgument = "sweep"

// dockerLab runs each node in a container.
type dockerLab struct {
	emulation
	engine *docker.Engine
	// Either the user gave an image, or it is built from command.
	image   string
	command []string
	// relayImage holds meshbench itself.
	relayImage string

	group *docker.Group
	// inside is the nodes' environment, with the servers' addresses as they dial them.
	inside wire.NodeEnv
}

func newDocker(ctx context.Context, request Request) (*dockerLab, error) {
	e, err := newEmulation(request, Docker)
	if err != nil {
		return nil, err
	}
	l, name := &dockerLab{emulation: e}, e.request.Firmware
	if l.engine, err = docker.Connect(ctx); err != nil {
		return nil, err
	}
	if err := docker.CheckStatic(request.BuiltInNode[0]); err != nil {
		return nil, err
	}
	if request.isSource() {
		l.command, err = l.resolveSource(ctx, build.Host{Static: true})
		return l, err
	}
	if _, err := os.Stat(name); err == nil || slices.Contains(Releases(), name) {
		if l.command, err = l.resolveNode(); err != nil {
			return nil, err
		}
		return l, docker.CheckStatic(l.command[0])
	}
	if l.image, err = l.engine.ImageID(ctx, name); err != nil {
		return nil, fmt.Errorf("--firmware %s is no built-in release, no file or folder, and no image that the Docker engine has", name)
	}
	l.description.Build = report.Build{ID: strings.TrimPrefix(l.image, "sha256:")[:12], Label: name}
	return l, nil
}

// Services implements Lab.
func (l *dockerLab) Services(site *Site) []kernel.Service {
	l.prepare(site, network.TCP{})
	l.group = l.engine.NewGroup()
	services := []kernel.Service{
		site.brokerOn(anyLoopbackPort), site.llmOn(anyLoopbackPort), site.feishuOn(anyLoopbackPort), l.sweeper(),
		critical(imageService, nil, l.buildImages, nil),
		critical(groupService, []string{brokerService, llmService, feishuService},
			func(ctx context.Context) error { return l.startGroup(ctx, site) }, l.group.Close),
	}
	var nodes []string
	for i, role := range l.request.Roles {
		nodes = append(nodes, role.Short()+" container")
		services = append(services, critical(nodes[i], []string{imageService, groupService}, func(ctx context.Context) error {
			options := docker.Options{Image: l.image, RelayImage: l.relayImage, Env: l.inside, Flash: l.flash}
			options.Env.Role, options.Env.Program = role, l.programs[role]
			node, err := l.group.Start(ctx, options, site.Setup.Recorder)
			if err == nil {
				site.Setup.Attachments[i] = node.Attachment(rig.ConsoleRestart())
			}
			return err
		}, nil))
	}
	return append(services, site.rigAfter(nodes...))
}

func (l *dockerLab) buildImages(ctx context.Context) (err error) {
	// The built-in releases, and the node that hosts a compiled program, are
	// meshbench itself, so they share the relays' image.
	if slices.Equal(l.command, l.request.BuiltInNode) {
		l.image, err = l.engine.Image(ctx, l.command, l.executableID)
		l.relayImage = l.image
		return err
	}
	own, err := contentID(l.request.BuiltInNode[0])
	if err != nil {
		return err
	}
	if l.relayImage, err = l.engine.Image(ctx, l.request.BuiltInNode, own); err != nil || l.command == nil {
		return err
	}
	l.image, err = l.engine.Image(ctx, l.command, l.executableID)
	return err
}

func (l *dockerLab) startGroup(ctx context.Context, site *Site) error {
	if err := l.engine.Sweep(ctx); err != nil {
		return fmt.Errorf("removing what dead runs left: %w", err)
	}
	offerHTTP := func(url string) string { return "http://" + l.group.Offer(strings.TrimPrefix(url, "http://")) }
	l.inside = l.env
	l.inside.Broker = l.group.Offer(site.Broker.Address())
	l.inside.LLMURL, l.inside.FeishuURL = offerHTTP(site.Setup.LLM.URL()), offerHTTP(site.Setup.Feishu.URL())
	return nil
}

// sweeper is a process that outlives a killed run just long enough to remove its containers.
func (l *dockerLab) sweeper() kernel.Service {
	var cmd *exec.Cmd
	var stdin io.Closer
	return kernel.Service{
		Name: "container sweeper",
		Start: func(context.Context) (err error) {
			cmd = exec.Command(l.request.BuiltInNode[0], SweepArgument, l.group.Name())
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			if stdin, err = cmd.StdinPipe(); err != nil {
				return err
			}
			return cmd.Start()
		},
		Stop: func(context.Context) error {
			_, _ = cmd.Process.Kill(), cmd.Wait() // it has nothing to do after an orderly end
			_ = stdin.Close()
			return nil
		},
	}
}
