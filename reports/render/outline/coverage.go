package outline

import (
	"fmt"
	"strings"

	"meshbench/reports/compare"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// DescribeCoverage says how many lines ran, or nothing if none were counted.
func DescribeCoverage(c report.Coverage) string {
	ran, all := c.Count()
	if all == 0 {
		return ""
	}
	// Rounded down, so that 100% means all.
	return fmt.Sprintf("%d of %s ran (%.1f%%)", ran, words.Count(all, "line"), float64(1000*ran/all)/10)
}

func describeChange(change *compare.Change) string {
	if change == nil {
		return ""
	}
	text := "no line of code is new or changed"
	if ran, all := change.Lines.Count(); all > 0 {
		text = fmt.Sprintf("%d of %s of code ran", ran, words.Count(all, "new or changed line"))
	}
	if change.Other > 0 {
		text += fmt.Sprintf(" (and %s with no code)", words.Count(change.Other, "other line"))
	}
	return text
}

// Untested lists the changed lines that no scenario ran: in full each with its text, and in brief by file.
func Untested(c *compare.Result, detail Detail) Section {
	section := Section{Title: "Changed lines that no scenario ran"}
	if c.Change == nil {
		return section
	}
	for _, file := range c.Change.Lines {
		switch {
		case detail == Full:
			for _, line := range file.Missed {
				section.Items = append(section.Items, fmt.Sprintf("%s:%d: %s", file.Path, line.Number, strings.TrimSpace(line.Text)))
			}
		case len(file.Missed) > 0:
			section.Items = append(section.Items, file.Path+":"+words.Clip(spans(file.Missed), 70))
		}
	}
	most := 3
	if detail == Full {
		most = 200
	}
	if len(section.Items) > most+1 {
		section.Items = append(section.Items[:most], fmt.Sprintf("and %d more, which comparison.json has", len(section.Items)-most))
	}
	return section
}

// spans spells line numbers as in "3-5,9".
func spans(lines []report.SourceLine) string {
	var text strings.Builder
	for i, line := range lines {
		switch {
		case i == 0 || lines[i-1].Number != line.Number-1:
			fmt.Fprintf(&text, ",%d", line.Number)
		case i+1 == len(lines) || lines[i+1].Number != line.Number+1:
			fmt.Fprintf(&text, "-%d", line.Number)
		}
	}
	return text.String()[1:]
}
