package local

import "syscall"

// dieWithParent keeps Ctrl-C from reaching the node before the harness has
// stopped, and has the kernel kill the node if the harness is killed.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
