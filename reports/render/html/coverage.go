package html

import (
	"slices"

	"meshbench/reports/render/outline"
	"meshbench/reports/report"
)

// coveredFile is a row that unfolds to the lines that never ran.
type coveredFile struct {
	report.FileCoverage
	Summary string
}

func coverage(r *report.Report) chapter {
	drawn := chapter{Section: titled("Coverage", outline.DescribeCoverage(r.Coverage)+". Open a file for the lines that never ran.")}
	for _, file := range r.Coverage {
		drawn.Files = append(drawn.Files, coveredFile{file, outline.DescribeCoverage(report.Coverage{file})})
	}
	slices.SortStableFunc(drawn.Files, func(a, b coveredFile) int { return len(b.Missed) - len(a.Missed) })
	return drawn
}
