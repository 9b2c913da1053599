// Package setup is the composition root of a rig: for each kind, it says which
// services make one up.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/journal"
	"meshbench/bench/kernel"
	"meshbench/firmware/build"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
)

// Kind is a kind of rig.
type Kind string

// The kinds of rig.
const (
	Local  Kind = "local"
	Docker Kind = "docker"
	HIL    Kind = "hil"
)

// Request is the rig that a user asked for.
type Request struct {
	Kind Kind
	// Firmware is a built-in release, or whatever else the kind of rig can run.
	Firmware string
	Timing   wire.Timing
	// WallClock keeps source out of simulated time, for a run that talks to the outside.
	WallClock bool
	// Roles are the emulated nodes to start; none means the full mesh.
	Roles []wire.Role
	File  rigfile.File
	// Skills are files to add to the skills of emulated nodes, as flashing would on boards.
	Skills []string
	// Files is a folder whose files are added likewise, laid out as under /spiffs.
	Files string
	// Compiled, if set, is Firmware's source as it was compiled earlier in the run.
	Compiled *build.Compiled
	// BuiltInNode is the command that runs the built-in releases.
	BuiltInNode []string
	// LLM, if set, names the real model or the recording that is behind the agent.
	LLM string
	// Reservation, if set, is shared with other labs that take turns on the same boards.
	Reservation *Reservation
	// WaitForLock is how long to wait for boards that another process holds.
	WaitForLock time.Duration
	// Progress is told of steps that take long.
	Progress io.Writer
}

// Lab is a rig that has been asked for and checked, but not touched.
type Lab interface {
	// Describe may know more once the rig is up. A build that is known only from
	// the boards has no id until then.
	Describe() Description
	// Services returns what makes up the rig, RigService among them.
	Services(*Site) []kernel.Service
	// Simulator is nil on the wall clock. In simulated time it takes the place of the services.
	Simulator() *Simulator
	// Reserve keeps other processes off the lab's boards until release is called.
	// A lab also reserves them while it is up.
	Reserve(ctx context.Context) (release func(), err error)
	// Reload reads Request.Files again and puts them on the nodes of a rig that is up, or
	// returns ErrNoReload. The nodes must then be restarted, as they cache what they have read.
	Reload() error
}

// ErrNoReload means that a rig takes new files only when it starts.
var ErrNoReload = errors.New("the rig cannot reload files")

// Description is what a report says of a rig and its firmware.
type Description struct {
	Build report.Build
	Rig   report.Rig
	// Paced is set if the nodes keep a board's time on the wall clock.
	Paced bool
	// Notes are caveats for the report.
	Notes []string
	// Gauges are facts of the build, such as its size, recorded in each round.
	Gauges []journal.Series
}

// ErrFirmware marks a failure to start that is certainly the firmware's fault.
var ErrFirmware = errors.New("the firmware does not run")

// Choose checks a request. An error is the user's to mend, or docker.ErrNoEngine.
func Choose(ctx context.Context, request Request) (Lab, error) {
	switch request.Kind {
	case Local, "":
		if request.isSource() && request.Timing == "" && !request.WallClock {
			return newSource(ctx, request)
		}
		return newLocal(ctx, request)
	case Docker:
		return newDocker(ctx, request)
	case HIL:
		return newHIL(request)
	}
	return nil, fmt.Errorf("there is no rig %q: use %s, %s or %s", request.Kind, Local, Docker, HIL)
}

// critical is a service that the rig cannot do without.
func critical(name string, needs []string, start func(context.Context) error, stop func(context.Context) error) kernel.Service {
	return kernel.Service{Name: name, Needs: needs, Critical: true, Start: start, Stop: stop}
}
