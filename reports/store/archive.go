package store

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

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
	archive  *zip.ReadCloser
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
		return nil, fmt.Errorf("%s is a report alone, without a recording: name a run's folder or archive", location)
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
	r, err := report.Decode(filepath.Join(f.Path, report.FileName), file)
	if err == nil {
		r.Locate(f.Path)
	}
	return r, err
}

// read loads the report in a folder, a file or an archive, and notes where its recording is.
func read(location string) (*report.Report, error) {
	if !isArchive(location) {
		r, err := report.Read(location)
		dir := runPath(location)
		if _, absent := os.Stat(filepath.Join(dir, "recording")); err == nil && absent == nil {
			r.Locate(dir)
		}
		return r, err
	}
	files, err := openArchive(location)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	return files.Report()
}

// runPath takes a report.json for the folder that holds it.
func runPath(location string) string {
	if filepath.Base(location) == report.FileName {
		return filepath.Dir(location)
	}
	return filepath.Clean(location)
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
