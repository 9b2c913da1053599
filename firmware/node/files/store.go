// Package files is /spiffs as the agent uses it: by full path, and with the
// tools that read and write it.
package files

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"meshbench/firmware/node/flash"
)

// Store reads and writes files by their full paths. As on SPIFFS, a folder is
// only a part of a name.
type Store struct{ Root *os.Root }

func nameOf(fullPath string) string {
	name, _ := flash.Name(fullPath)
	return name
}

// Read returns a file's text, and whether there is such a file.
func (s Store) Read(fullPath string) (string, bool) {
	data, err := s.Root.ReadFile(nameOf(fullPath))
	return string(data), err == nil
}

// Size is a file's length, or zero if there is no such file.
func (s Store) Size(fullPath string) int64 {
	info, err := s.Root.Stat(nameOf(fullPath))
	if err != nil {
		return 0
	}
	return info.Size()
}

// Write replaces a file.
func (s Store) Write(fullPath, text string) error { return s.put(fullPath, text, os.O_TRUNC) }

// Remove deletes a file, and reports whether there was one.
func (s Store) Remove(fullPath string) bool { return s.Root.Remove(nameOf(fullPath)) == nil }

// List returns the full paths that start with prefix, in order.
func (s Store) List(prefix string) []string {
	var paths []string
	_ = fs.WalkDir(s.Root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		fullPath := path.Join(flash.Mount, name)
		switch {
		case err != nil: // what cannot be read is not listed
		case !entry.IsDir() && strings.HasPrefix(fullPath, prefix):
			paths = append(paths, fullPath)
		case entry.IsDir() && !strings.HasPrefix(fullPath, prefix) && !strings.HasPrefix(prefix, fullPath):
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

func (s Store) put(fullPath, text string, mode int) error {
	name := nameOf(fullPath)
	open := func() (*os.File, error) { return s.Root.OpenFile(name, os.O_WRONLY|os.O_CREATE|mode, 0o600) }
	file, err := open()
	if errors.Is(err, fs.ErrNotExist) && s.Root.MkdirAll(path.Dir(name), 0o700) == nil {
		file, err = open()
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// Lines is a file that holds one JSON record on each line.
type Lines[Record any] struct {
	Store Store
	Path  string
}

// Read returns the records, oldest first, leaving out any that are damaged.
func (l Lines[Record]) Read() []Record {
	text, _ := l.Store.Read(l.Path)
	var records []Record
	for line := range strings.Lines(text) {
		var record Record
		if json.Unmarshal([]byte(line), &record) == nil {
			records = append(records, record)
		}
	}
	return records
}

// Last returns the newest records, at most limit of them.
func (l Lines[Record]) Last(limit int) []Record {
	records := l.Read()
	return records[max(0, len(records)-limit):]
}

// Append adds records.
func (l Lines[Record]) Append(records ...Record) error { return l.put(records, os.O_APPEND) }

// Replace makes these the only records.
func (l Lines[Record]) Replace(records []Record) error { return l.put(records, os.O_TRUNC) }

func (l Lines[Record]) put(records []Record, mode int) error {
	var text strings.Builder
	for _, record := range records {
		if err := json.NewEncoder(&text).Encode(record); err != nil {
			return err
		}
	}
	return l.Store.put(l.Path, text.String(), mode)
}
