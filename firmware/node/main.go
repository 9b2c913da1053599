// Package node is an emulated ESPAgent board: the firmware's behaviour, behind
// the same console, MQTT and HTTP wires.
package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"meshbench/firmware/board"
	"meshbench/firmware/board/uart"
	"meshbench/firmware/board/wiring"
	"meshbench/firmware/chip"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/wire"
)

// Main runs the node that the environment describes, and returns the exit status.
// That is a built-in release, unless the environment names a compiled program.
func Main() int {
	return wiring.Main(func(ctx context.Context, wires *wiring.Wires) error {
		if wires.Env.Program != "" {
			return chip.Run(ctx, wires)
		}
		idf.StartHeap()
		return run(ctx, wires)
	})
}

// machine is what outlives a boot.
type machine struct {
	wires   *wiring.Wires
	env     wire.NodeEnv
	release profile.Profile
	timing  board.Timing
	uart    *uart.UART
	board   *board.Board
	flash   *flash.Flash
}

// run is the wiring.Firmware of the built-in releases.
func run(ctx context.Context, wires *wiring.Wires) (err error) {
	m := &machine{wires: wires, env: wires.Env, board: wires.Board}
	if err := m.configure(); err != nil {
		return err
	}
	if m.flash, err = flash.Open(m.env.FlashDir); err != nil {
		return err
	}
	defer m.flash.Close()
	m.uart = uart.Open(wires.In, wires.Out, m.timing)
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
	if roles := wire.Roles(); !slices.Contains(roles, m.env.Role) {
		return fmt.Errorf("unknown role %q: use one of %v", m.env.Role, roles)
	}
	if m.release, err = profile.Release(m.env.Release); err != nil {
		return err
	}
	m.timing, err = board.TimingOf(m.env.Timing)
	return err
}
