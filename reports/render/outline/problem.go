package outline

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Problem is one cause of failure, told by the first scenario that it failed.
type Problem struct {
	ID, Title string
	Status    Cell
	// Severity is the worst of its scenarios', or the status where there is none.
	Severity Cell
	// Meaning says in a line what is wrong, and which other scenarios it failed.
	Meaning string
	// Gist is what was expected and what came, in a line that is safe to print.
	Gist string
	// Cause is what a list of known issues gives as the reason.
	Cause string
	// Extent says how many of its trials passed.
	Extent string
	// Commands repeat and trace it, and are quoted for a shell.
	Commands []Fact
	// Evidence has at least one entry, and each has a message.
	Evidence []report.Evidence
	// Others are the rest of the scenarios that it failed, each on its own.
	Others []Problem
	// WithGist and WithCommands say what a brief document has room for.
	WithGist, WithCommands bool
}

// NewProblem describes the scenarios that did not pass for one reason.
func NewProblem(cause ...report.Scenario) Problem {
	s := cause[0]
	problem := Problem{
		ID: s.ID, Title: s.Title, Status: StatusCell(s.Status), Severity: severityCell(cause),
		Meaning: meaning(cause), Extent: extent(s), Evidence: slices.Clone(s.Failures),
	}
	if s.Status == report.Known || s.KnownIn != "" {
		problem.Cause = sharedReason(s)
	}
	if len(problem.Evidence) == 0 {
		problem.Evidence = make([]report.Evidence, 1)
	}
	for i, evidence := range problem.Evidence {
		problem.Evidence[i].Message = cmp.Or(evidence.Message, s.Reason)
	}
	problem.Gist = gist(s, problem.Evidence[0].Message)
	problem.Commands = knownFacts(
		Fact{"Repeat", shellescape.QuoteCommand(s.Repeat)},
		Fact{"Trace", shellescape.QuoteCommand(traceCommand(s.ID, problem.Evidence[0]))},
	)
	for _, other := range cause[1:] {
		problem.Others = append(problem.Others, NewProblem(other))
	}
	return problem
}

func severityCell(cause report.Cause) Cell {
	severity := cause.Severity()
	if severity == "" || cause[0].Status == report.Error {
		return StatusCell(cause[0].Status)
	}
	tones := map[report.Severity]Tone{report.Safety: Bad, report.Crash: Bad, report.Function: Doubt}
	return Cell{string(severity), tones[severity]}
}

func sharedReason(s report.Scenario) string {
	if s.Status == report.Known || s.Status == report.Error {
		return s.Reason
	}
	return s.Cause
}

// meaning is the sentence of a scenario alone, and for several what they have in common.
func meaning(cause report.Cause) string {
	s, others := cause[0], cause[1:]
	text := s.Meaning
	switch {
	case s.Status == report.Error:
		text = "" // its meaning is that of a failure
	case len(others) > 0 && s.Suite != report.DefectSuite:
		text = cmp.Or(words.Headline(sharedReason(s)), text)
	}
	if text == "" {
		text = gist(s, s.Reason)
	}
	if len(others) == 0 {
		return text
	}
	return words.Sentence(text) + " " + report.ListWorstFirst("more with this cause", others)
}

// partWord matches a cut, and the pieces of words on both sides of it.
var partWord = regexp.MustCompile(` ?\w{0,15}\n\w{0,15} ?`)

func gist(s report.Scenario, message string) string {
	width := lineWidth
	switch {
	case s.Suite == report.DefectSuite:
		message, _, _ = strings.Cut(message, "\n  ") // the stack follows
	case s.Suite == report.BootSuite || s.Status == report.Error:
		width *= 5 // there is no trial to trace, so the message must do
	}
	message = strings.Replace(message, "\nExpected", ": expected", 1)
	line := []rune(words.Line(strings.NewReplacer("[ ", "[", ", ]", "]").Replace(strings.Join(strings.Fields(message), " "))))
	if len(line) <= width {
		return string(line)
	}
	// A long value is in the middle, between what was judged and what it lacks.
	start, end := string(line[:width*2/3]), string(line[len(line)-width/3:])
	return partWord.ReplaceAllString(start+"\n"+end, " … ")
}

func extent(s report.Scenario) string {
	switch {
	case s.Trials == 0, s.Suite == report.BudgetSuite:
		return ""
	case s.Suite == report.RefereeSuite:
		return fmt.Sprintf("held %d of %s", s.Passes, words.Count(s.Trials, "time"))
	}
	return fmt.Sprintf("%d of %s passed", s.Passes, words.Count(s.Trials, "trial"))
}

func traceCommand(scenario string, evidence report.Evidence) []string {
	run := evidence.Run
	switch suite, _, _ := strings.Cut(scenario, "/"); {
	case run == "", suite == report.BudgetSuite:
		return nil
	case evidence.Trial != "" || evidence.During != "":
		return []string{"meshbench", "trace", run, cmp.Or(evidence.Trial, evidence.During)}
	case suite == report.DefectSuite || suite == report.RefereeSuite || suite == report.BootSuite:
		// It happened outside any trial.
		return []string{"meshbench", "logs", run}
	}
	return []string{"meshbench", "trace", run, scenario}
}

// GistAdds reports whether the gist says more than the meaning, which may have been taken from it.
func (p Problem) GistAdds() bool { return !strings.HasPrefix(p.Meaning, p.Gist) }

// Sentences says what the failure means, why it happens if that is known, and what was tested.
func (p Problem) Sentences() []string {
	sentences := []string{p.Meaning}
	if p.Cause != "" && !strings.HasPrefix(p.Meaning, words.Headline(p.Cause)) {
		sentences = append(sentences, "Cause: "+p.Cause)
	}
	if p.Title != "" {
		sentences = append(sentences, "Expected: it "+words.Sentence(p.Title))
	}
	return sentences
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
