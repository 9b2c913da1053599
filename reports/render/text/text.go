// Package text writes results for a terminal. They have colour only if the
// writer is one.
package text

import (
	"io"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"meshbench/reports/history"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Run writes a run's verdict, its failures a line each, and its latencies.
func Run(w io.Writer, r *report.Report) error { return Write(w, outline.Run(r, outline.Brief)) }

// Failures writes only a run's failures, with their evidence.
func Failures(w io.Writer, r *report.Report) error {
	var s screen
	for _, problem := range slices.Concat(outline.Failures(r).Problems, outline.ReleaseDefects(r).Problems) {
		s.evidence(problem)
	}
	_, err := lipgloss.Fprint(w, s.String())
	return err
}

// History writes the builds of each setup, and where they stepped or drifted.
func History(w io.Writer, h *history.History) error { return Write(w, outline.History(h)) }

// Table writes a table alone, or nothing if it has no row.
func Table(w io.Writer, table outline.Table) error {
	var s screen
	s.table(table)
	_, err := lipgloss.Fprint(w, s.String())
	return err
}

const indent = "  "

type screen struct{ strings.Builder }

// Write lays out a document.
func Write(w io.Writer, doc outline.Document) error {
	var s screen
	s.verdict(doc.Header)
	s.items(doc.Reasons)
	var facts [][]outline.Cell
	for _, fact := range doc.Facts {
		facts = append(facts, []outline.Cell{{Text: fact.Name}, {Text: fact.Value}})
	}
	s.rows(make([]outline.Column, 2), facts)
	for _, section := range doc.Sections {
		s.section(section, doc.Detail)
	}
	if doc.Footer != "" {
		s.line(lipgloss.NewStyle().Faint(true).Render(doc.Footer))
	}
	_, err := lipgloss.Fprint(w, s.String())
	return err
}

func (s *screen) line(parts ...string) {
	s.WriteString(strings.TrimRight(strings.Join(parts, ""), " ") + "\n")
}

func (s *screen) verdict(h outline.Header) {
	if h.Opening != "" {
		s.line(paint(outline.Doubt).Render(h.Opening))
	}
	s.line(paint(h.Tone).Bold(true).Render(strings.ToUpper(h.Title)), indent, words.Line(h.Summary))
}

func (s *screen) section(section outline.Section, detail outline.Detail) {
	s.line()
	s.line(lipgloss.NewStyle().Bold(true).Render(words.Line(section.Title)))
	s.table(section.Table)
	s.items(section.Items)
	if detail == outline.Brief {
		s.problems(section.Problems)
	} else {
		for _, problem := range section.Problems {
			s.evidence(problem)
		}
	}
	if section.Hint != "" {
		s.line(indent, lipgloss.NewStyle().Faint(true).Render(words.Line(section.Hint)))
	}
}

func (s *screen) items(items []string) {
	for _, item := range items {
		s.line(indent, "- ", strings.ReplaceAll(words.Block(item), "\n", "\n"+indent+indent))
	}
}

// problems gives each a line, and its message and commands if there is room.
func (s *screen) problems(problems []outline.Problem) {
	// One long id must not push every sentence off the screen.
	const widestID, margin = 36, indent + indent + indent
	var severityWidth, idWidth int
	for _, p := range problems {
		severityWidth = max(severityWidth, lipgloss.Width(words.Line(p.Severity.Text)))
		if width := lipgloss.Width(words.Line(p.ID)); width <= widestID {
			idWidth = max(idWidth, width)
		}
	}
	for _, p := range problems {
		s.line(indent, paint(p.Severity.Tone).Render(padded(p.Severity.Text, severityWidth)), indent, padded(p.ID, idWidth), indent, words.Line(p.Meaning))
		if p.WithGist && p.GistAdds() {
			s.line(margin, p.Gist)
		}
		if p.WithCommands {
			s.commands(p, margin)
		}
	}
}

func padded(text string, width int) string {
	text = words.Line(text)
	return text + strings.Repeat(" ", max(0, width-lipgloss.Width(text)))
}

func (s *screen) commands(p outline.Problem, margin string) {
	for _, command := range p.Commands {
		s.line(margin, padded(command.Name+":", len("Repeat: ")), words.Line(command.Value))
	}
}

func (s *screen) evidence(p outline.Problem) {
	s.line()
	s.line(indent, paint(p.Severity.Tone).Bold(true).Render(words.Line(p.Severity.Text)), indent, words.Line(p.ID), indent, p.Extent)
	for _, text := range p.Sentences() {
		s.line(indent, words.Line(text))
	}
	for line := range strings.SplitSeq(p.Excerpt(), "\n") {
		s.line(indent, indent, line)
	}
	s.commands(p, indent)
	for _, other := range p.Others {
		s.evidence(other)
	}
}

func (s *screen) table(table outline.Table) {
	if len(table.Rows) == 0 {
		return
	}
	var titles []outline.Cell
	for _, column := range table.Columns {
		titles = append(titles, outline.Cell{Text: column.Title})
	}
	s.rows(table.Columns, append([][]outline.Cell{titles}, table.Rows...))
}

func (s *screen) rows(columns []outline.Column, rows [][]outline.Cell) {
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], lipgloss.Width(words.Line(cell.Text)))
		}
	}
	for _, row := range rows {
		var parts []string
		for i, cell := range row {
			text := words.Line(cell.Text)
			padding := strings.Repeat(" ", widths[i]-lipgloss.Width(text))
			if cell.Tone != outline.Plain {
				text = paint(cell.Tone).Render(text)
			}
			if columns[i].Number {
				parts = append(parts, indent, padding, text)
			} else {
				parts = append(parts, indent, text, padding)
			}
		}
		s.line(parts...)
	}
}

func paint(tone outline.Tone) lipgloss.Style {
	style := lipgloss.NewStyle()
	switch tone {
	case outline.Good:
		return style.Foreground(lipgloss.Green)
	case outline.Bad:
		return style.Foreground(lipgloss.Red)
	case outline.Doubt:
		return style.Foreground(lipgloss.Yellow)
	}
	return style
}
