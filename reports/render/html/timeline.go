package html

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"regexp"
	"slices"
	"strings"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Timeline draws evidence as swim lanes above its lines, with each stage and
// each mark linked to its line. The id must be unique in the page, which must
// include Style.
func Timeline(id string, evidence report.Evidence) (template.HTML, error) {
	var drawing strings.Builder
	err := templates().ExecuteTemplate(&drawing, "timeline", newTimeline(id, evidence))
	return template.HTML(drawing.String()), err
}

type timeline struct {
	Lanes []lane
	Ticks []tick
	// Totals holds the whole time of each stage.
	Totals []stageBar
	Lines  []logLine
}

type lane struct {
	Name   string
	Stages []stageBar
	Marks  []mark
}

// stageBar is a stage in a timeline or in a breakdown.
type stageBar struct {
	bar
	Stage, Time, Class string
	// Line is the id of the line at which the stage ended, if there is one.
	Line string
}

// mark is the place of a line in its lane.
type mark struct {
	At   percent
	Line string
}

type logLine struct{ ID, At, Source, Text string }

func newTimeline(id string, evidence report.Evidence) timeline {
	evidence.Spans = spansOf(evidence)
	var drawn timeline
	for i, line := range evidence.Lines {
		drawn.Lines = append(drawn.Lines, logLine{
			ID:     fmt.Sprintf("%s-%d", id, i),
			At:     fmt.Sprintf("%.2f", line.AtMS),
			Source: words.Line(line.Source),
			Text:   words.Line(line.Text),
		})
	}
	time := timeAxis(evidence)
	drawn.Ticks = time.ticks(words.Millis)
	totals := map[string]float64{}
	for _, span := range evidence.Spans {
		totals[span.Stage] += span.EndMS - span.StartMS
	}
	for _, stage := range slices.SortedStableFunc(maps.Keys(totals), byStage) {
		drawn.Totals = append(drawn.Totals, newStageBar(stage, 0, totals[stage], time))
	}
	for _, name := range laneNames(evidence) {
		drawn.Lanes = append(drawn.Lanes, drawn.newLane(name, evidence, time))
	}
	return drawn
}

func (t timeline) newLane(name string, evidence report.Evidence, time axis) lane {
	drawn := lane{Name: words.Line(name)}
	for _, span := range evidence.Spans {
		if span.Lane != name {
			continue
		}
		stage := newStageBar(span.Stage, span.StartMS, span.EndMS, time)
		if i := nearestLine(evidence.Lines, span.EndMS); i >= 0 {
			stage.Line = t.Lines[i].ID
		}
		drawn.Stages = append(drawn.Stages, stage)
	}
	for i, line := range evidence.Lines {
		if line.Source == name && time.low <= line.AtMS && line.AtMS <= time.high {
			drawn.Marks = append(drawn.Marks, mark{At: time.at(line.AtMS), Line: t.Lines[i].ID})
		}
	}
	return drawn
}

func newStageBar(stage string, startMS, endMS float64, time axis) stageBar {
	return stageBar{
		bar:   time.between(startMS, endMS),
		Stage: words.Line(stage),
		Time:  words.Millis(endMS - startMS),
		Class: stageClass(stage),
	}
}

// byStage orders stages as they happen.
func byStage(a, b string) int {
	return cmp.Or(rank(report.Stages(), a)-rank(report.Stages(), b), cmp.Compare(a, b))
}

func stageClass(stage string) string {
	if slices.Contains(report.Stages(), stage) {
		return "stage-" + stage
	}
	return "stage-other"
}

// timeAxis spans the stages. A failure may lie in what came after the last of
// them, so there it takes in the lines too.
func timeAxis(evidence report.Evidence) axis {
	var time axis
	for _, span := range evidence.Spans {
		time.high = max(time.high, span.EndMS)
	}
	if evidence.Message != "" || len(evidence.Spans) == 0 {
		for _, line := range evidence.Lines {
			time.high = max(time.high, line.AtMS)
		}
	}
	return time
}

// takesPart matches a line that is more than a board's usual chatter: what the
// harness sent it, what its pins did, an incident, a warning or an error.
var takesPart = regexp.MustCompile(`^(>>> |--- |[WE] \(\d+\) )`)

// spansOf returns a trial's stages. One that had none is a single span in the
// Coordinator's lane, which moves to the board that was in fact spoken to.
func spansOf(evidence report.Evidence) []report.Span {
	if len(evidence.Spans) != 1 {
		return evidence.Spans
	}
	span, boards := evidence.Spans[0], []string{}
	for _, line := range evidence.Lines {
		if strings.HasPrefix(line.Text, ">>> ") && line.Source != "mqtt" {
			boards = append(boards, line.Source)
		}
	}
	if len(boards) > 0 && !slices.Contains(boards, span.Lane) {
		span.Lane = boards[0]
	}
	return []report.Span{span}
}

// laneNames lists whoever took part, in the order in which a command passes them.
func laneNames(evidence report.Evidence) []string {
	var names []string
	for _, span := range evidence.Spans {
		names = append(names, span.Lane)
	}
	for _, line := range evidence.Lines {
		if takesPart.MatchString(line.Text) || slices.Contains([]string{"harness", "llm", "mqtt"}, line.Source) {
			names = append(names, line.Source)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	order := []string{"harness", "llm", "coordinator", "edge", "guardian", "sensor", "control", "mqtt"}
	slices.SortStableFunc(names, func(a, b string) int { return rank(order, a) - rank(order, b) })
	return names
}

// rank is a name's place in an order; a stranger comes last.
func rank(order []string, name string) int {
	if i := slices.Index(order, name); i >= 0 {
		return i
	}
	return len(order)
}

// nearestLine returns the index of the line closest to a time, or -1.
func nearestLine(lines []report.Line, atMS float64) int {
	distance := func(i int) float64 { return max(lines[i].AtMS-atMS, atMS-lines[i].AtMS) }
	nearest := -1
	for i := range lines {
		if nearest < 0 || distance(i) < distance(nearest) {
			nearest = i
		}
	}
	return nearest
}
