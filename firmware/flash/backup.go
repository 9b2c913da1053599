package flash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"meshbench/firmware/image"
)

// The files in a board's folder.
const (
	backupFile    = "backup.bin"   // the flash from offset 0, as first found
	restoredFile  = "restored.bin" // the last backup that was put back
	incomingFile  = "incoming.bin" // a read in progress
	installedFile = "installed"    // the id of the build last written
)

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

// reach is the end of the flash that writing the build, or running it, can change.
func reach(build image.Build) int64 {
	const sector = 4096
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
// backup was out of every earlier build's reach, so it is still as first found.
func (s session) backUp(ctx context.Context, end int64) error {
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
	incoming := s.path(incomingFile)
	defer os.Remove(incoming)
	if err := s.do(ctx, "read_flash", hex(start), hex(end-start), incoming); err != nil {
		return err
	}
	more, err := os.ReadFile(incoming)
	if err != nil {
		return err
	}
	if int64(len(more)) != end-start {
		return fmt.Errorf("esptool read %d bytes of %d", len(more), end-start)
	}
	return renameio.WriteFile(s.path(backupFile), append(saved, more...), 0o600)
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
