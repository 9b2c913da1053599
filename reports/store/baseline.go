package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"meshbench/reports/report"
)

// baselineFolder holds NAME.json for each baseline. No build's folder has this name.
const baselineFolder = "_baselines"

// ErrIncomplete refuses a run as a base.
var ErrIncomplete = errors.New("the run is incomplete, so nothing could pass against it")

var baselineName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,99}$`)

// Baseline is a report kept under a name. It is a copy, so later runs of the same
// build do not move it, and it can be carried to another machine as one file.
type Baseline struct {
	Name string `json:"name"`
	Run
	// Sources are the runs that it was made from.
	Sources []string `json:"sources"`
}

func (s Store) baselinePath(name string) string {
	return filepath.Join(s.Root, baselineFolder, name+".json")
}

func (s Store) hasBaseline(name string) bool {
	_, err := os.Stat(s.baselinePath(name))
	return baselineName.MatchString(name) && err == nil
}

// SetBaseline keeps a side under a name, in place of what had that name.
func (s Store) SetBaseline(name string, side *Side) error {
	if !baselineName.MatchString(name) || name == Latest {
		return fmt.Errorf("%q cannot name a baseline: use up to 100 letters, digits and . _ + -, begin with a letter or digit, and avoid %q", name, Latest)
	}
	if !side.Report.Complete {
		return ErrIncomplete
	}
	if err := s.checkBaselineFile(name); err != nil {
		return err
	}
	r := *side.Report
	r.Coverage = nil // it quotes the source, and a baseline is meant to be committed
	if filepath.Base(filepath.Dir(side.Paths[0])) != baselineFolder {
		r.Sources = nil
		for _, path := range side.Paths {
			source, err := s.portable(path)
			if err != nil {
				return err
			}
			r.Sources = append(r.Sources, source)
		}
	}
	return report.WriteFile(s.baselinePath(name), &r)
}

// portable makes a path inside the store relative to it, so that the store can
// move, and any other path absolute.
func (s Store) portable(path string) (string, error) {
	if err := os.MkdirAll(s.Root, 0o750); err != nil {
		return "", err
	}
	root, err := realPath(s.Root)
	if err != nil {
		return "", err
	}
	if path, err = realPath(path); err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
		return relative, nil
	}
	return path, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// RemoveBaseline forgets a name. The runs behind it stay until they are pruned.
func (s Store) RemoveBaseline(name string) error {
	if !s.hasBaseline(name) {
		return fmt.Errorf("no baseline %q in %s", name, s.Root)
	}
	if err := s.checkBaselineFile(name); err != nil {
		return err
	}
	return os.Remove(s.baselinePath(name))
}

// checkBaselineFile refuses a name whose file is something other than a report.
func (s Store) checkBaselineFile(name string) error {
	dir, file := filepath.Split(s.baselinePath(name))
	if exists(s.baselinePath(name)) && !(owner{files: os.DirFS(dir)}).is(reportKind, file) {
		return notOurs(s.baselinePath(name))
	}
	return nil
}

// Baselines lists the baselines by name, and says which it could not read.
func (s Store) Baselines() (baselines []Baseline, unreadable []error) {
	entries, err := os.ReadDir(filepath.Join(s.Root, baselineFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, []error{err}
	}
	for _, entry := range entries {
		name, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if !isJSON || !baselineName.MatchString(name) {
			continue
		}
		r, err := report.Read(s.baselinePath(name))
		if err != nil {
			unreadable = append(unreadable, err)
			continue
		}
		baseline := Baseline{Name: name, Run: Summarize(r), Sources: []string{}}
		baseline.Path = s.baselinePath(name)
		for _, source := range r.Sources {
			if !filepath.IsAbs(source) {
				source = filepath.Join(s.Root, source)
			}
			baseline.Sources = append(baseline.Sources, source)
		}
		baselines = append(baselines, baseline)
	}
	return baselines, unreadable
}
