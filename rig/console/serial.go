package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"
)

// Baud is the speed of every ESPAgent console: 8N1, with no flow control.
const Baud = 115200

// Serial opens a serial port or a pty, leaving its control lines alone. What it
// returns is also a serial.Port.
func Serial(path string) Dialer {
	return func(context.Context) (io.ReadWriteCloser, error) {
		file, err := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
		if err != nil {
			return nil, err
		}
		raw, err := file.SyscallConn()
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		port, err := serial.Open(path, &serial.Mode{BaudRate: Baud})
		if err != nil {
			return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), file.Close())
		}
		return serialPort{Port: port, file: file, raw: raw}, nil
	}
}

// serialPort leaves the settings and the control lines to the library. Bytes go
// through a descriptor that never blocks, so that Close ends any read or write.
type serialPort struct {
	serial.Port
	file *os.File
	raw  syscall.RawConn
}

// Read fails with ErrShared if bytes that were waiting have gone to another reader.
func (p serialPort) Read(buffer []byte) (n int, err error) {
	closed := p.raw.Read(func(fd uintptr) bool {
		waiting := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if ready, err := unix.Poll(waiting, 0); ready == 0 && err == nil {
			return false
		}
		n, err = unix.Read(int(fd), buffer)
		return !errors.Is(err, unix.EAGAIN) || waiting[0].Revents == unix.POLLIN
	})
	switch {
	case closed != nil:
		return 0, closed
	case errors.Is(err, unix.EAGAIN):
		return 0, ErrShared
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}

func (p serialPort) Write(text []byte) (int, error) { return p.file.Write(text) }

func (p serialPort) Close() error { return errors.Join(p.file.Close(), p.Port.Close()) }
