package runner

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"meshbench/bench/journal"
	"meshbench/firmware/chip"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// defectList has one finding for each kind of defect in each function, however
// many scenarios meet it. The lines at which it shows are its failures.
type defectList map[string]report.Scenario

// defectsIn picks up what a resumed run has already found.
func defectsIn(r *report.Report) defectList {
	list := defectList{}
	for _, s := range r.Scenarios {
		if s.Suite == report.DefectSuite {
			list[s.ID] = s
		}
	}
	return list
}

// DefectID names a defect in reports and known-issues files.
func DefectID(defect chip.Defect) string {
	return path.Join(report.DefectSuite, defect.Kind, defect.Place().Function)
}

// defectMeaning says what a defect is, for a reader who does not know the sanitizers' terms.
func defectMeaning(defect chip.Defect) string {
	what := "The firmware does what C leaves undefined"
	switch kind := defect.Kind; {
	case strings.Contains(kind, "use-after"):
		what = "Memory is used after it was released"
	case strings.Contains(kind, "buffer-"):
		what = "Memory is accessed outside a buffer"
	case strings.HasSuffix(kind, "-free"):
		what = "Memory is freed that is not allocated"
	case kind == "failed-assert":
		what = "An assertion fails"
	case kind == "task-watchdog":
		what = "A task never yields"
	case defect.Fatal:
		what = "The firmware crashes"
	}
	if place := defect.Place(); place.File != "" {
		return fmt.Sprintf("%s, on the %s, at %s:%d.", what, defect.Role.Short(), place.File, place.Line)
	}
	return what + "."
}

// metDefect is a defect that a task met, and its standing.
type metDefect struct {
	chip.Defect
	status report.Status
	reason string
}

// recordDefects journals the defects that are new to the run. Those met at boot have no scenario.
func (rd *simulatedRound) recordDefects(scenario string, defects []chip.Defect) (met []metDefect) {
	for _, defect := range defects {
		function, message := defect.Place().Function, words.Clip(defect.String(), reasonBytes)
		id := DefectID(defect)
		status, reason := rd.config.Known.Judge(id, message)
		met = append(met, metDefect{defect, status, reason})

		finding, found := rd.simulation.defects[id]
		if slices.ContainsFunc(finding.Failures, func(e report.Evidence) bool { return strings.HasPrefix(e.Message, defect.Headline()+"\n") }) {
			continue
		}
		if !found {
			finding = report.Scenario{
				ID: id, Suite: report.DefectSuite, Title: "has no " + defect.Kind + " in " + function,
				Severity: report.Crash, Meaning: defectMeaning(defect),
			}
		}
		evidence := report.Evidence{During: scenario, Round: rd.index, Message: message, Lines: []report.Line{{Source: "harness", Text: "first met in " + cmp.Or(scenario, report.BootScenario)}}}
		evidence.Role = defect.Role.Short()
		if finding.Status == report.Failed || finding.Status == status {
			finding.Failures = append(slices.Clone(finding.Failures), evidence)
		} else {
			finding.Status, finding.Reason, finding.Failures = status, reason, append([]report.Evidence{evidence}, finding.Failures...)
		}
		rd.simulation.defects[id] = finding
		rd.journal.Add(journal.Entry{Finding: &finding})
	}
	return met
}

// met counts the places of each defect that a task met, and the ways in which it broke each rule.
func (t taskResult) met() map[string]int {
	met, headlines := map[string]int{}, map[string]bool{}
	for _, defect := range t.Defects {
		if !headlines[defect.Headline()] {
			headlines[defect.Headline()] = true
			met[DefectID(defect)]++
		}
	}
	for _, finding := range t.Findings {
		if len(finding.Violations) > 0 {
			met[path.Join(report.RefereeSuite, finding.Name)] = len(finding.Violations)
		}
	}
	return met
}

// recordWithDefects journals a result in the light of the defects that its task met. One
// that is not known fails the scenario. One that is known excuses a crash, and nothing else.
func (rd *simulatedRound) recordWithDefects(met []metDefect, result *journal.Result) {
	unknown := slices.IndexFunc(met, func(d metDefect) bool { return d.status == report.Failed })
	fatal := slices.IndexFunc(met, func(d metDefect) bool { return d.Fatal })
	rd.applyKnown(result)
	failed := result.Status == report.Failed
	result.Own = result.Status
	switch {
	case result.Status == "" || result.Status == report.Skipped:
	case unknown >= 0:
		grounds := report.Grounds{Defect: met[unknown].reason}
		if failed && fatal < 0 {
			grounds.Checks = result.Reason
		} else {
			result.Crash = &journal.Crash{Meaning: defectMeaning(met[unknown].Defect)}
		}
		if result.Status == report.Passed {
			result.Passes--
		}
		result.Status, result.Reason = report.Failed, grounds.Reason()
		if result.Failure == nil {
			result.Failure = new(report.Evidence)
		}
		result.Failure.Message = result.Reason
	case fatal >= 0 && failed:
		result.Status, result.Own, result.Reason = report.Known, report.Known, met[fatal].reason
		result.Crash = &journal.Crash{Meaning: defectMeaning(met[fatal].Defect)}
	}
	rd.record(result)
}
