package chip

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Flash is a chip's SPIFFS and NVS, which outlive resets and power cuts. It serves one chip.
type Flash struct {
	records map[recordKey]record
	// writes is the highest Order so far.
	writes int64
	// changes is the folder that keeps what was written, or "".
	changes string
}

// recordKey names a file, or with a namespace, an NVS entry.
type recordKey struct{ Namespace, Name string }

// record is a file or an NVS entry. Its fields are exported to be saved.
type record struct {
	Key recordKey
	// Data may be shared with a clone: it can be appended to, but not overwritten.
	Data []byte
	// Type is an entry's nvs_type_t.
	Type int64
	// Modified is a file's time, by the firmware's clock.
	Modified int64
	// Order is higher for what was written later.
	Order int64
	// Removed marks a saved change that deletes its key.
	Removed bool
}

// NewFlash returns a flash in memory that starts with files in its SPIFFS.
func NewFlash(files fs.FS) (*Flash, error) {
	f := &Flash{records: map[recordKey]record{}}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		f.apply(record{Key: recordKey{Name: name}, Data: slices.Clip(data), Order: f.writes + 1})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the files for the flash: %w", err)
	}
	return f, nil
}

// OpenFlash returns a flash that starts with the files of dir/spiffs, and keeps
// each change in dir/changes, where the next OpenFlash finds it.
func OpenFlash(dir string) (*Flash, error) {
	spiffs, changes := filepath.Join(dir, "spiffs"), filepath.Join(dir, "changes")
	for _, folder := range []string{spiffs, changes} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	f, err := NewFlash(os.DirFS(spiffs))
	if err != nil {
		return nil, err
	}
	f.changes = changes
	saved := os.DirFS(changes)
	names, _ := fs.Glob(saved, "*.gob") // the pattern is valid
	for _, name := range names {
		var r record
		data, err := fs.ReadFile(saved, name)
		if err == nil {
			err = gob.NewDecoder(bytes.NewReader(data)).Decode(&r)
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", filepath.Join(changes, name), err)
		}
		f.apply(r)
	}
	return f, nil
}

// Clone returns a flash in memory with the same content, which it shares until either changes.
func (f *Flash) Clone() *Flash {
	clone := &Flash{records: make(map[recordKey]record, len(f.records)), writes: f.writes}
	for key, r := range f.records {
		r.Data = slices.Clip(r.Data)
		clone.records[key] = r
	}
	return clone
}

func (f *Flash) put(r record) error {
	r.Order = f.writes + 1
	if f.changes != "" {
		if err := f.save(r); err != nil {
			return fmt.Errorf("keep the flash: %w", err)
		}
	}
	f.apply(r)
	return nil
}

func (f *Flash) apply(r record) {
	f.writes = max(f.writes, r.Order)
	if r.Removed {
		delete(f.records, r.Key)
	} else {
		f.records[r.Key] = r
	}
}

// save names its file by a hash, as the firmware's names can be anything. The
// rename leaves it whole when the process is killed.
func (f *Flash) save(r record) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(r); err != nil {
		return err
	}
	partial := filepath.Join(f.changes, "partial")
	if err := os.WriteFile(partial, data.Bytes(), 0o600); err != nil {
		return err
	}
	name := fmt.Sprintf("%x.gob", sha256.Sum256([]byte(r.Key.Namespace+"\x00"+r.Key.Name)))
	return os.Rename(partial, filepath.Join(f.changes, name))
}

// list returns the records that match, in the order of their last writes.
func (f *Flash) list(match func(recordKey) bool) []record {
	var found []record
	for key, r := range f.records {
		if match(key) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b record) int { return cmp.Compare(a.Order, b.Order) })
	return found
}
