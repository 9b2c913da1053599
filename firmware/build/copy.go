package build

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// copySource copies a project, less what a build does not read. Links are
// followed, so that no edit of the copy can reach the user's files. Folders in
// skip are left out; each visited one joins them, which ends any loop of links.
func copySource(from, to string, skip ...fs.FileInfo) error {
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil // A link to nothing.
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return copyFile(from, to, info.Mode().Perm()|0o600)
	case !info.IsDir(), slices.ContainsFunc(skip, func(s fs.FileInfo) bool { return os.SameFile(s, info) }):
		return nil
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if path := filepath.Join(from, entry.Name()); !irrelevant(path) {
			if err := copySource(path, filepath.Join(to, entry.Name()), append(skip, info)...); err != nil {
				return err
			}
		}
	}
	return nil
}

// irrelevant knows history, other tools' packages and the output of builds.
func irrelevant(path string) bool {
	return slices.Contains([]string{".git", ".venv", "node_modules"}, filepath.Base(path)) ||
		exists(filepath.Join(path, "CMakeCache.txt")) || exists(filepath.Join(path, noteFile))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func copyFile(from, to string, mode fs.FileMode) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeFile(to, data, mode)
}

func writeFile(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, mode)
}
