package outline

import (
	"fmt"
	"slices"
	"strings"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Problem is a scenario that did not pass.
type Problem struct {
	ID, Title string
	Status    Cell
	// Extent says how many of its trials passed.
	Extent string
	// Evidence has at least one entry, and each has a message.
	Evidence []report.Evidence
}

// NewProblem describes a scenario that did not pass.
func NewProblem(s report.Scenario) Problem {
	problem := Problem{ID: s.ID, Title: s.Title, Status: StatusCell(s.Status), Evidence: slices.Clone(s.Failures)}
	switch {
	case s.Trials == 0:
	case s.Suite == report.RefereeSuite:
		problem.Extent = fmt.Sprintf("held %d of %s", s.Passes, words.Count(s.Trials, "time"))
	default:
		problem.Extent = fmt.Sprintf("%d of %s passed", s.Passes, words.Count(s.Trials, "trial"))
	}
	if len(problem.Evidence) == 0 {
		problem.Evidence = make([]report.Evidence, 1)
	}
	for i, evidence := range problem.Evidence {
		if evidence.Message == "" {
			problem.Evidence[i].Message = s.Reason
		}
	}
	return problem
}

// Failures holds the scenarios that failed, then those lost to the rig.
func Failures(r *report.Report) Section {
	section := Section{Title: "Failures"}
	for _, status := range []report.Status{report.Failed, report.Error} {
		for _, s := range r.Scenarios {
			// A defect stands once for all the scenarios that met it.
			if s.Status == status && s.Reason != report.LostToFault && !strings.HasPrefix(s.Reason, report.MetDefect) {
				section.Problems = append(section.Problems, NewProblem(s))
			}
		}
	}
	return section
}

// What an excerpt keeps: the lines that began the trial, and those that ended it.
const (
	firstLines = 16
	lastLines  = 20
	lineWidth  = 200
)

// Excerpt gives a problem's first evidence as plain text that is safe to print:
// what was expected, what came, and the lines around it.
func (p Problem) Excerpt() string {
	evidence := p.Evidence[0]
	var message, lines []string
	for line := range strings.SplitSeq(words.Block(evidence.Message), "\n") {
		message = append(message, words.Clip(line, 4*lineWidth))
	}
	if evidence.At != "" {
		message = append(message, "at "+words.Line(evidence.At))
	}
	for _, line := range evidence.Lines {
		text := fmt.Sprintf("%9.2f ms  %-11s  %s", line.AtMS, line.Source, line.Text)
		lines = append(lines, words.Clip(words.Line(text), lineWidth))
	}
	return strings.TrimRight(strings.Join(slices.Concat(abridge(message), []string{""}, abridge(lines)), "\n"), "\n")
}

func abridge(lines []string) []string {
	omitted := len(lines) - firstLines - lastLines
	if omitted < 2 {
		return lines
	}
	return slices.Replace(lines, firstLines, firstLines+omitted, fmt.Sprintf("… %d more lines in report.html", omitted))
}
