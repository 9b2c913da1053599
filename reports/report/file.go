package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest report that is read.
const MaxBytes = 256 << 20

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

// Read loads a report from a run's folder or from a file.
func Read(path string) (*Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Decode(path, file)
}

// Decode loads a report from in. Errors begin with name.
//
// In the result, every metric has one entry for each of the report's rounds.
func Decode(name string, in io.Reader) (*Report, error) {
	r, err := decode(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}

func decode(in io.Reader) (*Report, error) {
	text := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB for a report", MaxBytes>>20)
	}

	var r Report
	err = json.Unmarshal(data, &r)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if syntax.Error() == "unexpected end of JSON input" {
			return nil, fmt.Errorf("truncated: the JSON breaks off after %d bytes", len(data))
		}
		return nil, fmt.Errorf("not a meshbench report: not JSON at byte %d: %w", syntax.Offset, err)
	}
	// Unmarshal carries on past a value of the wrong type, so the format is
	// known even if a newer one has changed what its keys hold.
	switch {
	case r.Format > Format:
		return nil, fmt.Errorf("format %d is newer than format %d, which this meshbench reads: upgrade meshbench", r.Format, Format)
	case r.Format < 1:
		return nil, errors.New(`not a meshbench report: it has no "format" number`)
	case err != nil:
		return nil, fmt.Errorf("not a valid report: %w", err)
	case r.Scenarios == nil && r.Metrics == nil:
		return nil, errors.New(`not a meshbench report: it has neither "scenarios" nor "metrics"`)
	}
	if err := r.validate(); err != nil {
		return nil, fmt.Errorf("not a valid report: %w", err)
	}
	r.alignRounds()
	return &r, nil
}
