package cli

import (
	"context"
	"io"
	"time"

	"meshbench/rig"
	"meshbench/rig/docker"
)

// sweepCommand is started by a docker run, whose death closes its standard input.
type sweepCommand struct{}

func (sweepCommand) Run(ctx context.Context, streams Streams) error {
	if _, err := io.Copy(io.Discard, streams.In); err != nil {
		return err
	}
	// The dying run may yet hold its sign of life, or have a request with the engine.
	if err := rig.Sleep(ctx, 200*time.Millisecond); err != nil {
		return err
	}
	engine, err := docker.Connect(ctx)
	if err != nil {
		return err
	}
	return engine.Sweep(ctx)
}
