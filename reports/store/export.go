package store

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Export is an archive that was written.
type Export struct {
	Path string
	// LeftOut names what the run's folder holds besides the run.
	LeftOut []string
}

// Export writes the run's results as one zip archive, which appears whole or not
// at all. The target may replace an earlier export. An empty target means the
// folder's name with .zip, which replaces only an export of the same run.
func (f *Files) Export(ctx context.Context, target string) (Export, error) {
	if !f.Archived && Live(f.Path) {
		return Export{}, fmt.Errorf("%s: %w", f.Path, ErrLive)
	}
	c, err := survey(f.FS)
	if err != nil {
		return Export{}, fmt.Errorf("%s: %w", f.Path, err)
	}
	named := target != ""
	if !named {
		dir, err := filepath.Abs(f.Path)
		if err != nil {
			return Export{}, err
		}
		target = filepath.Base(dir) + ".zip"
	}
	if err := f.checkTarget(target, named); err != nil {
		return Export{}, fmt.Errorf("%w; name another file with -o", err)
	}
	return Export{Path: target, LeftOut: c.foreign}, f.pack(ctx, c.results, target)
}

func (f *Files) checkTarget(target string, named bool) error {
	info, err := os.Lstat(target)
	switch {
	case err != nil: // if it is not just absent, writing it tells why
		return nil
	case samePath(target, f.Path) || samePath(filepath.Dir(target), f.Path) && ownerOf(f.FS).made(filepath.Base(target)):
		return fmt.Errorf("%s is part of the run that is to be packed", target)
	case info.Mode().IsRegular() && info.Size() == 0: // as mktemp leaves it
		return nil
	case !info.Mode().IsRegular() || !isArchive(target):
		return fmt.Errorf("%s exists, and is not an exported run", target)
	}
	earlier, err := openArchive(target)
	if err != nil {
		return notOurs(target)
	}
	defer earlier.Close()
	c, err := survey(earlier.archive)
	if err != nil || len(c.foreign) > 0 {
		return notOurs(target)
	}
	if !named && !sameRun(f, earlier) {
		return fmt.Errorf("%s is the export of another run", target)
	}
	return nil
}

func sameRun(a, b *Files) bool {
	first, errA := a.Report()
	second, errB := b.Report()
	return errA == nil && errB == nil && first.RunID == second.RunID && first.Started.Equal(second.Started)
}

func (f *Files) pack(ctx context.Context, names []string, target string) error {
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(0o644))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", target, err)
	}
	defer pending.Cleanup() //nolint:errcheck // does nothing once the file is in place
	archive := zip.NewWriter(pending)
	for _, name := range names {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := f.addTo(archive, name); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

func (f *Files) addTo(archive *zip.Writer, name string) error {
	file, err := f.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()})
	if err != nil {
		return err
	}
	_, err = io.Copy(entry, file)
	return err
}
