package known

import (
	"io/fs"
	"slices"
	"strings"

	"meshbench/fixtures"
	"meshbench/reports/report"
)

// Recognize marks the failures of a run that are known defects of a release. It
// takes the shipped list that fits best, and none that is wrong as often as right:
// a scenario that it lists must fail as listed, and not pass.
func Recognize(r *report.Report) {
	var best List
	var release string
	bestFit := 0
	files, _ := fs.Glob(fixtures.Known(), "*.yaml") // the pattern is sound

	for _, file := range files {
		name := strings.TrimSuffix(file, ".yaml")
		list, _ := Read(name) // a test reads every shipped list
		// A few failures fit several lists. Only ref's was made from the firmware itself.
		preferred := name == r.Build.Label || name == "ref" && release != r.Build.Label
		if fit := list.fit(r); fit > bestFit || fit == bestFit && fit > 0 && preferred {
			best, release, bestFit = list, name, fit
		}
	}
	for i, s := range r.Scenarios {
		if reason, listed := best.accepts(s); listed {
			r.Scenarios[i].KnownIn, r.Scenarios[i].Cause = release, reason
		}
	}
}

// fit counts the failures that the list foresaw, less the passes that it did not.
func (l List) fit(r *report.Report) int {
	fit := -len(l.passing(r))
	for _, s := range r.Scenarios {
		if _, listed := l.accepts(s); listed {
			fit++
		}
	}
	return fit
}

// accepts reports whether a scenario that failed would have been known, in every way that it failed.
func (l List) accepts(s report.Scenario) (reason string, listed bool) {
	status, reason := l.Judge(s.ID, s.Reason)
	unlisted := func(e report.Evidence) bool { status, _ := l.Judge(s.ID, e.Message); return status != report.Known }
	return reason, s.Status == report.Failed && status == report.Known && !slices.ContainsFunc(s.Failures, unlisted)
}
