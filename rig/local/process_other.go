//go:build !linux

package local

import "syscall"

// dieWithParent keeps Ctrl-C from reaching the node before the harness has
// stopped. If the harness is killed, the node sees its console close, and exits.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
