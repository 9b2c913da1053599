package setup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"meshbench/bench/config/rigfile"
	"meshbench/firmware/build"
	"meshbench/firmware/wire"
)

// Target is a rig and its firmware in the user's words. Its fields are the flags
// of the same names, and a run's journal stores them under those names.
type Target struct {
	Rig, Config, Firmware, Timing string
	Roles                         []string
	Files                         string
	WaitForLock                   time.Duration `json:"-"`
}

// ReadRig checks the target and reads its rig file.
func (t Target) ReadRig(progress io.Writer) (request Request, err error) {
	request = Request{
		Kind: Kind(t.Rig), Firmware: t.Firmware, Timing: wire.Timing(t.Timing), Files: t.Files,
		WaitForLock: max(0, t.WaitForLock), Progress: progress,
	}
	if slices.Contains(Releases(), t.Firmware) && build.IsProject(t.Firmware) {
		return request, fmt.Errorf("%s is both a built-in release and a project here: write ./%[1]s for the project, or run the release from another folder", t.Firmware)
	}
	for _, name := range t.Roles {
		role, err := rigfile.ParseRole(name)
		if err != nil {
			return request, err
		}
		if !slices.Contains(request.Roles, role) {
			request.Roles = append(request.Roles, role)
		}
	}
	if request.File, err = rigfile.Read(t.Config); errors.Is(err, fs.ErrNotExist) {
		return request, fmt.Errorf("%w; `meshbench rig init` writes a rig file", err)
	} else if err != nil {
		return request, err
	}
	// Else a pass on the built-in nodes could be taken for one on the boards.
	if t.Rig == "" && len(request.File.Boards) > 0 {
		return request, fmt.Errorf("%s lists boards: add --rig hil to use them, or --rig local to use emulated nodes instead", t.Config)
	}
	self, err := os.Executable()
	request.BuiltInNode = []string{self, NodeArgument}
	return request, err
}
