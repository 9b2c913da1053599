package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"meshbench/reports/render/outline"
	"meshbench/reports/render/text"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/store"
	"meshbench/rig/record"
)

const mostFilesNamed = 5

type runsCommand struct {
	List   runsListCommand   `cmd:"" default:"1" help:"List runs, newest first."`
	Show   exportCommand     `cmd:"" help:"Print a run's results, as the report command does."`
	Search runsSearchCommand `cmd:"" help:"Find runs by build, outcome or log text."`
	Export runsExportCommand `cmd:"" help:"Pack a run into one archive that compare and replay read."`
	Prune  runsPruneCommand  `cmd:"" help:"Remove old runs, but never one that a baseline uses or that is still going."`
}

type runsListCommand struct {
	jsonFlag
	storeFlag
}

func (c *runsListCommand) Run(streams Streams) error {
	return c.printHits(streams, c.store(), store.Query{})
}

type runsSearchCommand struct {
	Text    string         `arg:"" optional:"" help:"Text to look for in the recording, whatever its case."`
	Build   string         `placeholder:"BUILD" help:"A label, or the beginning of a build id."`
	Outcome report.Outcome `enum:",passed,failed,none" default:"" placeholder:"passed|failed|none" help:"The run's verdict."`
	jsonFlag
	storeFlag
}

func (c *runsSearchCommand) Run(streams Streams) error {
	return c.printHits(streams, c.store(), store.Query{Build: c.Build, Outcome: c.Outcome, Text: c.Text, Recorded: record.Lines})
}

func (f jsonFlag) printHits(streams Streams, runs store.Store, query store.Query) error {
	hits, unreadable := runs.Search(query)
	passOver(streams.Err, unreadable)
	if f.JSON {
		return writeJSON(streams.Out, append([]store.Hit{}, hits...))
	}
	if len(hits) == 0 {
		fmt.Fprintln(streams.Err, "No run found in", runs.Root)
	}
	table := outline.Table{Columns: runColumns}
	for _, hit := range hits {
		table.Rows = append(table.Rows, runCells(hit.Run))
	}
	if err := text.Table(streams.Out, table); err != nil {
		return err
	}
	for _, hit := range hits {
		printMatches(streams.Out, hit)
	}
	return nil
}

func printMatches(w io.Writer, hit store.Hit) {
	const widest = 400
	for _, line := range hit.Lines {
		fmt.Fprintln(w, words.Line(fmt.Sprintf("%s:%d: %s", filepath.Join(hit.Path, line.File), line.Number, words.Clip(line.Text, widest))))
	}
	if more := hit.Matches - len(hit.Lines); more > 0 {
		fmt.Fprintf(w, "and %s in that run\n", words.Count(more, "more line"))
	}
}

var runColumns = []outline.Column{{Title: "Started"}, {Title: "Build"}, {Title: "Rig"}, {Title: "Verdict"}, {Title: "Scenarios"}, {Title: "Path"}}

func runCells(run store.Run) []outline.Cell {
	verdict := outline.OutcomeCell(run.Outcome)
	if run.Live {
		verdict = outline.Cell{Text: "live"}
	}
	return []outline.Cell{
		{Text: words.Time(run.Started)}, {Text: run.Build.Name()}, {Text: run.Setup.Kind},
		verdict, {Text: outline.Breakdown(run.Tally)}, {Text: run.Path},
	}
}

type runsExportCommand struct {
	Ref string `arg:"" name:"run" default:"latest" help:"A run's folder, or a build's id or label for its newest run (default: the newest run)."`
	Out string `short:"o" placeholder:"FILE" help:"The archive to write (default: the folder's name, with .zip)."`
	storeFlag
}

func (c *runsExportCommand) Run(ctx context.Context, streams Streams) error {
	files, err := c.store().Open(c.Ref)
	if err != nil {
		return badInput(err)
	}
	defer files.Close()
	export, err := files.Export(ctx, c.Out)
	if err != nil && ctx.Err() != nil {
		return err
	} else if err != nil {
		return badInput(err)
	}
	if len(export.LeftOut) > 0 {
		printNotes(streams.Err, []string{"Left out, as the run did not make them: " + report.FirstFew(export.LeftOut, mostFilesNamed)})
	}
	_, err = fmt.Fprintln(streams.Out, export.Path)
	return err
}
