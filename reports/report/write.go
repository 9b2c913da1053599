package report

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces report.json in the folder dir, as WriteFile does.
func Write(dir string, r *Report) error { return WriteFile(filepath.Join(dir, FileName), r) }

// WriteFile replaces the report at path, whose folder it creates if need be.
// A reader sees the old report or the new one, even after a power cut.
func WriteFile(path string, r *Report) error {
	dir := filepath.Dir(path)
	var data bytes.Buffer
	if err := Encode(&data, r); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return renameio.WriteFile(path, data.Bytes(), 0o644, renameio.WithTempDir(dir))
}

// Encode writes r in the present format. Its lists are never null.
func Encode(w io.Writer, r *Report) error {
	out := *r
	out.Format = Format
	out.Rounds, out.Scenarios = orEmpty(r.Rounds), orEmpty(r.Scenarios)
	out.Metrics = make([]Metric, len(r.Metrics))
	for i, m := range r.Metrics {
		m.Rounds = make([][]float64, max(len(m.Rounds), len(r.Rounds)))
		copy(m.Rounds, r.Metrics[i].Rounds)
		for j, round := range m.Rounds {
			m.Rounds[j] = orEmpty(round)
		}
		out.Metrics[i] = m
	}
	return json.NewEncoder(w).Encode(&out)
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
