// Package markdown writes results as GitHub's Markdown, for a pull request or a
// job summary.
package markdown

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"meshbench/reports/compare"
	"meshbench/reports/history"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Run writes a run's verdict, its failures a row each, and its latencies.
func Run(w io.Writer, r *report.Report) error { return Write(w, outline.Run(r, outline.Brief)) }

// Comparison writes a comparison's verdict and what got worse.
func Comparison(w io.Writer, c *compare.Result) error {
	return Write(w, outline.Comparison(c, outline.Brief))
}

// History writes the builds of each setup, and where they stepped or drifted.
func History(w io.Writer, h *history.History) error { return Write(w, outline.History(h)) }

// GitHub refuses a comment of more than 65,536 characters, so rows stop at a
// budget that leaves room for the headings of the sections that follow.
const (
	documentBudget = 56_000
	sectionBudget  = 24_000
	itemLength     = 2_000
)

type document struct{ strings.Builder }

// Write lays out a document.
func Write(w io.Writer, doc outline.Document) error {
	var d document
	if doc.Opening != "" {
		d.paragraph("> " + doc.Opening)
	}
	marks := map[outline.Tone]string{outline.Good: "✅", outline.Bad: "❌", outline.Doubt: "⚠️"}
	d.paragraph("## " + marks[doc.Tone] + " " + doc.Title)
	d.paragraph(escape(doc.Summary))
	d.entries(bullets(doc.Reasons))
	for _, section := range doc.Sections {
		d.section(section, doc.Detail)
	}
	var facts []string
	for _, fact := range doc.Facts {
		facts = append(facts, "**"+fact.Name+":** "+escape(fact.Value))
	}
	d.paragraph(strings.Join(facts, " · "))
	_, err := io.WriteString(w, d.String())
	return err
}

func (d *document) paragraph(text string) {
	if text != "" {
		d.WriteString(text + "\n\n")
	}
}

func (d *document) section(s outline.Section, detail outline.Detail) {
	if s.Minor {
		d.paragraph("<details><summary>" + html.EscapeString(words.Line(s.Title)) + "</summary>")
		defer d.paragraph("</details>")
	} else {
		d.paragraph("### " + escape(s.Title))
	}
	d.table(s.Table)
	d.entries(bullets(s.Items))
	d.problems(s.Problems, detail)
	d.paragraph(escape(s.Hint))
}

// problems has a row for each, and folds away their commands.
func (d *document) problems(problems []outline.Problem, detail outline.Detail) {
	if len(problems) == 0 {
		return
	}
	var rows, blocks []string
	for _, p := range problems {
		meaning := escape(p.Meaning)
		if p.GistAdds() {
			meaning += "<br><sub>" + escape(p.Gist) + "</sub>"
		}
		rows = append(rows, row([]string{cell(p.Severity), escape(p.ID), meaning}))
		for _, scenario := range append([]outline.Problem{p}, p.Others...) {
			blocks = append(blocks, commands(scenario, detail))
		}
	}
	d.WriteString("| Severity | Scenario | What it can mean, and what happened |\n| --- | --- | --- |\n")
	d.entries(rows)
	d.paragraph("<details><summary>To repeat and trace them</summary>")
	fence := "```"
	for slices.ContainsFunc(blocks, func(block string) bool { return strings.Contains(block, fence) }) {
		fence += "`"
	}
	d.WriteString(fence + "text\n")
	d.entries(blocks)
	d.paragraph(fence)
	d.paragraph("</details>")
}

// entries writes as many rows, items or problems as the budgets allow, and counts the rest.
func (d *document) entries(entries []string) {
	limit := min(documentBudget, d.Len()+sectionBudget)
	for i, entry := range entries {
		if d.Len()+len(entry) > limit {
			fmt.Fprintf(d, "\n… and %d more, in the HTML report.\n", len(entries)-i)
			break
		}
		d.WriteString(entry + "\n")
	}
	if len(entries) > 0 {
		d.WriteString("\n")
	}
}

func (d *document) table(table outline.Table) {
	if len(table.Rows) == 0 {
		return
	}
	var titles, rules, rows []string
	for _, column := range table.Columns {
		rule := "---"
		if column.Number {
			rule = "--:"
		}
		titles, rules = append(titles, column.Title), append(rules, rule)
	}
	d.WriteString(row(titles) + "\n" + row(rules) + "\n")
	for _, cells := range table.Rows {
		var texts []string
		for _, c := range cells {
			texts = append(texts, cell(c))
		}
		rows = append(rows, row(texts))
	}
	d.entries(rows)
}

func cell(c outline.Cell) string {
	if c.Tone == outline.Bad {
		return "**" + escape(c.Text) + "**"
	}
	return escape(c.Text)
}

func row(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func bullets(items []string) []string {
	var lines []string
	for _, item := range items {
		lines = append(lines, "- "+escape(item))
	}
	return lines
}

func commands(p outline.Problem, detail outline.Detail) string {
	lines := []string{"# " + words.Line(p.ID)}
	for _, command := range p.Commands {
		lines = append(lines, words.Line(command.Value))
	}
	if detail == outline.Full {
		lines = append(lines, p.Excerpt(), "")
	}
	return strings.Join(lines, "\n")
}

var (
	// markup matches what Markdown would act on, anywhere or at the start of an item.
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$#]|^[-+]")
	// numbering matches the start of an ordered list.
	numbering = regexp.MustCompile(`^(\d+)([.)]( |$))`)
	// reference matches what GitHub turns into a link or a notification, even if it is escaped.
	reference = regexp.MustCompile(`(?i)(@|#|\bwww|\b(?:https?|ftp):)([\w./])`)
)

// escape makes text stay text. A word joiner, which has no width, breaks up references.
func escape(text string) string {
	text = strings.TrimSpace(words.Clip(words.Line(text), itemLength))
	text = reference.ReplaceAllString(text, "$1\u2060$2")
	return numbering.ReplaceAllString(markup.ReplaceAllString(text, `\$0`), `$1\$2`)
}
