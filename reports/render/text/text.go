// Package text writes results for a terminal. They have colour only if the
// writer is one.
package text

import (
	"io"
	"strings"

	"charm.land/lipgloss/v2"

	"meshbench/reports/compare"
	"meshbench/reports/history"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Run writes a run's verdict, pass rates, latencies and failures.
func Run(w io.Writer, r *report.Report) error { return write(w, outline.Run(r)) }

// Failures writes only the part of a run's report that tells of its failures.
func Failures(w io.Writer, r *report.Report) error {
	var s screen
	for _, problem := range outline.Failures(r).Problems {
		s.problem(problem)
	}
	_, err := lipgloss.Fprint(w, s.String())
	return err
}

// Comparison writes a comparison's verdict and what changed.
func Comparison(w io.Writer, c *compare.Result) error { return write(w, outline.Comparison(c)) }

// History writes the builds of each setup, and where they stepped or drifted.
func History(w io.Writer, h *history.History) error { return write(w, outline.History(h)) }

// Table writes a table alone, or nothing if it has no row.
func Table(w io.Writer, table outline.Table) error {
	var s screen
	s.table(table)
	_, err := lipgloss.Fprint(w, s.String())
	return err
}

const indent = "  "

type screen struct{ strings.Builder }

func write(w io.Writer, doc outline.Document) error {
	var s screen
	s.verdict(doc.Header)
	s.items(doc.Reasons)
	s.line()
	var facts [][]outline.Cell
	for _, fact := range doc.Facts {
		facts = append(facts, []outline.Cell{{Text: fact.Name}, {Text: fact.Value}})
	}
	s.rows(make([]outline.Column, 2), facts)
	for _, section := range doc.Sections {
		s.section(section)
	}
	// By now the top has scrolled out of sight.
	s.line()
	s.verdict(doc.Header)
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
	s.line(paint(h.Tone).Bold(true).Render(strings.ToUpper(h.Title)), indent, h.Summary)
}

func (s *screen) section(section outline.Section) {
	s.line()
	s.line(lipgloss.NewStyle().Bold(true).Render(words.Line(section.Title)))
	s.table(section.Table)
	s.items(section.Items)
	for _, problem := range section.Problems {
		s.problem(problem)
	}
	if section.Hint != "" {
		s.line(indent, lipgloss.NewStyle().Faint(true).Render(section.Hint))
	}
}

func (s *screen) items(items []string) {
	for _, item := range items {
		s.line(indent, "- ", strings.ReplaceAll(words.Block(item), "\n", "\n"+indent+indent))
	}
}

func (s *screen) problem(p outline.Problem) {
	s.line()
	s.line(indent, paint(p.Status.Tone).Bold(true).Render(p.Status.Text), " ", words.Line(p.ID), indent, p.Extent)
	if p.Title != "" {
		s.line(indent, words.Line(p.Title))
	}
	for line := range strings.SplitSeq(p.Excerpt(), "\n") {
		s.line(indent, indent, line)
	}
	if trial := p.Evidence[0].Trial; trial != "" {
		s.line(indent, "To trace this trial: meshbench trace RUN ", words.Line(trial))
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
