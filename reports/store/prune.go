package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	plan := Pruning{Unreadable: unreadable}
	for _, run := range runs[min(retention.Newest, len(runs)):] {
		if !retention.Since.IsZero() && run.Started.After(retention.Since) {
			continue
		}
		if why := s.reasonToSpare(run, baselines); why != "" {
			plan.Spared = append(plan.Spared, Spared{run, why})
		} else {
			plan.Remove = append(plan.Remove, run)
		}
	}
	return plan, nil
}

func (s Store) reasonToSpare(run Run, baselines []Baseline) string {
	if run.Live {
		return "live"
	}
	for _, baseline := range baselines {
		if slices.ContainsFunc(baseline.Sources, func(source string) bool {
			return samePath(source, run.Path) || samePath(filepath.Dir(source), run.Path)
		}) {
			return "baseline " + baseline.Name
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

// Remove deletes a run's folder, unless the run has been resumed meanwhile.
func (s Store) Remove(run Run) error {
	release, err := Lock(run.Path)
	if err != nil {
		return err
	}
	defer release()
	if err := os.RemoveAll(run.Path); err != nil {
		return err
	}
	if parent := filepath.Dir(run.Path); !samePath(parent, s.Root) {
		_ = os.Remove(parent) // succeeds only if that was the build's last run
	}
	return nil
}
