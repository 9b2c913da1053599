package build

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// cacheBytes is room for some dozens of revisions.
const cacheBytes = 512 << 20

// cache keeps files under the digest of all that went into them. A file is made
// in the scratch folder and enters whole, so a killed build leaves no bad entry.
// Builds share the lock; only its sole holder removes anything.
type cache struct {
	entries, scratch string
	lock             *flock.Flock
	limit            int64
	grown            atomic.Bool
	// made has a func() error for each key that this build has asked for.
	made sync.Map
}

func openCache(ctx context.Context, dir string) (_ *cache, err error) {
	if dir == "" {
		if dir, err = os.UserCacheDir(); err != nil {
			return nil, err
		}
		dir = filepath.Join(dir, "meshbench")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Tools print the real path, which has to be known to be replaced.
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	c := &cache{entries: filepath.Join(dir, "build-entries"), lock: flock.New(filepath.Join(dir, "build.lock")), limit: cacheBytes}
	scratches := filepath.Join(dir, "build-scratch")
	if err := errors.Join(os.MkdirAll(c.entries, 0o700), os.MkdirAll(scratches, 0o700)); err != nil {
		return nil, err
	}
	if _, err := c.lock.TryRLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	if c.scratch, err = os.MkdirTemp(scratches, ""); err != nil {
		return nil, errors.Join(err, c.lock.Close())
	}
	return c, nil
}

// get returns the path of a key's file. If there is none, create writes it to the path that it is given.
func (c *cache) get(key string, create func(path string) error) (string, error) {
	path := filepath.Join(c.entries, key)
	once, _ := c.made.LoadOrStore(key, sync.OnceValue(func() error {
		if os.Chtimes(path, time.Time{}, time.Now()) == nil {
			return nil
		}
		draft := filepath.Join(c.scratch, key)
		if err := create(draft); err != nil {
			return err
		}
		c.grown.Store(true)
		// A rename would replace an entry that another build has made, and pinned, meanwhile.
		if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	}))
	if err := once.(func() error)(); err != nil {
		return "", err
	}
	return path, nil
}

// read is get for a file's content.
func (c *cache) read(key string, create func(path string) error) ([]byte, error) {
	path, err := c.get(key, create)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// pin keeps an entry for as long as this process lives, by a lock that is never released.
func pin(path string) error {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return syscall.Flock(fd, syscall.LOCK_SH)
}

// close tidies up. What it cannot remove now, a later build will.
func (c *cache) close() {
	_ = os.RemoveAll(c.scratch)
	_ = c.lock.Unlock()
	if alone, _ := c.lock.TryLock(); alone {
		abandoned, _ := os.ReadDir(filepath.Dir(c.scratch))
		for _, entry := range abandoned {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(c.scratch), entry.Name()))
		}
		if c.grown.Load() {
			c.trim()
		}
	}
	_ = c.lock.Close()
}

// trim keeps the entries that were used last, up to the limit, and the pinned ones.
func (c *cache) trim() {
	entries, _ := os.ReadDir(c.entries)
	var files []fs.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += file.Size(); total <= c.limit {
			continue
		}
		lock := flock.New(filepath.Join(c.entries, file.Name()))
		if unpinned, _ := lock.TryLock(); unpinned {
			_ = os.Remove(lock.Path())
		}
		_ = lock.Close()
	}
}

// digest hashes a list. No two lists hash alike by being cut differently.
func digest[T string | []byte](parts ...T) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(part))))
		hash.Write([]byte(part))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
