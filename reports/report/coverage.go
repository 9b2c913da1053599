package report

import (
	"cmp"
	"slices"
)

// Coverage has each of the firmware's own files that holds code, sorted by path.
type Coverage []FileCoverage

// FileCoverage divides the lines of a file that hold code. Both lists are in the file's order.
type FileCoverage struct {
	// Path is relative to the source, with slashes.
	Path   string       `json:"path"`
	Ran    []int        `json:"ran,omitempty"`
	Missed []SourceLine `json:"missed,omitempty"`
}

// SourceLine is a line of the firmware.
type SourceLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// Count returns how many lines ran, and how many hold code.
func (c Coverage) Count() (ran, all int) {
	for _, file := range c {
		ran, all = ran+len(file.Ran), all+len(file.Ran)+len(file.Missed)
	}
	return ran, all
}

// With returns the coverage of two runs of one build together. It changes neither.
func (c Coverage) With(other Coverage) (joined Coverage) {
	files := slices.Concat(c, other)
	slices.SortStableFunc(files, func(a, b FileCoverage) int { return cmp.Compare(a.Path, b.Path) })
	for _, file := range files {
		if last := len(joined) - 1; last >= 0 && joined[last].Path == file.Path {
			joined[last] = joined[last].with(file)
		} else {
			joined = append(joined, file)
		}
	}
	return joined
}

func (f FileCoverage) with(other FileCoverage) FileCoverage {
	f.Ran = slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Ran, other.Ran))))
	f.Missed = slices.DeleteFunc(slices.Concat(f.Missed, other.Missed), func(line SourceLine) bool {
		_, ran := slices.BinarySearch(f.Ran, line.Number)
		return ran
	})
	slices.SortFunc(f.Missed, func(a, b SourceLine) int { return a.Number - b.Number })
	f.Missed = slices.Compact(f.Missed)
	return f
}

// Stretches groups the missed lines between which none ran.
func (f FileCoverage) Stretches() (stretches [][]SourceLine) {
	previous := -1
	for _, line := range f.Missed {
		ranBefore, _ := slices.BinarySearch(f.Ran, line.Number)
		if ranBefore != previous {
			stretches, previous = append(stretches, nil), ranBefore
		}
		stretches[len(stretches)-1] = append(stretches[len(stretches)-1], line)
	}
	return stretches
}
