package sim

import (
	"context"
	"fmt"
	"io"
	"net"

	"meshbench/firmware/board"
	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig"
)

const probePort = 7001

// Node is a board in the world, with the firmware on its chip.
type Node struct {
	*chip.Chip
	role    wire.Role
	index   int
	console *inbox

	unplugProbe func()
}

// NewNode wires a board, which stays off until it is first reset. Each has an index
// of its own, from 1. It fills in the config's clock, seed, board, network and console.
func (w *World) NewNode(index int, role wire.Role, config chip.Config) (*Node, error) {
	n := &Node{role: role, index: index, console: newInbox()}
	probe, err := w.Network().Listen(context.Background(), n.address(probePort))
	if err != nil {
		return nil, err
	}
	radio := host{world: w, actor: uint64(index), wireless: true}
	config.Clock, config.Actor, config.Seed = w.Clock, radio.actor, w.seed
	config.Board, config.Console = board.New(wire.ESP32S3), n.console.put
	config.Network.Dial = radio.Dial
	config.Network.Listen = func(ctx context.Context, port int) (net.Listener, error) {
		if port != wire.GatewayPort {
			return nil, fmt.Errorf("nothing calls port %d", port)
		}
		return radio.Listen(ctx, n.address(port))
	}
	n.Chip = chip.New(config)

	ctx, unplug := context.WithCancel(context.Background())
	n.unplugProbe = unplug
	go config.Board.ServeProbe(ctx, probe) //nolint:errcheck // an in-memory listener fails only when it is closed
	return n, nil
}

func (n *Node) address(port int) string { return fmt.Sprintf("10.0.0.%d:%d", n.index, port) }

// Attachment is how a rig reaches the node.
func (n *Node) Attachment() rig.Attachment {
	return rig.Attachment{
		Name: n.role.Short() + " node", Label: n.role, Power: n, Files: n.Files(), Resets: []rig.Reset{rig.PowerCycle(n)},
		ProbeAddress: n.address(probePort), Gateway: n.address(wire.GatewayPort), Usage: n.Usage, Profile: n.Profile,
		SetAccessPoint: n.SetAccessPoint,
		Dial: func(context.Context) (io.ReadWriteCloser, error) {
			return struct {
				io.ReadCloser
				io.Writer
			}{n.console, n.Chip}, nil
		},
	}
}

// Close switches the node off for good.
func (n *Node) Close(ctx context.Context) error {
	defer n.unplugProbe()
	return n.Off(ctx)
}
