package build

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"meshbench/firmware/image"
	"meshbench/firmware/wire"
)

// earlierBuild returns the note of the lab build in out, if there is one. It
// refuses a folder in which a new build would replace any other file.
func earlierBuild(out string) (note, error) {
	earlier, err := readNote(out)
	if entries, _ := os.ReadDir(out); len(entries) > 0 && (err != nil || earlier.Firmware == "" || earlier.LLMURL == "") {
		return note{}, fmt.Errorf("%s holds files that are not a lab build; name a new folder", out)
	}
	for _, role := range wire.MeshRoles() {
		if err := checkOnlyBuild(filepath.Join(out, role.Short())); err != nil {
			return note{}, err
		}
	}
	return earlier, nil
}

// checkOnlyBuild refuses a role's folder that holds more than its manifest accounts for.
func checkOnlyBuild(dir string) error {
	var made []string
	if firmware, err := image.Open(dir); err == nil {
		made = exported(dir, firmware.Builds[0])
	}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !slices.Contains(made, path) {
			return fmt.Errorf("%s is no part of a whole lab build; remove it, or name a new folder", path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// exported lists what flashing and decoding a backtrace need of the build in dir.
func exported(dir string, build image.Build) []string {
	paths := []string{filepath.Join(dir, image.Manifest), build.ELF}
	for _, file := range build.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// publish writes the note first, so that a folder left half filled is known for
// a lab build, and for one that does not match its note.
func (b Builder) publish(built string, settings Settings) (*image.Firmware, error) {
	firmware, err := image.Open(built)
	if err != nil {
		return nil, err
	}
	// Again, as compiling takes minutes.
	if _, err := earlierBuild(b.Out); err != nil {
		return nil, err
	}
	// The images hold the Wi-Fi password and the mesh key.
	if ignore := filepath.Join(b.Out, ".gitignore"); !exists(ignore) {
		if err := writeFile(ignore, []byte("*\n"), 0o600); err != nil {
			return nil, err
		}
	}
	if err := settings.Write(b.Out, firmware); err != nil {
		return nil, err
	}
	for _, role := range wire.MeshRoles() {
		if err := os.RemoveAll(filepath.Join(b.Out, role.Short())); err != nil {
			return nil, err
		}
	}
	if err := copySource(built, b.Out); err != nil {
		return nil, err
	}
	return image.Open(b.Out)
}
