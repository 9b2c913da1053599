package build

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxFileBytes is the size of the chip's flash.
const maxFileBytes = 16 << 20

// tree is files by their slash names. A build reads the project once, into a tree,
// so that a file that is saved meanwhile cannot be cached under its old digest.
type tree map[string][]byte

// add reads a file or a folder of dir, if it is there. It follows links, except
// back into a folder of parents.
func (t tree) add(dir, name string, parents ...fs.FileInfo) error {
	if isSecret(name) || isEditors(name) {
		return nil
	}
	file := filepath.Join(dir, name)
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular() && info.Size() > maxFileBytes:
		return fmt.Errorf("%s is larger than the chip's flash", file)
	case info.Mode().IsRegular():
		t[name], err = os.ReadFile(file)
		return err
	case !info.IsDir(), irrelevant(file), slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		return nil
	}
	entries, err := os.ReadDir(file)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := t.add(dir, path.Join(name, entry.Name()), append(parents, info)...); err != nil {
			return err
		}
	}
	return nil
}

// isSecret knows the user's secrets header, and the copies that people keep beside it.
func isSecret(name string) bool { return strings.Contains(path.Base(name), secretsStem) }

// isEditors knows swap files and backups. All of spiffs_data is flashed, even those.
func isEditors(name string) bool {
	return !strings.HasPrefix(name, spiffsDir+"/") && (strings.HasPrefix(path.Base(name), ".") || strings.HasSuffix(name, "~"))
}

func (t tree) names() []string { return slices.Sorted(maps.Keys(t)) }

func (t tree) has(name string) bool {
	_, ok := t[name]
	return ok
}

// where returns the files whose names pass a test.
func (t tree) where(keep func(name string) bool) tree {
	kept := maps.Clone(t)
	maps.DeleteFunc(kept, func(name string, _ []byte) bool { return !keep(name) })
	return kept
}

// under returns a folder's files, by their names within it.
func (t tree) under(dir string) tree {
	inner := tree{}
	for name, data := range t {
		if name, ok := strings.CutPrefix(name, dir+"/"); ok {
			inner[name] = data
		}
	}
	return inner
}

func (t tree) digest() string {
	var parts [][]byte
	for _, name := range t.names() {
		parts = append(parts, []byte(name), t[name])
	}
	return digest(parts...)
}

func (t tree) write(dir string) error {
	for name, data := range t {
		if err := writeFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
