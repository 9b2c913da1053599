package hil

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// chip follows the two transistors between a USB bridge and an ESP32.
type chip struct {
	dtr, rts bool
	boots    []string
}

func (c *chip) SetDTR(on bool) error { return c.set(on, c.rts) }
func (c *chip) SetRTS(on bool) error { return c.set(c.dtr, on) }

func (c *chip) set(dtr, rts bool) error {
	if held := c.rts && !c.dtr; held && (!rts || dtr) {
		c.boots = append(c.boots, map[bool]string{true: "loader", false: "app"}[dtr && !rts])
	}
	c.dtr, c.rts = dtr, rts
	return nil
}

func TestAPulseBootsTheAppOnceFromAnyStateOfTheLines(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []chip{{}, {dtr: true}, {rts: true}, {dtr: true, rts: true}} {
			before := fmt.Sprintf("%+v", c)
			if err := pulse(&c); err != nil || !slices.Equal(c.boots, []string{"app"}) || c.dtr || c.rts {
				t.Errorf("from %s: got %+v, %v", before, c, err)
			}
		}
	})
}

func TestAPtyHasNoResetLinesAndIsNotReopenedOnceClosed(t *testing.T) {
	t.Parallel()
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	dial := Port(slave.Name()).Dialer()
	port, err := dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if hasResetLines(port) {
		t.Error("a pty has no reset lines")
	}
	if err := errors.Join(port.Close(), slave.Close(), master.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := dial(t.Context()); err == nil || !strings.Contains(err.Error(), "closed") && strings.HasPrefix(slave.Name(), "/dev/pts/") {
		t.Errorf("got %v", err)
	}
}

func TestAPortThatAMonitorHasLockedIsLeftToIt(t *testing.T) {
	t.Parallel()
	master, monitor, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = master.Close(), monitor.Close() }()
	if err := unix.Flock(int(monitor.Fd()), unix.LOCK_EX); err != nil {
		t.Fatal(err)
	}
	if _, err := Port(monitor.Name()).Dialer()(t.Context()); err == nil || !strings.Contains(err.Error(), "close the serial monitor") {
		t.Errorf("got %v", err)
	}
}

func TestLocksAreAllOrNoneUnderAnyName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	device, link, other := filepath.Join(dir, "ttyUSB1"), filepath.Join(dir, "by-id"), Port(filepath.Join(dir, "a-free-port"))
	if err := errors.Join(os.WriteFile(device, nil, 0o600), os.Symlink(device, link)); err != nil {
		t.Fatal(err)
	}
	release, err := Lock(t.Context(), []Port{Port(device)}, 0, io.Discard)
	if err != nil {
		t.Fatal(err)
	}

	_, err = Lock(t.Context(), []Port{other, Port(link)}, time.Millisecond, io.Discard)
	if busy, _ := errors.AsType[BusyError](err); busy.Port != Port(link) || !strings.Contains(busy.Holder, fmt.Sprint("pid ", os.Getpid())) {
		t.Errorf("got %v", err)
	}
	time.AfterFunc(100*time.Millisecond, release)
	if release, err = Lock(t.Context(), []Port{other, Port(link)}, time.Minute, io.Discard); err != nil {
		t.Fatal(err)
	}
	release()
}
