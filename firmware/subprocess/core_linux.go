package subprocess

import (
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// StartOnCore starts a command that stays, with all that it starts, on the nth of the cores that this process may use.
func StartOnCore(cmd *exec.Cmd, n int) error {
	started := make(chan error)
	go func() {
		// A child takes the cores of the thread that starts it, and a thread that is left locked ends with its goroutine.
		runtime.LockOSThread()
		var allowed, one unix.CPUSet
		_ = unix.SchedGetaffinity(0, &allowed) // if either call fails, the command only runs slower
		for core := 0; n >= 0 && n < allowed.Count(); core++ {
			if allowed.IsSet(core) {
				one.Zero()
				one.Set(core)
				n--
			}
		}
		_ = unix.SchedSetaffinity(0, &one)
		started <- cmd.Start()
	}()
	return <-started
}
