//go:build !linux

package subprocess

import "os/exec"

// StartOnCore starts a command. Only Linux can keep it on one core.
func StartOnCore(cmd *exec.Cmd, _ int) error { return cmd.Start() }
