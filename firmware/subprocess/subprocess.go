// Package subprocess runs the user's programs so that none outlives a deadline.
package subprocess

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// grace is how long a program gets to end after SIGTERM.
const grace = 2 * time.Second

// Run runs a command made by [exec.CommandContext] with the same ctx, in a
// process group of its own. When ctx ends, so does the whole group, and the
// error is ctx's cause. What a finished command left in the background stays.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	signalGroup := func(signal syscall.Signal) error { return syscall.Kill(-cmd.Process.Pid, signal) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return signalGroup(syscall.SIGTERM) }
	cmd.WaitDelay = grace
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() == nil:
		return err
	case cmd.Process != nil:
		_ = signalGroup(syscall.SIGKILL) // Fails if SIGTERM was enough.
	}
	return context.Cause(ctx)
}

// Tail returns the last lines of a program's output, where it says what went wrong.
func Tail(output string, n int) string {
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
