package store

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"meshbench/reports/report"
)

// Files are the files of one run, in its folder or in an archive. An archive is
// read where it lies and is never unpacked, so it can write nowhere.
type Files struct {
	fs.FS
	// Path is the folder or the archive.
	Path string
	// Archived is set if Path is an archive.
	Archived bool
	archive  io.Closer
}

// Open opens the run that ref names: a path, or whatever Find accepts, of whose
// runs it takes the newest. The caller closes the result.
func (s Store) Open(ref string) (*Files, error) {
	runs, err := s.Find(ref)
	if err != nil {
		return nil, err
	}
	location := runs[0].Path
	switch {
	case isArchive(location):
		return openArchive(location)
	case !holdsReport(location):
		return nil, fmt.Errorf("%s is a report alone, without logs or a recording: name a run's folder or archive", location)
	}
	return &Files{FS: os.DirFS(location), Path: location}, nil
}

// Close releases an archive.
func (f *Files) Close() error {
	if f.archive == nil {
		return nil
	}
	return f.archive.Close()
}

// Report reads the run's report.
func (f *Files) Report() (*report.Report, error) {
	file, err := f.Open(report.FileName)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	defer file.Close()
	return report.Decode(filepath.Join(f.Path, report.FileName), file)
}

// read loads the report in a folder, a file or an archive.
func read(location string) (*report.Report, error) {
	if !isArchive(location) {
		return report.Read(location)
	}
	files, err := openArchive(location)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	return files.Report()
}

func isArchive(location string) bool {
	// A pipe can be read only once, so it is taken for a report.
	if info, err := os.Stat(location); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(location)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [2]byte
	_, err = io.ReadFull(file, magic[:])
	return err == nil && string(magic[:]) == "PK"
}

func openArchive(location string) (*Files, error) {
	archive, err := zip.OpenReader(location)
	if err != nil {
		return nil, fmt.Errorf("%s: truncated or damaged archive: %w", location, err)
	}
	run, err := runInArchive(&archive.Reader)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", location, err), archive.Close())
	}
	return &Files{FS: run, Path: location, Archived: true, archive: archive}, nil
}

// runInArchive finds the run at the top of an archive, or in its only folder.
func runInArchive(archive *zip.Reader) (fs.FS, error) {
	var dirs []string
	for _, file := range archive.File {
		name := strings.ReplaceAll(file.Name, `\`, "/") // as PowerShell writes it
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("the archive's entry %q points outside its folder", file.Name)
		}
		if path.Base(name) == report.FileName {
			dirs = append(dirs, path.Dir(name))
		}
	}
	if len(dirs) != 1 {
		return nil, fmt.Errorf("not the archive of one run: it holds %d files named %s", len(dirs), report.FileName)
	}
	return fs.Sub(archive, dirs[0])
}

// Export writes the run's files as one zip archive, which appears whole or not at all.
func (f *Files) Export(ctx context.Context, target string) error {
	if !f.Archived && Live(f.Path) {
		return fmt.Errorf("%s: %w", f.Path, ErrLive)
	}
	names, err := f.lasting()
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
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

// lasting lists the run's results: no links, working files or earlier exports.
func (f *Files) lasting() (names []string, err error) {
	err = fs.WalkDir(f, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		passing := slices.Contains([]string{lockName, "live.json", "scratch"}, name) ||
			strings.HasPrefix(entry.Name(), ".") || path.Ext(name) == ".zip"
		switch {
		case passing && entry.IsDir():
			return fs.SkipDir
		case !passing && entry.Type().IsRegular():
			names = append(names, name)
		}
		return nil
	})
	return names, err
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
