package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Failures has a problem for each cause of failure, the worst first, and then
// for what was lost to the rig. It leaves out the defects of a known release.
func Failures(r *report.Report) Section {
	failed := r.Causes(func(s report.Scenario) bool { return s.Status == report.Failed })
	lost := r.Causes(func(s report.Scenario) bool { return s.Status == report.Error && s.Reason != report.LostToFault })
	return Section{Title: "Failures", Problems: problems(slices.Concat(slices.DeleteFunc(failed, inRelease), lost))}
}

// ReleaseDefects has the causes of failure that a shipped list of known issues would accept.
func ReleaseDefects(r *report.Report) Section {
	causes := releaseCauses(r)
	if len(causes) == 0 {
		return Section{}
	}
	return Section{Title: "Known defects of " + causes[0][0].KnownIn, Problems: problems(causes)}
}

func inRelease(cause report.Cause) bool { return cause[0].KnownIn != "" }

func releaseCauses(r *report.Report) []report.Cause {
	failed := r.Causes(func(s report.Scenario) bool { return s.Status == report.Failed })
	return slices.DeleteFunc(failed, func(cause report.Cause) bool { return !inRelease(cause) })
}

// releaseAdvice says how many of a run's failures a shipped list would accept, if any.
func releaseAdvice(r *report.Report) []string {
	causes := releaseCauses(r)
	if len(causes) == 0 {
		return nil
	}
	listed, failed, release := len(slices.Concat(causes...)), r.Tally().Failed, causes[0][0].KnownIn
	which := "Every failure comes"
	if listed < failed {
		which = fmt.Sprintf("Of the %d failures, %d came", failed, listed)
	}
	return []string{fmt.Sprintf("%s from a known defect of the release %s. To accept those, add --known %[2]s.", which, release)}
}

// KnownFailures has the causes of the failures that the user has accepted.
func KnownFailures(r *report.Report) Section {
	return Section{
		Title: "Known failures", Hint: "These failed in the way listed, and count as passed.", Minor: true,
		Problems: problems(r.Causes(func(s report.Scenario) bool { return s.Status == report.Known })),
	}
}

func problems(causes []report.Cause) []Problem {
	var list []Problem
	for _, cause := range causes {
		list = append(list, NewProblem(cause...))
	}
	return list
}

// countBySeverity counts problems that are in order, as in "2 safety, 5 function".
func countBySeverity(problems []Problem) string {
	var parts []string
	for len(problems) > 0 {
		severity := problems[0].Severity
		n := cmp.Or(max(0, slices.IndexFunc(problems, func(p Problem) bool { return p.Severity != severity })), len(problems))
		parts, problems = append(parts, fmt.Sprintf("%d %s", n, severity.Text)), problems[n:]
	}
	return strings.Join(parts, ", ")
}

// commandLines is what a problem's two commands add to its line.
const commandLines = 2

// abridged fits a section's problems into about so many lines, but never leaves out one
// of safety. The worst has its message and commands. Room that is left goes first to
// messages, as a scenario may fail before it gets to what its sentence says.
func (s Section) abridged(lines int) Section {
	const mostWithCommands = 5
	room := lines - 1 - commandLines
	kept := max(1, room)
	for i, p := range s.Problems {
		if p.Severity.Text == string(report.Safety) {
			kept = max(kept, i+1)
		}
	}
	s.Problems = slices.Clone(s.Problems)
	if rest := s.Problems[min(kept, len(s.Problems)):]; len(rest) > 1 {
		s.Problems, s.Hint = s.Problems[:kept], fmt.Sprintf("Not listed: %s (%s).", words.Count(len(rest), "more cause"), countBySeverity(rest))
	}
	room -= len(s.Problems)
	forCommands := room - (len(s.Problems) - 1)
	for i := range s.Problems {
		s.Problems[i].WithGist = i == 0 || i <= room
		s.Problems[i].WithCommands = i == 0 || i < mostWithCommands && i*commandLines <= forCommands
	}
	return s
}

// height is the lines that a section of a brief document takes on a terminal.
func (s Section) height() int {
	if s.Empty() {
		return 0
	}
	lines := 2 + len(s.Items) + len(s.Problems) + len(s.Table.Rows) + min(1, len(s.Table.Rows)) + min(1, len(s.Hint))
	for _, p := range s.Problems {
		if p.WithGist {
			lines++
		}
		if p.WithCommands {
			lines += commandLines
		}
	}
	return lines
}
