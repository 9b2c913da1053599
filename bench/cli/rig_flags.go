package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/setup"
	"meshbench/firmware/build"
	"meshbench/firmware/wire"
)

// rigFlags choose a rig and its firmware.
type rigFlags struct {
	Rig      string   `help:"local (emulated nodes, the default), docker (the same in containers) or hil (boards)." placeholder:"KIND" predictor:"rig"`
	Config   string   `help:"Rig file: boards for --rig hil, and hooks and notifications for any rig." placeholder:"RIG.yaml" type:"path"`
	Firmware string   `help:"The firmware's source, as DIR or DIR@REV; a built-in release: ideal (the default), ref, late or v2; a node executable; a container image; or for hil a folder of ESP-IDF builds to flash." placeholder:"BUILD" predictor:"release"`
	Timing   string   `help:"esp32s3 keeps a board's pace on the wall clock. By default source runs in simulated time, and emulated nodes are instant." placeholder:"MODEL" predictor:"timing"`
	Roles    []string `help:"Emulated nodes to start: any of coordinator, sensor, control and guardian (the default is all), or edge." placeholder:"ROLE" predictor:"role"`
	Files    string   `help:"Scripts, manifests and skills for emulated nodes, laid out as under /spiffs." placeholder:"DIR" type:"path"`
	lockFlag

	// compiled is set in a worker, which must run the very build that its run began with.
	compiled *build.Compiled
}

type lockFlag struct {
	WaitForLock time.Duration `help:"Wait this long for boards that another run is using." placeholder:"DURATION" json:"-"`
}

// lab checks the flags and the rig file, and starts nothing.
func (f rigFlags) lab(ctx context.Context, streams Streams) (setup.Lab, rigfile.File, error) {
	request, err := f.request(streams)
	if err != nil {
		return nil, rigfile.File{}, err
	}
	chosen, err := setup.Choose(ctx, request)
	return chosen, request.File, err
}

func (f rigFlags) request(streams Streams) (request setup.Request, err error) {
	request = setup.Request{Kind: setup.Kind(f.Rig), Firmware: f.Firmware, Timing: wire.Timing(f.Timing), Files: f.Files, Progress: streams.Err}
	request.WaitForLock, request.Compiled = max(0, f.WaitForLock), f.compiled
	if request.Roles, err = parseRoles(f.Roles); err != nil {
		return request, err
	}
	if request.File, err = rigfile.Read(f.Config); errors.Is(err, fs.ErrNotExist) {
		return request, fmt.Errorf("%w; `meshbench rig init` writes a rig file", err)
	} else if err != nil {
		return request, err
	}
	// Else a pass on the built-in nodes could be taken for one on the boards.
	if f.Rig == "" && len(request.File.Boards) > 0 {
		return request, fmt.Errorf("%s lists boards: add --rig hil to use them, or --rig local to use emulated nodes instead", f.Config)
	}
	self, err := os.Executable()
	request.BuiltInNode = []string{self, setup.NodeArgument}
	return request, err
}

func parseRoles(names []string) ([]wire.Role, error) {
	var roles []wire.Role
	for _, name := range names {
		role, err := rigfile.ParseRole(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	return roles, nil
}

func isRelease(name string) bool { return slices.Contains(setup.Releases(), name) }
