// Package rigfile reads the file that describes a bench.
package rigfile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"meshbench/bench/hooks"
	"meshbench/bench/notify"
	"meshbench/fixtures/userfile"
	"meshbench/rig/dialect"
)

// File is a rig file. The zero value stands for no file.
type File struct {
	// Name identifies the bench in reports. Timings are compared only within one.
	Name string `yaml:"name,omitempty"`
	// Dialect overrides what the harness assumes or learns of the firmware.
	Dialect dialect.Dialect `yaml:"dialect,omitempty"`
	Hooks   hooks.Config    `yaml:"hooks,omitempty"`
	Notify  notify.Config   `yaml:"notify,omitempty"`

	path, text string
}

// Read loads and checks a rig file. The empty path gives the zero File.
func Read(path string) (File, error) {
	file := File{path: path}
	if path == "" {
		return file, nil
	}
	var err error
	if file.text, err = userfile.ReadText(path); err != nil {
		return File{}, err
	}
	_, err = userfile.DecodeYAML(path, []byte(file.text), &file)
	return file, err
}

// Dir is the folder that the file's commands and relative paths start from.
func (f File) Dir() string { return filepath.Dir(f.path) }

// Adjust sets the parts of a dialect that the file names, to zero too.
func (f File) Adjust(d *dialect.Dialect) {
	over := File{Dialect: *d}
	_, _ = userfile.DecodeYAML(f.path, []byte(f.text), &over) // Read found it sound
	*d = over.Dialect
}

// Notifier opens the file's channels. Its throttle is kept from run to run.
func (f File) Notifier() (*notify.Notifier, error) {
	path, err := filepath.Abs(f.path)
	if err != nil {
		return nil, err
	}
	// With no cache folder, the throttle is kept under the working one.
	cache, _ := os.UserCacheDir()
	return notify.New(f.Notify, filepath.Join(cache, "meshbench", fmt.Sprintf("notified-%.6x.json", sha256.Sum256([]byte(path)))))
}
