// Package wiring makes a process into a node, as a [wire.NodeEnv] describes it:
// its console, probe, gateway and flash folder. The Go node and the chip both run on it.
package wiring

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"

	"github.com/caarlos0/env/v11"

	"meshbench/firmware/board"
	"meshbench/firmware/board/uart"
	"meshbench/firmware/wire"
)

// gcPercent lets a node's small heap grow ninefold between collections.
const gcPercent = 800

// Wires are what a reset leaves in place.
type Wires struct {
	// Env has a FlashDir, if need be a temporary one.
	Env   wire.NodeEnv
	Board *board.Board
	// In and Out are the console. In ends when the console closes.
	In  io.Reader
	Out io.Writer

	// gateway is the chat channel's socket, or nil.
	gateway *os.File
}

// Firmware runs on a node's wires until ctx ends or the console closes.
type Firmware func(context.Context, *Wires) error

// Main runs the node that the environment describes until its console closes
// or it is interrupted. It returns the exit status: 2 if the node could not run.
func Main(firmware Firmware) int {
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
		err = Run(ctx, settings, in, out, firmware)
	}
	if err != nil {
		complain(err)
		return 2
	}
	return 0
}

func complain(err error) { fmt.Fprintln(os.Stderr, "espagent-node:", err) }

// polled makes a standard stream wait in the runtime's poller, and not on the one thread.
func polled(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true) // if it cannot, it blocks
	return os.NewFile(uintptr(fd), "console")
}

// Run wires a node and runs its firmware. The console is in and out, unless the settings name a socket.
func Run(ctx context.Context, settings wire.NodeEnv, in io.Reader, out io.Writer, firmware Firmware) (err error) {
	if _, _, err := net.SplitHostPort(settings.Broker); settings.Broker != "" && err != nil {
		return fmt.Errorf("the broker must be host:port: %w", err)
	}
	ctx, unplug := context.WithCancel(ctx)
	defer unplug()
	w := &Wires{Env: settings, Board: board.New(settings.Timing), In: in, Out: out}
	if w.Env.FlashDir == "" {
		if w.Env.FlashDir, err = os.MkdirTemp("", "espagent-flash-"); err != nil {
			return err
		}
		defer os.RemoveAll(w.Env.FlashDir)
	}
	if err := w.connect(ctx); err != nil {
		return err
	}
	return firmware(ctx, w)
}

// ListenGateway opens the gateway's socket for one boot. It returns nil if the node has none.
func (w *Wires) ListenGateway() (net.Listener, error) {
	if w.gateway == nil {
		return nil, nil
	}
	return net.FileListener(w.gateway)
}

func (w *Wires) connect(ctx context.Context) error {
	if w.Env.Probe != "" {
		listener, err := listen(ctx, w.Env.Probe)
		if err != nil {
			return fmt.Errorf("probe: %w", err)
		}
		go func() {
			if err := w.Board.ServeProbe(ctx, listener); err != nil {
				complain(err)
			}
		}()
	}
	if w.Env.Gateway != "" {
		listener, err := listen(ctx, w.Env.Gateway)
		if err == nil {
			w.gateway, err = listener.File()
		}
		if err != nil {
			return fmt.Errorf("gateway: %w", err)
		}
	}
	if w.Env.Console != "" {
		listener, err := listen(ctx, w.Env.Console)
		if err != nil {
			return fmt.Errorf("console: %w", err)
		}
		socket := uart.NewSocket(listener)
		w.In, w.Out = socket, socket
	}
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
