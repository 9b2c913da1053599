package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"meshbench/bench/setup"
)

type rigCommands struct {
	Rig struct {
		Up     rigUp     `cmd:"" help:"Start emulated nodes, and leave their consoles free."`
		Init   rigInit   `cmd:"" help:"Find your boards, and write a rig file for them."`
		Switch rigSwitch `cmd:"" hidden:"" help:"The power command in the file that rig up writes."`
	} `cmd:"" help:"Set a bench up."`
	Doctor doctorCommand `cmd:"" help:"Restart the boards, check ports, Wi-Fi, broker and LLM route, and say what to fix."`
}

type rigUp struct {
	ConfigOut string   `required:"" type:"path" placeholder:"RIG.yaml" help:"Where to write their rig file once they are ready. It is removed when they stop."`
	Firmware  string   `help:"The firmware's source, as DIR or DIR@REV; ideal (the default), ref, late or v2; or a node executable." placeholder:"BUILD" predictor:"release"`
	Timing    string   `help:"instant (the default) or esp32s3. Source always keeps esp32s3." placeholder:"MODEL" predictor:"timing"`
	Roles     []string `help:"Any of coordinator, sensor, control and guardian (the default is all), or edge." placeholder:"ROLE" predictor:"role"`
}

func (c rigUp) Run(ctx context.Context, streams Streams) error {
	request, err := setup.Target{Firmware: c.Firmware, Timing: c.Timing, Roles: c.Roles}.ReadRig(streams.Err)
	if err != nil {
		return badInput(err)
	}
	nodes, err := setup.NewStandalone(ctx, request, request.BuiltInNode[0], "rig", "switch")
	if err != nil {
		return badInput(err)
	}
	file, err := c.claim()
	if err != nil {
		return badInput(err)
	}
	defer file.Cleanup() //nolint:errcheck // it only removes a file that was never finished

	var written []byte
	err = nodes.Serve(ctx, func(text []byte) error {
		written = text
		if _, err := file.Write(written); err != nil {
			return err
		}
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
		fmt.Fprintf(streams.Out, "The emulated nodes are ready. Until Ctrl-C, test them with:\n  meshbench run --rig hil --config %s\n", c.ConfigOut)
		return nil
	})
	if now, _ := os.ReadFile(c.ConfigOut); written != nil && bytes.Equal(now, written) {
		err = errors.Join(err, os.Remove(c.ConfigOut))
	}
	if ctx.Err() != nil && written == nil {
		return nil
	}
	return err
}

// claim clears the way for the rig file, whose appearance says that the nodes are ready.
func (c rigUp) claim() (*renameio.PendingFile, error) {
	if err := setup.RemoveStandaloneFile(c.ConfigOut); err != nil {
		return nil, err
	}
	dir := filepath.Dir(c.ConfigOut)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return renameio.NewPendingFile(c.ConfigOut, renameio.WithTempDir(dir), renameio.WithPermissions(0o644))
}

type rigSwitch struct {
	Socket string `arg:""`
	Role   string `arg:""`
	State  string `arg:"" enum:"on,off"`
}

func (c rigSwitch) Run(ctx context.Context) error {
	return setup.Switch(ctx, c.Socket, c.Role, c.State)
}
