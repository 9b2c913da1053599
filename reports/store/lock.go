package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockName = "lock"

// ErrLive means that another process is using a run's folder.
var ErrLive = errors.New("another meshbench process is using this run's folder")

// Lock marks the run in dir as live, and creates dir if need be. The mark lasts
// until release is called or the process dies.
func Lock(dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	// Live holds the lock for an instant, which must not turn a run away.
	const patience, retry = 500 * time.Millisecond, 10 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()

	lock := flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o644))
	locked, err := lock.TryLock()
	if !locked && err == nil {
		_, err = lock.TryLockContext(ctx, retry)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = ErrLive
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return func() { _ = lock.Close() }, nil // closing the file frees the lock come what may
}

// Live reports whether a process holds the Lock on dir.
func Live(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}
