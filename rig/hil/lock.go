package hil

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"meshbench/rig"
)

// lockDir is the same for every user and job, whatever their TMPDIR. The devices
// themselves cannot hold the locks: opening one can reset its board.
const lockDir = "/tmp/meshbench-locks"

// BusyError names a port that another process holds.
type BusyError struct {
	Port   Port
	Holder string
}

func (e BusyError) Error() string { return fmt.Sprintf("%s is in use by %s", e.Port, e.Holder) }

// Lock takes all of the ports or none, until release is called or the process
// dies. It waits up to patience for busy ones, and then says so on progress.
func Lock(ctx context.Context, ports []Port, patience time.Duration, progress io.Writer) (release func(), err error) {
	deadline := time.Now().Add(patience)
	var told sync.Once
	for {
		release, err := tryLock(ports)
		busy, isBusy := errors.AsType[BusyError](err)
		switch {
		case !isBusy:
			return release, err
		case patience == 0:
			return nil, fmt.Errorf("%w; --wait-for-lock DURATION waits for it", busy)
		case time.Now().After(deadline):
			return nil, fmt.Errorf("%w, still after %s", busy, patience)
		}
		told.Do(func() { fmt.Fprintf(progress, "Waiting up to %s: %v.\n", patience, busy) })
		if err := rig.Sleep(ctx, pollEvery); err != nil {
			return nil, err
		}
	}
}

func tryLock(ports []Port) (func(), error) {
	// A link and its device are both locked, as a reset can part the two.
	var names []Port
	for _, port := range ports {
		names = append(names, port, port.canonical())
	}
	// In one order, so that of two runs that start together one gets them all.
	slices.Sort(names)

	var files []*os.File
	release := func() {
		for _, file := range files {
			// Another user's file stays, and closing always frees its lock.
			_, _ = os.Remove(file.Name()), file.Close()
		}
	}
	for _, name := range slices.Compact(names) {
		file, err := lockFile(name)
		if busy, isBusy := errors.AsType[BusyError](err); isBusy {
			busy.Port = ports[max(0, slices.IndexFunc(ports, name.Is))]
			err = busy
		}
		if err != nil {
			release()
			return nil, err
		}
		files = append(files, file)
	}
	return release, nil
}

func lockFile(name Port) (*os.File, error) {
	file, err := openShared(filepath.Join(lockDir, fmt.Sprintf("%.12x", sha256.Sum256([]byte(name.identity())))))
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	switch err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); {
	case err == nil && removed(file):
		_ = file.Close()
		return lockFile(name)
	case err == nil:
		err = sign(file)
	case errors.Is(err, unix.EWOULDBLOCK):
		holder, _ := io.ReadAll(io.LimitReader(file, 200))
		err = BusyError{Holder: cmp.Or(string(holder), "another meshbench process")}
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// removed reports whether the file's last holder let go of it after we opened it.
func removed(file *os.File) bool {
	var stat unix.Stat_t
	return unix.Fstat(int(file.Fd()), &stat) == nil && stat.Nlink == 0
}

// openShared opens a file that any user may lock and sign.
func openShared(path string) (*os.File, error) {
	if os.Mkdir(lockDir, 0o700) == nil {
		if err := os.Chmod(lockDir, fs.ModePerm|fs.ModeSticky); err != nil {
			return nil, err
		}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return file, file.Chmod(0o666)
	}
	if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	// In a sticky folder, Linux refuses O_CREAT on another user's file.
	if file, err = os.OpenFile(path, os.O_RDWR|unix.O_NOFOLLOW, 0); errors.Is(err, fs.ErrNotExist) {
		return openShared(path)
	}
	return file, err
}

func sign(file *os.File) error {
	who := strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		who = account.Username
	}
	if err := file.Truncate(0); err != nil {
		return err
	}
	_, err := fmt.Fprintf(file, "meshbench, pid %d of user %s, since %s", os.Getpid(), who, time.Now().Format(time.DateTime))
	return err
}
