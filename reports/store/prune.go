package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Retention says which runs to keep. A run stays if either rule keeps it.
type Retention struct {
	// Newest is how many of the newest runs stay.
	Newest int
	// Since, unless it is zero, keeps the runs that started after it.
	Since time.Time
}

// Spared is a run that stays although Retention would let it go.
type Spared struct {
	Run
	Why string
}

// Pruning is a plan to remove runs.
type Pruning struct {
	Remove []Run
	Spared []Spared
	// Unreadable folders stay, since they may not be runs at all.
	Unreadable []error
}

// PlanPruning works out what can go, and removes nothing.
func (s Store) PlanPruning(retention Retention) (Pruning, error) {
	baselines, unreadable := s.Baselines()
	if len(unreadable) > 0 {
		return Pruning{}, fmt.Errorf("cannot tell which runs the baselines need: %w", errors.Join(unreadable...))
	}
	runs, unreadable := s.Runs()
	plan, needed := Pruning{Unreadable: unreadable}, neededBy(baselines)
	for _, run := range runs[min(retention.Newest, len(runs)):] {
		if !retention.Since.IsZero() && run.Started.After(retention.Since) {
			continue
		}
		if why := s.reasonToSpare(run, needed); why != "" {
			plan.Spared = append(plan.Spared, Spared{run, why})
		} else {
			plan.Remove = append(plan.Remove, run)
		}
	}
	return plan, nil
}

// need is a folder that a baseline was made from, or that holds the file it was made from.
type need struct {
	baseline string
	folder   fs.FileInfo
}

func neededBy(baselines []Baseline) (needs []need) {
	for _, baseline := range baselines {
		for _, source := range baseline.Sources {
			for _, path := range []string{source, filepath.Dir(source)} {
				if info, err := os.Stat(path); err == nil {
					needs = append(needs, need{baseline.Name, info})
				}
			}
		}
	}
	return needs
}

func (s Store) reasonToSpare(run Run, needs []need) string {
	if run.Live {
		return "live"
	}
	folder, err := os.Stat(run.Path)
	if err != nil {
		return err.Error()
	}
	for _, n := range needs {
		if os.SameFile(n.folder, folder) {
			return "baseline " + n.baseline
		}
	}
	if samePath(run.Path, s.Root) {
		return "the store's own folder"
	}
	if inside, unreadable := (Store{Root: run.Path}).Folders(); len(inside) > 1 || len(unreadable) > 0 {
		return "it may hold other runs"
	}
	return ""
}

// Foreign names what the run's folder holds besides the run, which Remove leaves.
func (r Run) Foreign() ([]string, error) {
	c, err := survey(os.DirFS(r.Path))
	return c.foreign, err
}

// Remove deletes the files that a run made, unless it has been resumed meanwhile.
func (s Store) Remove(run Run) error {
	release, err := Lock(run.Path)
	if err != nil {
		return err
	}
	defer release()
	if err := removeRun(run.Path); err != nil {
		return fmt.Errorf("%s: %w", run.Path, err)
	}
	if parent := filepath.Dir(run.Path); !samePath(parent, s.Root) {
		removeIfEmpty(parent)
	}
	return nil
}
