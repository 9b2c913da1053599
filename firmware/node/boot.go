package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"meshbench/firmware/board"
	"meshbench/firmware/node/brain"
	"meshbench/firmware/node/hardware"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/shell"
	"meshbench/firmware/wire"
)

var errRestart = errors.New("restart")

// firmware is one boot.
type firmware struct {
	*machine
	system   *idf.System
	identity mesh.Identity
	// tasks holds every goroutine of the boot, so that none outlives it.
	tasks   *idf.Tasks
	restart func()

	mesh     *mesh.Node
	brain    *brain.Brain
	commands []shell.Command
	// leastHeap is the least free heap that heap_info has seen.
	leastHeap idf.Heap
	online    atomic.Bool
}

// boot runs the firmware once, and returns why it ended.
func (m *machine) boot(ctx context.Context, reset board.Reset) error {
	ctx, end := context.WithCancelCause(ctx)
	console := bootConsole{ended: ctx.Done(), uart: m.uart}
	f := &firmware{
		machine: m, system: idf.Boot(console), identity: mesh.StockIdentity(m.env.Role, m.env.NodeID),
		tasks: idf.NewTasks(ctx), restart: func() { end(errRestart) },
	}
	defer f.tasks.Close()
	defer end(nil)

	f.printBootloader(ctx, console, reset)
	f.printApplication()
	gateway, err := m.wires.ListenGateway()
	if err != nil {
		return fmt.Errorf("gateway: %w", err)
	}
	if gateway != nil {
		defer gateway.Close()
	}
	f.compose(gateway)
	repl := shell.Open(ctx, m.uart.Input(), console, m.timing.TerminalProbe)
	f.system.Log("cli").Infof("Serial CLI started")
	f.startSwing()
	f.tasks.Go(f.goOnline)
	return repl.Serve(ctx, f.commands)
}

func (f *firmware) startSwing() {
	switch log := f.system.Log("ESPAgent"); {
	case !f.identity.ActsAs(wire.Control):
		log.Infof("Boot servo demo skipped for role=%s", f.identity.Role)
	case f.release.Devices.SwingsServoAtBoot:
		f.tasks.Go(func(ctx context.Context) { hardware.SwingServo(ctx, f.board, f.system) })
	default:
		log.Infof("Boot servo demo disabled")
	}
}

// goOnline is the part of a boot that goes on behind the prompt.
func (f *firmware) goOnline(ctx context.Context) {
	log := f.system.Log("ESPAgent")
	log.Infof("Waiting for WiFi connection...")
	if !idf.Delay(ctx, f.timing.WiFiJoin) {
		return
	}
	f.brain.Start()
	f.online.Store(true)
	f.system.Log("wifi").Infof("Connected! IP: %s", address)
	log.Infof("WiFi connected: %s", address)
	log.Infof("All services started!")
	log.Infof("ESPAgent is ready. Type 'help' for CLI commands.")
	f.mesh.Run(ctx)
}

// bootConsole is the UART for as long as a boot lasts. What its tasks print
// while they wind down, a board would never have got to.
type bootConsole struct {
	ended <-chan struct{}
	uart  io.Writer
}

func (c bootConsole) Write(text []byte) (int, error) {
	select {
	case <-c.ended:
		return len(text), nil
	default:
		return c.uart.Write(text)
	}
}
