package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"meshbench/bench/journal"
	"meshbench/firmware/build"
	"meshbench/reports/report"
)

// earlierRun finds a run by any name that the store knows, and reads its report.
// For a build, that is its newest run.
func (f storeFlag) earlierRun(ref string) (path string, run *report.Report, err error) {
	runs, err := f.store().Find(ref)
	if err != nil {
		return "", nil, err
	}
	side, err := f.store().Side(runs[0].Path)
	if err != nil {
		return "", nil, err
	}
	return runs[0].Path, side.Report, nil
}

// invocationOf reads the flags that the run in a folder began with.
func invocationOf(dir string) (header journal.Header, flags runFlags, err error) {
	if header, err = journal.ReadHeader(dir); err != nil {
		return header, flags, err
	}
	if err := json.Unmarshal(header.Invocation, &flags); err != nil {
		return header, flags, fmt.Errorf("%s was not made by `meshbench run`: %w", dir, err)
	}
	return header, flags, nil
}

// anchored makes paths absolute, so that a run can be resumed from any folder.
func (f runFlags) anchored() runFlags {
	f.Firmware, f.Known = anchor(f.Firmware), anchor(f.Known)
	f.SkillsDir, f.OutDir = absolute(f.SkillsDir), absolute(f.OutDir)
	f.Scenarios, f.Cases = allAbsolute(f.Scenarios), allAbsolute(f.Cases)
	if f.LLM != live && f.LLM != scripted {
		f.LLM = absolute(f.LLM)
	}
	return f
}

// anchor leaves alone a name that is no file, such as a release or an image.
func anchor(name string) string {
	if _, err := os.Stat(name); err != nil && build.IsSource(name) {
		// Cleaning DIR@REV as a path would spoil "." and a revision with slashes.
		if here, err := os.Getwd(); err == nil && !filepath.IsAbs(name) {
			return here + string(filepath.Separator) + name
		}
	}
	if _, err := os.Stat(name); err != nil || isRelease(name) {
		return name
	}
	return absolute(name)
}

func absolute(name string) string {
	path, err := filepath.Abs(name)
	if err != nil || name == "" {
		return name
	}
	return path
}

func allAbsolute(names []string) []string {
	paths := slices.Clone(names)
	for i, name := range names {
		paths[i] = absolute(name)
	}
	return paths
}
