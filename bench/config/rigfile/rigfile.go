// Package rigfile reads the file that describes a bench.
package rigfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"meshbench/bench/services/notify"
	"meshbench/firmware/userfile"
	"meshbench/rig/dialect"
	"meshbench/rig/hil"
)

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
	if file.doc, err = userfile.DecodeYAML(path, []byte(file.text), &file); err != nil {
		return File{}, err
	}
	return file, file.check()
}

// OfPorts stands for a rig file in the working folder that lists only ports.
func OfPorts(ports []string) File {
	file := File{path: "--ports"}
	for _, port := range ports {
		file.Boards = append(file.Boards, Board{Port: hil.Port(port)})
	}
	return file
}

// Keys reads the mesh key and the previous one. Either may be empty.
func (f File) Keys() (current, previous string, err error) {
	current, currentErr := f.reveal("mesh_key", f.MeshKey)
	previous, previousErr := f.reveal("previous_mesh_key", f.PreviousMeshKey)
	return current, previous, errors.Join(currentErr, previousErr)
}

// Secrets returns every key and password that the file holds or names. Some may be empty.
func (f File) Secrets() []string {
	current, previous, _ := f.Keys() // one that cannot be read cannot be printed either
	secrets := append(f.Notify.Secrets(), current, previous)
	if broker, err := url.Parse(f.Broker); err == nil {
		password, _ := broker.User.Password()
		secrets = append(secrets, password)
	}
	return secrets
}

func (f File) reveal(key string, secret Secret) (string, error) {
	switch {
	case secret.Env != "" && os.Getenv(secret.Env) == "":
		// The name is left out, in case it is the key itself.
		return "", f.doc.Errorf(key+".env", "that environment variable is not set")
	case secret.File == "":
		return os.Getenv(secret.Env), nil
	}
	text, err := userfile.ReadText(f.resolve(secret.File))
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = errors.New("the file is empty")
	}
	if err != nil {
		return "", f.doc.Errorf(key+".file", "%v", err)
	}
	return text, nil
}

// Ports lists the boards' consoles.
func (f File) Ports() []hil.Port {
	ports := make([]hil.Port, len(f.Boards))
	for i, board := range f.Boards {
		ports[i] = board.Port
		if _, remote := board.Port.Address(); !remote {
			ports[i] = hil.Port(f.resolve(string(board.Port)))
		}
	}
	return ports
}

func (f File) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	path = filepath.Join(f.Dir(), path)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Absent reports whether no file was given.
func (f File) Absent() bool { return f.path == "" }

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
	if email := f.Notify.Email; email != nil && email.CAFile != "" {
		f.Notify.Email = new(*email)
		f.Notify.Email.CAFile = f.resolve(email.CAFile)
	}
	// With no cache folder, the throttle is kept under the working one.
	cache, _ := os.UserCacheDir()
	return notify.New(f.Notify, filepath.Join(cache, "meshbench", fmt.Sprintf("notified-%.6x.json", sha256.Sum256([]byte(path)))))
}
