// Package html writes results as one page that needs no network and no script.
package html

import (
	"embed"
	"html/template"
	"io"
	"sync"

	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// FileName is the name of the page in a run's folder.
const FileName = "report.html"

//go:embed templates/*.html
var templateFiles embed.FS

// Style is the style sheet of every page, and of a Timeline.
//
//go:embed templates/style.css
var Style string

// The templates escape markup. Firmware text also goes through line or lines,
// which show the characters that a browser would hide or obey.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"line":   words.Line,
		"lines":  words.Block,
		"stages": report.Stages,
		"style":  func() template.CSS { return template.CSS(Style) },
	}).ParseFS(templateFiles, "templates/*.html"))
})

// page is a verdict above its chapters.
type page struct {
	outline.Header
	Chapters []chapter
}

// chapter is a section of an outline, or drawings of one kind under a title.
type chapter struct {
	outline.Section
	Failures  []failure
	Suites    []suite
	Latencies []latency
	Changes   []change
	Plots     []plot
	Files     []coveredFile
}

func titled(title, hint string) outline.Section { return outline.Section{Title: title, Hint: hint} }

func (c chapter) empty() bool {
	return c.Empty() && len(c.Failures)+len(c.Suites)+len(c.Latencies)+len(c.Changes)+len(c.Plots)+len(c.Files) == 0
}

func write(w io.Writer, header outline.Header, chapters ...chapter) error {
	p := page{Header: header}
	for _, c := range chapters {
		if !c.empty() {
			p.Chapters = append(p.Chapters, c)
		}
	}
	return templates().ExecuteTemplate(w, "page", p)
}
