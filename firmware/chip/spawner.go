package chip

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// spawner is a program's process that waits in the port's spawn.c, and copies itself for each boot.
type spawner struct {
	process          *exec.Cmd
	requests, stderr *os.File
}

// spawn starts a process of the program, on a link's pipes.
func (p *Program) spawn(hears, says, complains *os.File) (_ *os.Process, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spawner == nil {
		if p.spawner, err = startSpawner(p.Executable); err != nil {
			return nil, err
		}
		// It also ends by itself when this process does.
		p.cleanup = runtime.AddCleanup(p, func(s *spawner) { _ = s.stop() }, p.spawner)
	}
	process, err := p.spawner.spawn(int(hears.Fd()), int(says.Fd()), int(complains.Fd()))
	if err != nil {
		err = fmt.Errorf("the firmware's process cannot be started: %w", cmp.Or(p.stopSpawner(), err))
	}
	return process, err
}

// Release ends the process that waits for the next boot, which would otherwise be left for init to reap.
// The program can still be used.
func (p *Program) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spawner != nil {
		_ = p.stopSpawner() // it has served every boot
	}
}

func (p *Program) stopSpawner() error {
	p.cleanup.Stop()
	defer func() { p.spawner = nil }()
	return p.spawner.stop()
}

func startSpawner(executable string) (*spawner, error) {
	ours, theirs, errSockets := socketPair()
	stderr, complains, errPipe := os.Pipe()
	defer closeAll(theirs, complains)
	s := &spawner{process: exec.Command(executable), requests: ours, stderr: stderr}
	s.process.Dir, s.process.Env = "/", []string{"TZ=UTC0"}
	s.process.Stderr, s.process.ExtraFiles = complains, []*os.File{theirs}
	s.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the harness
	err := errors.Join(errSockets, errPipe)
	if err == nil {
		err = s.process.Start()
	}
	if err != nil {
		closeAll(ours, stderr)
		return nil, err
	}
	return s, nil
}

func socketPair() (one, other *os.File, err error) {
	// No other child may inherit them, or closing one would not tell the other.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "spawner"), os.NewFile(uintptr(fds[1]), "spawner"), nil
}

func (s *spawner) spawn(fds ...int) (*os.Process, error) {
	if err := syscall.Sendmsg(int(s.requests.Fd()), []byte{0}, syscall.UnixRights(fds...), nil, 0); err != nil {
		return nil, err
	}
	var pid int32
	if err := binary.Read(s.requests, binary.LittleEndian, &pid); err != nil {
		return nil, err
	}
	if pid < 0 {
		return nil, syscall.Errno(-pid)
	}
	return os.FindProcess(int(pid))
}

// stop has the spawner exit. An error tells how it had ended by itself.
func (s *spawner) stop() error {
	closeAll(s.requests)
	defer s.stderr.Close()
	return withLastWords(s.process.Wait(), s.stderr)
}

// withLastWords adds what a process has printed to the error with which it ended, if any.
func withLastWords(err error, stderr *os.File) error {
	if err == nil {
		return nil
	}
	output, _ := io.ReadAll(stderr) // it may have had none
	return fmt.Errorf("%w: %.600q", err, output)
}
