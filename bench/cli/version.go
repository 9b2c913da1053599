package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// commit is set by the Makefile, which also knows of builds that Go does not stamp.
var commit string

func version() string {
	stamped := "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				stamped = setting.Value
			}
		}
	}
	return cmp.Or(commit, stamped)
}

type versionCommand struct{}

func (versionCommand) Run(streams Streams) error {
	_, err := fmt.Fprintf(streams.Out, "meshbench, commit %s, %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
