package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
)

type formatFlag struct {
	Format string `enum:"text,markdown,json,html" default:"text" placeholder:"FORMAT" help:"text (the default), markdown, json or html."`
}

type evidenceFlag struct {
	Evidence bool `help:"Print every table, and each failure's commands and the lines around it."`
}

func (f evidenceFlag) detail() outline.Detail { return outline.Detail(f.Evidence) }

// outlined renders a result through its outline, in as much detail as the flag asks for.
func outlined[T any](f evidenceFlag, of func(T, outline.Detail) outline.Document, write func(io.Writer, outline.Document) error) func(io.Writer, T) error {
	return func(w io.Writer, result T) error { return write(w, of(result, f.detail())) }
}

// renderers write one kind of result in each format but JSON.
type renderers[T any] struct{ text, markdown, html func(io.Writer, T) error }

func (r renderers[T]) write(w io.Writer, format formatFlag, result T) error {
	switch format.Format {
	case "markdown":
		return r.markdown(w, result)
	case "html":
		return r.html(w, result)
	case "json":
		return writeJSON(w, result)
	}
	return r.text(w, result)
}

func writeJSON[T any](w io.Writer, value T) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(value)
}

// passOver names what a command could not read and went on without.
func passOver(w io.Writer, unreadable []error) {
	for _, err := range unreadable {
		fmt.Fprintln(w, "meshbench: passed over", words.Line(err.Error()))
	}
}

func printNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, words.Line(note))
	}
}

type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON."`
}
