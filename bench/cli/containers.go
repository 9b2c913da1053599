package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"meshbench/rig"
	"meshbench/rig/docker"
)

// sweepCommand is started by a docker run, whose death closes its standard input.
type sweepCommand struct {
	Group string `arg:"" optional:""`
}

func (c sweepCommand) Run(ctx context.Context, streams Streams) error {
	if _, err := io.Copy(io.Discard, streams.In); err != nil {
		return err
	}
	// The dying run may yet have a request with the engine.
	if err := rig.Sleep(ctx, 200*time.Millisecond); err != nil {
		return err
	}
	engine, err := docker.Connect(ctx)
	if err != nil {
		return err
	}
	if c.Group != "" {
		err = engine.Remove(ctx, c.Group)
	}
	return errors.Join(err, engine.Sweep(ctx))
}

// relayCommand runs in a container beside each node of a docker run.
type relayCommand struct {
	Ports []uint16 `arg:""`
}

func (c relayCommand) Run(streams Streams) error {
	return docker.Relay(context.Background(), streams.In, streams.Out, c.Ports)
}
