package docker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/record"
)

// What a node's container is given, as docs/reference.md promises to images.
const (
	flashFolder = "flash"
	programFile = "program"
	user        = "65532:65532"
	memoryLimit = 512 << 20
	nanoCPUs    = 1e9
	pidsLimit   = 256

	consolePort = 7000
	probePort   = 7001
	gatewayPort = 7002
)

const dialEvery = 10 * time.Millisecond

// Options describe one node.
type Options struct {
	// Image is the node's, and RelayImage one that Engine.Image made of meshbench itself.
	Image, RelayImage string
	// Env configures it. The node's folder and addresses are filled in, and a
	// Program, which must be static, is copied into its container.
	Env wire.NodeEnv
	// Flash is what its /spiffs starts with.
	Flash fs.FS
}

// Node is a container with its wires. It goes with its group.
type Node struct {
	group    *Group
	id       string
	role     wire.Role
	recorder *record.Recorder
	// published maps each port to its address on the host's loopback.
	published map[uint16]string

	mu sync.Mutex
	// life is nil while the container is off. Its cause is how it ended by itself.
	life    context.Context
	cutLife context.CancelCauseFunc
}

// Start makes a node's container and its relay, and switches them on.
func (g *Group) Start(ctx context.Context, options Options, recorder *record.Recorder) (*Node, error) {
	node := &Node{group: g, role: options.Env.Role, recorder: recorder, published: map[uint16]string{}}
	files, err := nodeArchive(options.Flash, options.Env.Program)
	if err != nil {
		return nil, err
	}
	relay, link, err := g.startRelay(ctx, options.RelayImage, node.role.Short())
	if err != nil {
		return nil, err
	}
	for _, port := range []uint16{consolePort, probePort, gatewayPort} {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		node.published[port] = listener.Addr().String()
		g.workers.Go(func() { link.forward(listener, port) })
	}

	env := options.Env
	env.FlashDir, env.Console, env.Probe, env.Gateway = "/"+flashFolder, hostPort("", consolePort), hostPort("", probePort), hostPort("", gatewayPort)
	if env.Program != "" {
		env.Program = "/" + programFile
	}
	node.id, err = g.create(ctx, node.role.Short(), container.Config{Image: options.Image, User: user, Env: env.Environ()},
		container.HostConfig{NetworkMode: container.NetworkMode("container:" + relay)})
	if err != nil {
		return nil, err
	}
	upload := client.CopyToContainerOptions{DestinationPath: "/", Content: files}
	if _, err := g.engine.api.CopyToContainer(ctx, node.id, upload); err != nil {
		return nil, err
	}
	return node, node.On(ctx)
}

// Attachment is how a rig reaches the node. A soft reset is far quicker than a
// container's start, so it is tried first.
func (n *Node) Attachment(soft rig.Reset) rig.Attachment {
	viaConsole := soft.Do
	soft.Do = func(ctx context.Context, b *rig.Board) error {
		if life := n.currentLife(); life == nil || life.Err() != nil {
			return rig.PowerCycle(n).Do(ctx, b)
		}
		return viaConsole(ctx, b)
	}
	return rig.Attachment{
		Name: n.role.Short() + " container", Label: n.role, Dial: n.dial, Power: n, Resets: []rig.Reset{soft, rig.PowerCycle(n)},
		ProbeAddress: n.published[probePort], Gateway: n.published[gatewayPort],
	}
}

// On starts the container, unless it is running.
func (n *Node) On(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.life != nil {
		return nil
	}
	if _, err := n.group.engine.api.ContainerStart(ctx, n.id, client.ContainerStartOptions{}); err != nil {
		return err
	}
	life, cut := context.WithCancelCause(n.group.ctx)
	n.life, n.cutLife = life, cut
	n.group.workers.Go(func() { n.reportExit(life, cut) })
	return nil
}

// Off kills the container, as a power cut would.
func (n *Node) Off(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.life == nil {
		return nil
	}
	n.cutLife(nil)
	n.life = nil
	api := n.group.engine.api
	if _, err := api.ContainerKill(ctx, n.id, client.ContainerKillOptions{}); err != nil && !errdefs.IsConflict(err) {
		return err
	}
	_, err := n.exit(ctx)
	return err
}

func (n *Node) currentLife() context.Context {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.life
}

func (n *Node) exit(ctx context.Context) (status int64, err error) {
	wait := n.group.engine.api.ContainerWait(ctx, n.id, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case result := <-wait.Result:
		return result.StatusCode, nil
	case err := <-wait.Error:
		return 0, err
	}
}

// reportExit records a container that ends without being switched off.
func (n *Node) reportExit(life context.Context, cut context.CancelCauseFunc) {
	status, err := n.exit(life)
	if err != nil || life.Err() != nil {
		return
	}
	var output bytes.Buffer
	if logs, err := n.group.engine.api.ContainerLogs(life, n.id, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true}); err == nil {
		_, _ = stdcopy.StdCopy(&output, &output, logs) // what could be read is shown
		_ = logs.Close()
	}
	death := rig.Death(n.role, fmt.Sprintf("exit status %d", status), output.Bytes())
	n.recorder.Note(death)
	cut(errors.New(death.Incident.Detail))
}

// dial returns once the node has sent something, since a connection to a published port
// is accepted before anything listens behind it.
func (n *Node) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	life := n.currentLife()
	if life == nil {
		return nil, errors.New("the container is off")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("its console said nothing for a minute"))
	defer cancel()
	for {
		if console, err := dialAndAwaitOutput(ctx, n.published[consolePort]); err == nil {
			return console, nil
		}
		if err := errors.Join(rig.Sleep(ctx, dialEvery), context.Cause(life)); err != nil {
			return nil, err
		}
	}
}

func dialAndAwaitOutput(ctx context.Context, address string) (io.ReadWriteCloser, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	first := make([]byte, 1)
	if _, err := io.ReadFull(conn, first); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return duplex{io.MultiReader(bytes.NewReader(first), conn), conn}, nil
}
