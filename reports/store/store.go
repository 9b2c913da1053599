package store

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"meshbench/reports/report"
)

// Store is the runs and baselines under one folder, which need not exist.
type Store struct{ Root string }

// Run is what a listing says about one run.
type Run struct {
	// Path is the run's folder, or else the report or archive that the user named.
	Path  string `json:"path"`
	RunID string `json:"run_id,omitempty"`
	Shard string `json:"shard,omitempty"`
	// Started falls back on the age of the file.
	Started time.Time      `json:"started"`
	Seconds float64        `json:"seconds"`
	Build   report.Build   `json:"build"`
	Setup   report.Setup   `json:"rig"`
	Rounds  int            `json:"rounds"`
	Outcome report.Outcome `json:"outcome"`
	Tally   report.Tally   `json:"tally"`
	// Complete is false while a run is live, and if it was cut short.
	Complete bool `json:"complete"`
	Live     bool `json:"live"`
}

var summaries = Derivation[Run]{Name: "summary-1", Compute: Summarize}

// Describe summarises the run in a folder.
func Describe(dir string) (Run, error) {
	run, err := summaries.Of(dir)
	if err != nil {
		return Run{}, &unreadableError{dir: dir, error: err}
	}
	run.Path, run.Live = dir, Live(dir)
	return run, nil
}

// unreadableError is the error of a folder whose report cannot be read.
type unreadableError struct {
	error
	dir string
}

// Summarize describes a report, leaving out where it is kept.
func Summarize(r *report.Report) Run {
	return Run{
		RunID: r.RunID, Shard: r.Selection.Shard, Started: r.Started, Seconds: r.Seconds,
		Build: r.Build, Setup: r.Rig.Setup(), Rounds: len(r.Rounds),
		Outcome: r.Verdict().Outcome, Tally: r.Tally(), Complete: r.Complete,
	}
}

// Compare orders runs from the oldest to the newest.
func (r Run) Compare(other Run) int {
	return cmp.Or(r.Started.Compare(other.Started), cmp.Compare(r.Path, other.Path))
}

// Runs lists the runs, newest first, and says what it had to pass over.
func (s Store) Runs() (runs []Run, unreadable []error) {
	dirs, unreadable := s.Folders()
	unreadable = append(unreadable, Each(dirs, Describe, func(run Run) { runs = append(runs, run) })...)
	slices.SortFunc(runs, func(a, b Run) int { return b.Compare(a) })
	return runs, unreadable
}

// Folders lists the folders that hold a report, and those that it could not look into.
func (s Store) Folders() (dirs []string, unreadable []error) {
	const deepest = 4
	var walk func(dir string, depth int)
	walk = func(dir string, depth int) {
		if holdsReport(dir) {
			dirs = append(dirs, dir)
			if depth > 0 {
				return
			}
		}
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			unreadable = append(unreadable, err)
		}
		for _, entry := range entries {
			if name := entry.Name(); entry.IsDir() && depth < deepest && name != baselineFolder && !strings.HasPrefix(name, ".") {
				walk(filepath.Join(dir, name), depth+1)
			}
		}
	}
	walk(filepath.Clean(s.Root), 0)
	return dirs, unreadable
}

func holdsReport(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, report.FileName))
	return err == nil
}
