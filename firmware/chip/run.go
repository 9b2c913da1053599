package chip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"meshbench/firmware/board"
	serial "meshbench/firmware/board/uart"
	"meshbench/firmware/board/wiring"
	"meshbench/firmware/wire"
)

// Run is the wiring.Firmware of a compiled program: one chip, on the wall clock.
func Run(ctx context.Context, wires *wiring.Wires) error {
	network, err := networkOf(wires)
	if err != nil {
		return err
	}
	flash, err := OpenFlash(wires.Env.FlashDir)
	if err != nil {
		return err
	}
	// The chip keeps the wire's pace. This only saves it from waiting for a reader.
	console := serial.Open(strings.NewReader(""), wires.Out, board.Timing{})
	defer console.Close()

	clock := board.NewClock(func() {})
	ticking, stop := context.WithCancel(context.Background())
	defer stop()
	go clock.Run(ticking)

	ended := make(chan error, 2) // by a fault, and by the console
	program := &Program{Executable: wires.Env.Program, Version: wire.HostVersion, Hash: wires.Env.ProgramID}
	defer program.Release()
	c := New(Config{
		Program: program, Clock: clock, Seed: rand.Uint64(), Board: wires.Board, Flash: flash, Network: network,
		Console: console.Send,
		Defect:  func(Defect) {}, // the console shows each, with its stack
		Fault:   func(err error) { ended <- err },
	})
	if err := c.On(ctx); err != nil {
		return err
	}
	go func() {
		c.typeFrom(wires.In)
		ended <- nil
	}()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	return errors.Join(err, c.Off(ctx))
}

// typeFrom reads no faster than the wire carries, so that a flood waits in its sender.
func (c *Chip) typeFrom(in io.Reader) {
	buffer := make([]byte, 4096)
	for {
		n, err := in.Read(buffer)
		_, _ = c.Write(buffer[:n]) // it cannot fail
		time.Sleep(time.Duration(n) * c.timing.ByteTime)
		if err != nil {
			return
		}
	}
}

// networkOf gives the firmware the servers that its environment names, and no others.
func networkOf(wires *wiring.Wires) (Network, error) {
	env, hosts := wires.Env, map[string]string{}
	for name, server := range map[string]string{wire.BrokerHost: env.Broker, wire.LLMHost: env.LLMURL, wire.FeishuHost: env.FeishuURL} {
		if server == "" {
			continue
		}
		hosts[name] = strings.TrimPrefix(server, "http://")
		if _, _, err := net.SplitHostPort(hosts[name]); err != nil || strings.Contains(hosts[name], "/") {
			return Network{}, fmt.Errorf("a compiled program needs its servers as http://host:port, and not %s", server)
		}
	}
	return Network{
		Hosts: hosts,
		Dial: func(ctx context.Context, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		},
		Listen: func(_ context.Context, port int) (net.Listener, error) {
			if port != wire.GatewayPort || env.Gateway == "" {
				return nil, fmt.Errorf("nothing calls port %d", port)
			}
			return wires.ListenGateway()
		},
	}, nil
}
