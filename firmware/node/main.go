// Package node is an emulated ESPAgent board: the firmware's behaviour, behind
// the same console, MQTT and HTTP wires.
package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/caarlos0/env/v11"

	"meshbench/firmware/board"
	"meshbench/firmware/board/uart"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/wire"
)

// gcPercent lets the node's small heap grow ninefold between collections.
const gcPercent = 800

// Main runs the node that the environment describes until its console closes
// or it is interrupted. It returns the exit status: 2 if the node could not start.
func Main() int {
	// A node shares its host with three others and the harness. Waking a second
	// thread, or collecting often, costs it more than the work that it does.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(gcPercent)
	in, out := polled(syscall.Stdin), polled(syscall.Stdout)
	defer func() { _, _ = syscall.SetNonblock(syscall.Stdin, false), syscall.SetNonblock(syscall.Stdout, false) }()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	settings, err := env.ParseAs[wire.NodeEnv]()
	if err == nil {
		err = run(ctx, settings, in, out)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "espagent-node:", err)
		return 2
	}
	return 0
}

// polled makes a standard stream wait in the runtime's poller, and not on the one thread.
func polled(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true) // if it cannot, it blocks
	return os.NewFile(uintptr(fd), "console")
}

// machine is what outlives a boot.
type machine struct {
	env     wire.NodeEnv
	release profile.Profile
	timing  board.Timing
	uart    *uart.UART
	board   *board.Board
	flash   *flash.Flash
	// gateway is the chat channel's socket, or nil. Each boot listens on it anew.
	gateway *os.File
}

// run powers a node until ctx ends or its console closes.
func run(ctx context.Context, settings wire.NodeEnv, in io.Reader, out io.Writer) (err error) {
	ctx, powerOff := context.WithCancel(ctx)
	defer powerOff()
	m := &machine{env: settings, board: board.New(settings.Timing)}
	if err := m.configure(); err != nil {
		return err
	}
	dir := settings.FlashDir
	if dir == "" {
		if dir, err = os.MkdirTemp("", "espagent-flash-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	if m.flash, err = flash.Open(dir); err != nil {
		return err
	}
	defer m.flash.Close()
	if err := m.connect(ctx, in, out); err != nil {
		return err
	}
	defer m.uart.Close()

	for reset := board.PowerOn; ; reset = board.SoftwareReset {
		switch err := m.boot(ctx, reset); {
		case errors.Is(err, errRestart):
			m.board.Reset()
		case errors.Is(err, io.EOF), ctx.Err() != nil:
			return nil
		default:
			return err
		}
	}
}

func (m *machine) configure() (err error) {
	if roles := append(wire.MeshRoles(), wire.Edge); !slices.Contains(roles, m.env.Role) {
		return fmt.Errorf("unknown role %q: use one of %v", m.env.Role, roles)
	}
	if _, _, err := net.SplitHostPort(m.env.Broker); m.env.Broker != "" && err != nil {
		return fmt.Errorf("the broker must be host:port: %w", err)
	}
	if m.release, err = profile.Release(m.env.Release); err != nil {
		return err
	}
	m.timing, err = board.TimingOf(m.env.Timing)
	return err
}

// connect plugs in the wires that a reset leaves in place.
func (m *machine) connect(ctx context.Context, in io.Reader, out io.Writer) error {
	if m.env.Probe != "" {
		listener, err := listen(ctx, m.env.Probe)
		if err != nil {
			return fmt.Errorf("probe: %w", err)
		}
		go func() {
			if err := m.board.ServeProbe(ctx, listener); err != nil {
				fmt.Fprintln(os.Stderr, "espagent-node:", err)
			}
		}()
	}
	if m.env.Gateway != "" {
		listener, err := listen(ctx, m.env.Gateway)
		if err == nil {
			m.gateway, err = listener.File()
		}
		if err != nil {
			return fmt.Errorf("gateway: %w", err)
		}
	}
	if m.env.Console != "" {
		listener, err := listen(ctx, m.env.Console)
		if err != nil {
			return fmt.Errorf("console: %w", err)
		}
		socket := uart.NewSocket(listener)
		in, out = socket, socket
	}
	m.uart = uart.Open(in, out, m.timing)
	return nil
}

// listen opens "host:port", or takes over the inherited socket "fd:N", until ctx ends.
func listen(ctx context.Context, address string) (*net.TCPListener, error) {
	listener, err := openSocket(address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	if tcp, ok := listener.(*net.TCPListener); ok {
		return tcp, nil
	}
	return nil, fmt.Errorf("%s is not a TCP socket", address)
}

func openSocket(address string) (net.Listener, error) {
	number, inherited := strings.CutPrefix(address, "fd:")
	fd, err := strconv.ParseUint(number, 10, 31)
	if !inherited || err != nil {
		return net.Listen("tcp", address)
	}
	socket := os.NewFile(uintptr(fd), address)
	defer socket.Close()
	return net.FileListener(socket)
}
