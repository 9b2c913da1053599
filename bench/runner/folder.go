package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"meshbench/bench/journal"
	"meshbench/reports/report"
	"meshbench/reports/store"
)

// unidentified is where a run is filed until its boards have told their build.
const unidentified = "unidentified"

// claimFolder locks the run's folder, and opens its journal.
func (r *Run) claimFolder() (err error) {
	planned := r.planned()
	planned.Build.ID = cmp.Or(planned.Build.ID, unidentified)
	if r.dir = r.config.Dir; r.dir == "" {
		r.dir = store.Folder(cmp.Or(r.config.Store, store.DefaultRoot), planned.Build, r.opened)
	}
	// First, so that a refusal leaves nothing behind.
	if err := r.config.checkFolder(); err != nil {
		return err
	}
	if r.config.Dir+r.config.Store == "" {
		err = store.HideFromGit(store.DefaultRoot)
	}
	if err := cmp.Or(err, os.MkdirAll(r.dir, 0o777)); err != nil {
		return fmt.Errorf("the run's folder cannot be made: %w", err)
	}
	if r.release, err = store.Lock(r.dir); err != nil {
		return err
	}
	if r.config.Resume {
		err = r.resume(planned)
	} else {
		err = r.begin(planned)
	}
	if err != nil {
		r.release()
		return err
	}
	if err := report.Write(r.dir, r.Report()); err != nil {
		return errors.Join(err, r.releaseFolder())
	}
	return nil
}

// checkFolder refuses a folder in which the run would write over anything.
func (c Config) checkFolder() error {
	switch {
	case c.Dir == "":
		return nil
	case store.Live(c.Dir):
		return fmt.Errorf("%s: %w", c.Dir, store.ErrLive)
	case c.Resume:
		return store.CheckResumable(c.Dir)
	}
	return store.CheckVacant(c.Dir)
}

func (r *Run) releaseFolder() error {
	defer r.release()
	return r.journal.Close()
}

func (r *Run) begin(planned report.Report) (err error) {
	// Another run may have come and gone before the lock was had.
	if err := store.CheckVacant(r.dir); err != nil {
		return err
	}
	header := journal.Header{Planned: planned}
	if r.config.Request != nil {
		if header.Request, err = json.Marshal(r.config.Request); err != nil {
			return err
		}
	}
	r.journal, err = journal.Create(r.dir, header)
	return err
}

func (r *Run) resume(planned report.Report) (err error) {
	if r.journal, err = journal.Reopen(r.dir); err != nil {
		return err
	}
	samePlan := slices.EqualFunc(planned.Scenarios, r.journal.Planned(),
		func(a, b report.Scenario) bool { return a.ID == b.ID && a.Version == b.Version })
	if err = sameBuild(r.Report().Build, planned.Build); err == nil && !samePlan {
		err = errors.New("its scenarios have changed since it began")
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%s cannot be resumed: %w", r.dir, err), r.journal.Close())
	}
	r.journal.Add(journal.Entry{Resumed: true})
	r.noteChangedBudgets()
	return nil
}

// sameBuild keeps one report from mixing the results of two builds.
func sameBuild(earlier, now report.Build) error {
	if earlier.ID == now.ID || earlier.ID == unidentified || now.ID == unidentified {
		return nil
	}
	return fmt.Errorf("the run is of build %s, and this is build %s", earlier.ID, now.ID)
}

// isProvisional reports whether the run is filed in the store under no build yet.
func (r *Run) isProvisional() bool {
	return r.config.Dir == "" && filepath.Base(filepath.Dir(r.dir)) == unidentified
}

// fileUnderBuild moves a run in the store to the build that its boards named.
func (r *Run) fileUnderBuild(result *report.Report) error {
	if !r.isProvisional() || result.Build.ID == unidentified {
		return nil
	}
	provisional := filepath.Dir(r.dir)
	dir := store.Folder(cmp.Or(r.config.Store, store.DefaultRoot), result.Build, r.opened)
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	if err := os.Rename(r.dir, dir); err != nil {
		return err
	}
	r.dir = dir
	_ = os.Remove(provisional) // it stays if it holds other runs
	return nil
}
