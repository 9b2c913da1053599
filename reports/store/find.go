package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"meshbench/reports/report"
)

// Latest stands for the newest run that is not live.
const Latest = "latest"

// Find returns the runs that ref names, newest first: at least one, and all of
// one build. It tries a path (a run's folder, a report, an archive, or a folder
// of runs), a baseline, Latest, a run id, a build id, a label, and the beginning
// of a build id. A label stands for the newest build that bore it.
func (s Store) Find(ref string) ([]Run, error) {
	found, err := s.find(ref)
	return found.runs, err
}

// match is what a reference led to.
type match struct {
	runs []Run
	// report is that of the only run, if it was named by its path.
	report *report.Report
	// wholeBuild is set if the reference stands for all of a build's runs, however few.
	wholeBuild bool
	// unreadable are the runs that might have matched too.
	unreadable []error
}

func (s Store) find(ref string) (match, error) {
	if ref == "" {
		return match{}, errors.New("the name of a run is empty")
	}
	info, statErr := os.Stat(ref)
	switch {
	case statErr == nil && (!info.IsDir() || holdsReport(ref)):
		return matchPath(ref)
	case s.hasBaseline(ref):
		return matchPath(s.baselinePath(ref))
	case statErr == nil:
		if runs, unreadable := (Store{Root: ref}).Runs(); len(unreadable) > 0 {
			return match{}, errors.Join(unreadable...)
		} else if len(runs) > 0 {
			return match{runs: runs, wholeBuild: true}, oneBuild(ref, runs)
		}
	}

	all, unreadable := s.Runs()
	if i := slices.IndexFunc(all, func(r Run) bool { return r.answersTo(ref) }); i >= 0 {
		if ref == Latest {
			return match{runs: all[i : i+1]}, noneNewer(all[i], unreadable)
		}
		return match{runs: all[i : i+1]}, nil
	}
	runs, err := matchBuild(ref, all)
	switch {
	case len(runs) > 0 || err != nil:
		return match{runs: runs, wholeBuild: true, unreadable: unreadable}, err
	case statErr == nil:
		err = fmt.Errorf("%s: this folder holds no %s", ref, report.FileName)
	case ref == Latest:
		err = fmt.Errorf("no finished run in %s: name a run's folder, or its store with --store", s.Root)
	default:
		err = fmt.Errorf("%s: no such file or folder, and no baseline, run or build of that name in %s (see `meshbench runs list` and `meshbench baseline list`)", ref, s.Root)
	}
	return match{}, errors.Join(append([]error{err}, unreadable...)...)
}

func matchPath(location string) (match, error) {
	r, err := read(location)
	if err != nil {
		return match{}, err
	}
	run := Summarize(r)
	run.Path = runPath(location)
	run.Live = Live(run.Path)
	return match{runs: []Run{run}, report: r}, nil
}

func (r Run) answersTo(ref string) bool {
	return ref == Latest && !r.Live || ref == r.RunID || ref == filepath.Base(r.Path) && ref != r.Build.ID && ref != r.Build.Label
}

// noneNewer keeps an older run from being judged in place of one that cannot be read.
func noneNewer(latest Run, unreadable []error) error {
	for _, err := range unreadable {
		if run, ok := errors.AsType[*unreadableError](err); ok && written(run.dir).After(written(latest.Path)) {
			return fmt.Errorf("%s: the newest run cannot be read: %w", Latest, err)
		}
	}
	return nil
}

// written is when the report in a folder was last changed, or zero.
func written(dir string) time.Time {
	info, err := os.Stat(filepath.Join(dir, report.FileName))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func matchBuild(ref string, all []Run) ([]Run, error) {
	ofBuild := func(id string) []Run { return keep(all, func(r Run) bool { return r.Build.ID == id }) }
	if runs := ofBuild(ref); len(runs) > 0 {
		return runs, nil
	}
	if i := slices.IndexFunc(all, func(r Run) bool { return r.Build.Label == ref }); i >= 0 {
		return ofBuild(all[i].Build.ID), nil
	}
	const shortestPrefix = 4
	runs := keep(all, func(r Run) bool { return len(ref) >= shortestPrefix && strings.HasPrefix(r.Build.ID, ref) })
	return runs, oneBuild(ref, runs)
}

func oneBuild(ref string, runs []Run) error {
	var ids []string
	for _, run := range runs {
		ids = append(ids, fmt.Sprintf("%q", run.Build.ID))
	}
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) > 1 {
		return fmt.Errorf("%s: stands for %s; name one", ref, report.Listing("builds", ids))
	}
	return nil
}

// keep returns a new list of the runs that are wanted.
func keep(runs []Run, wanted func(Run) bool) []Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return !wanted(r) })
}

// Newest returns the path and the report of the newest run that ref names.
func (s Store) Newest(ref string) (path string, run *report.Report, err error) {
	found, err := s.find(ref)
	if err != nil {
		return "", nil, err
	}
	if path, run = found.runs[0].Path, found.report; run == nil {
		run, err = read(path)
	}
	return path, run, err
}
