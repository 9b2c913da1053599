package local

import "syscall"

// killGroup also reaches the children of a node that is a wrapper script.
func (p *process) killGroup() {
	select {
	case <-p.exited: // its id may since have gone to another process
	default:
		_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL)
	}
}
