package chip

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// quickPipe keeps its thread through the few microseconds of a step. A system call
// that tells the runtime would have it hand the thread's work on, at many times the cost.
type quickPipe struct {
	file *os.File
	fd   uintptr
}

func newQuickPipe(file *os.File) quickPipe { return quickPipe{file: file, fd: file.Fd()} }

func (p quickPipe) Read(into []byte) (int, error) {
	// The runtime's signal for a goroutine that runs too long ends a poll, as it would not a read.
	ready := unix.PollFd{Fd: int32(p.fd), Events: unix.POLLIN}
	if _, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&ready)), 1, 0, 0, 0, 0); errno == 0 {
		if n, _, errno := unix.RawSyscall(unix.SYS_READ, p.fd, uintptr(unsafe.Pointer(&into[0])), uintptr(len(into))); errno == 0 && n > 0 {
			return int(n), nil
		}
	}
	return p.file.Read(into)
}

func (p quickPipe) Write(data []byte) (int, error) {
	// The firmware has read all that went before, so this much cannot block.
	const atomicBytes = 4096
	if len(data) <= atomicBytes {
		if n, _, errno := unix.RawSyscall(unix.SYS_WRITE, p.fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data))); errno == 0 {
			return int(n), nil
		}
	}
	return p.file.Write(data)
}
