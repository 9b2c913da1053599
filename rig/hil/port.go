// Package hil wires physical boards to a rig: their ports and the locks on
// them, the ways to reset them, and the care that a shared network calls for.
package hil

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"meshbench/rig"
	"meshbench/rig/console"
)

const (
	dialPatience = 5 * time.Second
	pollEvery    = 50 * time.Millisecond
)

// Port is a board's console: a serial device, or tcp://host:port for a raw
// terminal server.
type Port string

// Address returns the "host:port" of a console that is behind a terminal server.
func (p Port) Address() (address string, remote bool) { return strings.CutPrefix(string(p), "tcp://") }

// Is reports whether two names lead to the same console.
func (p Port) Is(other Port) bool { return p.canonical() == other.canonical() }

func (p Port) canonical() Port {
	if _, remote := p.Address(); remote {
		return Port(strings.Replace(strings.ToLower(string(p)), "//localhost:", "//127.0.0.1:", 1))
	}
	if device, err := filepath.EvalSymlinks(string(p)); err == nil {
		return Port(device)
	}
	return Port(filepath.Clean(string(p)))
}

// identity is the port's name, and for a pty its birth too: once a pty has gone,
// the system gives its name to the next terminal that anyone opens.
func (p Port) identity() string {
	if device := new(unix.Stat_t); strings.HasPrefix(string(p), "/dev/pts/") && unix.Stat(string(p), device) == nil {
		return fmt.Sprint(p, device.Ctim)
	}
	return string(p)
}

// Dialer opens the console, and opens it again when it has been away. Its errors
// say how to mend them.
func (p Port) Dialer() console.Dialer {
	first := sync.OnceValue(p.identity)
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		if first() != p.identity() {
			return nil, errors.New("the pty has been closed")
		}
		return p.dial(ctx)
	}
}

func (p Port) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	if address, remote := p.Address(); remote {
		// Keep-alives notice a terminal server that has lost power.
		dialer := net.Dialer{Timeout: dialPatience, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 2 * time.Second, Interval: time.Second, Count: 5}}
		return dialer.DialContext(ctx, "tcp", address)
	}
	port, err := p.open(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; check the cable, and the name under /dev/serial/by-id", err)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; join the group that owns the device (often dialout), then log in again", err)
	case errors.Is(err, unix.EBUSY), errors.Is(err, unix.EWOULDBLOCK):
		return nil, fmt.Errorf("%w; close the serial monitor that has it open", err)
	}
	return port, err
}

func (p Port) open(ctx context.Context) (io.ReadWriteCloser, error) {
	// The serial library hides its descriptor, and these settings need one.
	device, err := unix.Open(string(p), unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("it cannot be opened: %w", err)
	}
	defer unix.Close(device)
	// idf.py monitor, picocom and tio lock a port that anyone can still open, and would take half of its output.
	if err := unix.Flock(device, unix.LOCK_SH|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, fmt.Errorf("it is locked: %w", err)
	}
	lowerLatency(device)
	port, err := console.Serial(string(p))(ctx)
	if err == nil && !hasResetLines(port) {
		// A pty stays exclusive after its holder is killed, and would turn the next run away.
		_ = unix.IoctlSetInt(device, unix.TIOCNXCL, 0)
	}
	return port, err
}

// Missing reports whether the port is a device that is not there.
func (p Port) Missing() bool {
	_, remote := p.Address()
	_, err := os.Stat(string(p))
	return !remote && errors.Is(err, fs.ErrNotExist)
}

// Await gives a device time to appear, as a USB one needs after a reset.
func (p Port) Await(ctx context.Context, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for p.Missing() && rig.Sleep(ctx, pollEvery) == nil { //nolint:revive // opening the port tells what is wrong
	}
}

// Discover lists the USB serial devices, by names that outlast a replug where
// the system has those. It opens none.
func Discover() []Port {
	var ports []Port
	// Bridges with no serial number share one by-id name, so the plain names count too.
	for _, pattern := range []string{"/dev/serial/by-id/*", "/dev/ttyUSB*", "/dev/ttyACM*", "/dev/cu.*usb*"} {
		names, _ := filepath.Glob(pattern) // the patterns are sound
		for _, name := range names {
			if !slices.ContainsFunc(ports, Port(name).Is) {
				ports = append(ports, Port(name))
			}
		}
	}
	return ports
}
