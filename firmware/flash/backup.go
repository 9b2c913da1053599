package flash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"meshbench/firmware/image"
)

// The files in a board's folder.
const (
	backupFile    = "backup.bin"   // the flash from offset 0, as first found
	restoredFile  = "restored.bin" // the last backup that was put back
	incomingFile  = "incoming.bin" // a read in progress
	installedFile = "installed"    // the note of the build last written
)

const sector = 4096

func backupRoot(dir string) (string, error) {
	if dir != "" {
		return dir, nil
	}
	state := os.Getenv("XDG_STATE_HOME")
	home, err := os.UserHomeDir()
	if state == "" && err != nil {
		return "", err
	}
	return filepath.Join(cmp.Or(state, filepath.Join(home, ".local", "state")), "meshbench", "boards"), nil
}

func (s session) path(name string) string { return filepath.Join(s.dir, name) }

// affectedEnd is the end of the flash that writing the build, or running it, can change.
func affectedEnd(build image.Build) int64 {
	var end int64
	for _, file := range build.Files {
		end = max(end, file.Offset+file.Size)
	}
	for _, partition := range build.Partitions {
		end = max(end, partition.Offset+partition.Size)
	}
	return (end + sector - 1) / sector * sector
}

// backUp makes the backup cover the flash up to end. What lies past an existing
// backup was touched by no earlier build, so it is still as first found.
func (s session) backUp(ctx context.Context, end int64) error {
	if err := s.retireStaleBackup(ctx); err != nil {
		return err
	}
	saved, err := os.ReadFile(s.path(backupFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	start := int64(len(saved))
	if start >= end {
		return nil
	}
	// The backup holds Wi-Fi passwords and API keys.
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	s.say(fmt.Sprintf("backing up %d KiB to %s", (end-start)>>10, s.dir))
	more, err := s.read(ctx, start, end-start)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path(backupFile), append(saved, more...), 0o600)
}

// retireStaleBackup sets the backup aside if someone else has flashed the board
// since, because what they put there is what a restore must bring back.
func (s session) retireStaleBackup(ctx context.Context) error {
	last := s.installed()
	if last.Build == "" {
		return nil
	}
	head, err := s.read(ctx, last.AppOffset, sector)
	if err != nil {
		return err
	}
	if app, err := image.ParseApp(head); err == nil && app.ELFSHA256 == last.ELFSHA256 {
		return nil
	}
	err = os.Rename(s.path(backupFile), s.path(time.Now().Format("superseded-20060102-150405.bin")))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s session) read(ctx context.Context, offset, size int64) ([]byte, error) {
	incoming := s.path(incomingFile)
	defer os.Remove(incoming)
	if err := s.do(ctx, "read_flash", hex(offset), hex(size), incoming); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(incoming)
	if err == nil && int64(len(data)) != size {
		return nil, fmt.Errorf("esptool read %d bytes of %d", len(data), size)
	}
	return data, err
}

func (s session) restore(ctx context.Context) error {
	backup := s.path(backupFile)
	if _, err := os.Stat(backup); err != nil {
		return fmt.Errorf("no backup of this board, which was not flashed from here or is restored already: %w", err)
	}
	s.say("restoring " + backup)
	if err := s.write(ctx, hex(0), backup); err != nil {
		return err
	}
	return os.Rename(backup, s.path(restoredFile))
}
