package setup

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing/fstest"

	"meshbench/firmware/userfile"
	"meshbench/fixtures"
)

// maxFilesBytes is the size of a board's /spiffs.
const maxFilesBytes = 4 << 20

// readFlash gathers what the nodes' /spiffs starts with: the scenarios' files,
// and over them the user's, byte for byte.
func (e *emulation) readFlash() error {
	flash := fstest.MapFS{}
	for _, skill := range e.request.Skills {
		data, err := os.ReadFile(skill)
		if err != nil {
			return err
		}
		flash["skills/"+filepath.Base(skill)] = &fstest.MapFile{Data: data}
	}
	if e.request.Files != "" {
		id, err := addFiles(flash, e.request.Files)
		if err != nil {
			return fmt.Errorf("--files: %w", err)
		}
		e.filesID = id
	}
	e.flash = flash
	return fs.WalkDir(fixtures.SPIFFS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && flash[name] == nil {
			flash[name] = new(fstest.MapFile)
			flash[name].Data, err = fs.ReadFile(fixtures.SPIFFS(), name)
		}
		return err
	})
}

// addFiles adds a folder's files, and identifies them by their names and content.
func addFiles(flash fstest.MapFS, dir string) (id string, err error) {
	paths, err := userfile.Find(dir)
	if err != nil {
		return "", err
	}
	hash, size := sha256.New(), int64(0)
	for _, path := range paths {
		name, _ := filepath.Rel(dir, path) // it is below dir
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return "", err
		case name == ".":
			return "", fmt.Errorf("%s is not a folder", dir)
		case !info.Mode().IsRegular():
			return "", fmt.Errorf("%s is not a plain file", path)
		}
		if size += info.Size(); size > maxFilesBytes {
			return "", fmt.Errorf("%s holds more than a board's %d MiB", dir, maxFilesBytes>>20)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		flash[filepath.ToSlash(name)] = &fstest.MapFile{Data: data}
		fmt.Fprintf(hash, "%q %q\n", name, data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
