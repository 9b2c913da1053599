// Package lcov writes a run's coverage as a tracefile, which editors and CI services read.
package lcov

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// FileName is the tracefile's name in a run's folder.
const FileName = "lcov.info"

// Run gives each line that holds code a count of 1 if it ran, and 0 if not.
func Run(w io.Writer, r *report.Report) error {
	out := bufio.NewWriter(w)
	for _, file := range r.Coverage {
		counts := map[int]int{}
		for _, number := range file.Ran {
			counts[number] = 1
		}
		for _, line := range file.Missed {
			counts[line.Number] = 0
		}
		fmt.Fprintf(out, "TN:meshbench\nSF:%s\n", words.Line(file.Path))
		for _, number := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(out, "DA:%d,%d\n", number, counts[number])
		}
		fmt.Fprintf(out, "LF:%d\nLH:%d\nend_of_record\n", len(counts), len(file.Ran))
	}
	return out.Flush()
}
