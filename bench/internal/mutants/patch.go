package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"meshbench/firmware/userfile"
)

// patch is a written mutant.
type patch struct {
	Name string `yaml:"name"`
	Bug  string `yaml:"bug"`
	// Check is the suite in which the bug must show, or soak, or compare.
	Check string `yaml:"check"`
	// Metric is the count or the stage that compare must name.
	Metric string `yaml:"metric"`
	File   string `yaml:"file"`
	Edits  []edit `yaml:"edits"`
}

// edit has no line number and no context, so only a change to Old itself breaks it.
type edit struct {
	Old string `yaml:"old"`
	New string `yaml:"new"`
}

// patches reads the written mutants that are named, or else all.
func (w *workshop) patches(names ...string) ([]patch, error) {
	folder := filepath.Join(w.root, fixturesFolder, "written")
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var all, chosen []patch
	for _, file := range files {
		var some []patch
		if _, err := userfile.ReadYAML(filepath.Join(folder, file.Name()), &some); err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		i := slices.IndexFunc(all, func(p patch) bool { return p.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no mutant named %q", folder, name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func (w *workshop) apply(p patch) (sources, error) {
	data, err := os.ReadFile(w.nodeFile(p.File))
	if err != nil {
		return nil, err
	}
	text, err := p.apply(string(data))
	return sources{p.File: text}, err
}

func (p patch) apply(text string) (string, error) {
	for _, e := range p.Edits {
		if count := strings.Count(text, e.Old); count != 1 {
			return "", fmt.Errorf("%s must hold %q once, and holds it %d times", p.File, e.Old, count)
		}
		text = strings.Replace(text, e.Old, e.New, 1)
	}
	return text, nil
}
