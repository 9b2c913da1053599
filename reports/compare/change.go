package compare

import (
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"meshbench/reports/report"
)

// Change is how much of the difference between two sources the new side's run tested.
type Change struct {
	// Lines has the lines of code that are new or changed.
	Lines report.Coverage `json:"lines"`
	// Other counts the new or changed lines with no code of their own, such as macros, data and comments.
	Other int `json:"other"`
}

// ChangeOf takes two builds' files by path, and the coverage of the second.
// A change of white space alone is none.
func ChangeOf(base, next map[string][]byte, covered report.Coverage) *Change {
	change := &Change{Lines: report.Coverage{}}
	for _, path := range slices.Sorted(maps.Keys(next)) {
		changed := changedLines(base[path], next[path])
		var file report.FileCoverage
		if i := slices.IndexFunc(covered, func(f report.FileCoverage) bool { return f.Path == path }); i >= 0 {
			file = covered[i]
		}
		file.Ran = slices.DeleteFunc(slices.Clone(file.Ran), func(number int) bool { return !changed[number] })
		file.Missed = slices.DeleteFunc(slices.Clone(file.Missed), func(line report.SourceLine) bool { return !changed[line.Number] })
		code := len(file.Ran) + len(file.Missed)
		if change.Other += len(changed) - code; code > 0 {
			change.Lines = append(change.Lines, file)
		}
	}
	return change
}

// changedLines numbers the lines of next that base lacks, and that are not blank.
func changedLines(base, next []byte) map[int]bool {
	changed := map[int]bool{}
	if slices.Equal(base, next) {
		return changed
	}
	before, number, offset := withoutSpace(base), 1, 0
	for _, edit := range udiff.Lines(before, withoutSpace(next)) {
		number, offset = number+strings.Count(before[offset:edit.Start], "\n"), edit.End
		for line := range strings.Lines(edit.New) {
			if line != "\n" {
				changed[number] = true
			}
			number++
		}
	}
	return changed
}

func withoutSpace(source []byte) string {
	var text strings.Builder
	for line := range strings.Lines(string(source)) {
		text.WriteString(strings.TrimSpace(line) + "\n")
	}
	return text.String()
}
