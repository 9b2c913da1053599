package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/record"
)

// What a node's container is given, as docs/containers.md promises to images.
const (
	flashFolder = "flash"
	user        = "65532:65532"
	memoryLimit = 512 << 20
	nanoCPUs    = 1e9
	pidsLimit   = 256

	consolePort = "7000"
	probePort   = "7001"
	gatewayPort = "7002"
)

const dialEvery = 10 * time.Millisecond

// Options describe one node.
type Options struct {
	Image string
	// Env configures it. The node's folder and addresses are filled in.
	Env wire.NodeEnv
	// Flash is what its /spiffs starts with.
	Flash fs.FS
}

// Node is a container with its wires. It goes with its network.
type Node struct {
	network   *Network
	container testcontainers.Container
	role      wire.Role
	recorder  *record.Recorder
	// published maps each port to its address on the host's loopback.
	published map[string]netip.AddrPort

	mu sync.Mutex
	// life is nil while the container is off. Its cause is how it ended by itself.
	life    context.Context
	cutLife context.CancelCauseFunc
}

// Start makes a node's container, and switches it on.
func (n *Network) Start(ctx context.Context, options Options, recorder *record.Recorder) (*Node, error) {
	node := &Node{network: n, role: options.Env.Role, recorder: recorder, published: map[string]netip.AddrPort{}}
	flash, err := flashArchive(options.Flash)
	if err != nil {
		return nil, err
	}
	if node.container, err = n.engine.provider.CreateContainer(ctx, node.request(options)); err != nil {
		return nil, err
	}
	upload := client.CopyToContainerOptions{DestinationPath: "/", Content: flash}
	if _, err := n.engine.api.CopyToContainer(ctx, node.id(), upload); err != nil {
		return nil, err
	}
	return node, node.On(ctx)
}

func (n *Node) request(options Options) testcontainers.ContainerRequest {
	env := options.Env
	env.FlashDir, env.Console, env.Probe, env.Gateway = "/"+flashFolder, ":"+consolePort, ":"+probePort, ":"+gatewayPort
	request := testcontainers.ContainerRequest{
		Image: options.Image, Name: n.network.name + "-" + n.role.Short(), Networks: []string{n.network.name},
		Labels:         map[string]string{runLabel: n.network.name},
		ConfigModifier: func(config *container.Config) { config.User, config.Env = user, env.Environ() },
	}
	bindings := network.PortMap{}
	for _, port := range []string{consolePort, probePort, gatewayPort} {
		address := freeAddress()
		n.published[port], request.ExposedPorts = address, append(request.ExposedPorts, port+"/tcp")
		bindings[network.MustParsePort(port+"/tcp")] = []network.PortBinding{{HostIP: address.Addr(), HostPort: strconv.Itoa(int(address.Port()))}}
	}
	request.HostConfigModifier = func(host *container.HostConfig) {
		host.PortBindings, host.NetworkMode = bindings, container.NetworkMode(n.network.name)
		host.Memory, host.NanoCPUs, host.PidsLimit = memoryLimit, nanoCPUs, new(int64(pidsLimit))
		host.CapDrop, host.SecurityOpt = []string{"ALL"}, []string{"no-new-privileges"}
	}
	return request
}

// freeAddress picks a port below those that the system hands out, so that it is
// still free when a container comes back. One that Docker picks would change.
func freeAddress() netip.AddrPort {
	const first, count = 10000, 22000
	for {
		address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(first+nextPort.Add(1)%count))
		if listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(address)); !errors.Is(err, syscall.EADDRINUSE) {
			_ = listener.Close() // any other error shows when Docker binds it
			return address
		}
	}
}

// nextPort starts at random, so that runs side by side look in different places.
var nextPort = func() *atomic.Uint32 {
	var next atomic.Uint32
	next.Store(rand.Uint32())
	return &next
}()

func (n *Node) id() string { return n.container.GetContainerID() }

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
		ProbeAddress: n.published[probePort].String(), Gateway: n.published[gatewayPort].String(),
	}
}

// On starts the container, unless it is running.
func (n *Node) On(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.life != nil {
		return nil
	}
	if _, err := n.network.engine.api.ContainerStart(ctx, n.id(), client.ContainerStartOptions{}); err != nil {
		return err
	}
	life, cut := context.WithCancelCause(n.network.ctx)
	n.life, n.cutLife = life, cut
	n.network.workers.Go(func() { n.mourn(life, cut) })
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
	api := n.network.engine.api
	if _, err := api.ContainerKill(ctx, n.id(), client.ContainerKillOptions{}); err != nil && !errdefs.IsConflict(err) {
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
	wait := n.network.engine.api.ContainerWait(ctx, n.id(), client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case result := <-wait.Result:
		return result.StatusCode, nil
	case err := <-wait.Error:
		return 0, err
	}
}

// mourn tells of a container that ends without being switched off.
func (n *Node) mourn(life context.Context, cut context.CancelCauseFunc) {
	status, err := n.exit(life)
	if err != nil || life.Err() != nil {
		return
	}
	var output []byte
	if logs, err := n.container.Logs(life); err == nil {
		output, _ = io.ReadAll(logs) // what could be read is shown
		_ = logs.Close()
	}
	death := rig.Death(n.role, fmt.Sprintf("exit status %d", status), output)
	n.recorder.Note(death)
	cut(errors.New(death.Incident.Detail))
}

// dial returns once the node has spoken, since Docker accepts a connection to a
// published port before anything listens behind it.
func (n *Node) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	life := n.currentLife()
	if life == nil {
		return nil, errors.New("the container is off")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("its console said nothing for a minute"))
	defer cancel()
	for {
		if console, err := firstWords(ctx, n.published[consolePort].String()); err == nil {
			return console, nil
		}
		if err := errors.Join(rig.Sleep(ctx, dialEvery), context.Cause(life)); err != nil {
			return nil, err
		}
	}
}

func firstWords(ctx context.Context, address string) (io.ReadWriteCloser, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	first := make([]byte, 1)
	if _, err := io.ReadFull(conn, first); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return struct {
		io.Reader
		io.WriteCloser
	}{io.MultiReader(strings.NewReader(string(first)), conn), conn}, nil
}
