package store

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"

	"meshbench/reports/report"
)

// cachePrefix begins the names of the files that a Derivation leaves in a run's folder.
const cachePrefix = ".cache-"

// stamp tells one state of a report's file from another.
type stamp struct{ Size, Modified int64 }

type cached[T any] struct {
	Stamp stamp
	Value T
}

// Derivation is a value computed from a run's report. It is kept beside the report
// for as long as that is unchanged, so that a thousand runs need not be parsed again.
type Derivation[T any] struct {
	// Name must change whenever Compute or T does.
	Name    string
	Compute func(*report.Report) T
}

// Of returns the value for the run in dir.
func (d Derivation[T]) Of(dir string) (T, error) {
	var none T
	info, err := os.Stat(filepath.Join(dir, report.FileName))
	if err != nil {
		return none, err
	}
	path, now := filepath.Join(dir, cachePrefix+d.Name), stamp{info.Size(), info.ModTime().UnixNano()}
	if data, err := os.ReadFile(path); err == nil {
		var found cached[T]
		if gob.NewDecoder(bytes.NewReader(data)).Decode(&found) == nil && found.Stamp == now {
			return found.Value, nil
		}
	}

	r, err := report.Read(dir)
	if err != nil {
		return none, err
	}
	if r.Started.IsZero() {
		r.Started = info.ModTime()
	}
	fresh := cached[T]{now, d.Compute(r)}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(fresh); err != nil {
		return none, err
	}
	// A cache that is cut short does not decode, and a read-only store is only slower.
	_ = os.Remove(path)
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err == nil {
		_, _ = data.WriteTo(file)
		_ = file.Close()
	}
	return fresh.Value, nil
}
