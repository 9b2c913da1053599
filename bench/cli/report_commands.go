package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"encoding/json"

	"meshbench/bench/runner"
	"meshbench/reports/compare"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/store"
	"meshbench/rig/record"
)

type reportCommands struct {
	Compare  compareCommand  `cmd:"" help:"Compare two builds or runs, and fail if the new one regressed."`
	Baseline baselineCommand `cmd:"" help:"Name the results that later builds are compared with."`
	History  historyCommand  `cmd:"" help:"Follow metrics and pass rates across builds, with steps and drift marked."`
	Merge    mergeCommand    `cmd:"" help:"Join the shards of a run into one report."`
	Runs     runsCommand     `cmd:"" help:"List, search, export and prune stored runs."`
}

// storeFlag is for commands that keep runs, or look them up by name.
type storeFlag struct {
	Store string `env:"MESHBENCH_STORE" placeholder:"DIR" help:"Folder of runs and baselines (default: reports/runs)."`
}

func (f storeFlag) store() store.Store { return store.Store{Root: cmp.Or(f.Store, store.DefaultRoot)} }

// recordedRun is the argument of a command that reads a recording.
type recordedRun struct {
	Ref string `arg:"" name:"run" help:"A run's folder or archive, a build, or latest."`
	storeFlag
}

func (r recordedRun) open() (*store.Files, error) {
	files, err := r.store().Open(r.Ref)
	if err == nil && len(record.Files(files)) == 0 {
		return nil, errors.Join(fmt.Errorf("%s holds no recording", r.Ref), files.Close())
	}
	return files, err
}

type thresholdFlag struct {
	Threshold compare.Thresholds `sep:"none" placeholder:"[GLOB=]N%" help:"Smallest change that matters (default: 5%), for all metrics or those that match GLOB. Repeatable."`
}

// gateFlags say what fails a comparison.
type gateFlags struct {
	thresholdFlag
	SameBehaviour bool `help:"Also fail if a reply, payload, model request or pin differs (simulated runs with one seed)."`
}

func (f gateFlags) gate(baseline string) runner.Gate {
	return runner.Gate{Baseline: baseline, Threshold: f.Threshold, SameBehaviour: f.SameBehaviour}
}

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
