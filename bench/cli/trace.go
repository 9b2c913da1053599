package cli

import (
	"context"
	"fmt"

	"meshbench/bench/inspect/trace"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
)

type traceCommand struct {
	recordedRun
	ID string `arg:"" optional:"" help:"A trial, stimulus, command or trace id; or a scenario, for its failed or else its slowest trial. Without it, list where to start."`
	jsonFlag
}

func (c *traceCommand) Run(ctx context.Context, streams Streams) error {
	files, err := c.open()
	if err != nil {
		return badInput(err)
	}
	defer files.Close()
	run, err := files.Report()
	if err != nil {
		return badInput(err)
	}
	if c.ID == "" {
		return c.list(streams, run)
	}
	trial, err := trace.Find(ctx, files, run, c.ID)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return badInput(err)
	}
	tree := trial.Tree()
	if trial.Holds(c.ID) {
		tree.Narrow(c.ID)
	}
	if c.JSON {
		return writeJSON(streams.Out, tree)
	}
	return tree.Print(streams.Out)
}

func (c *traceCommand) list(streams Streams, run *report.Report) error {
	starts := trace.Starts(run)
	if c.JSON {
		return writeJSON(streams.Out, starts)
	}
	table := outline.Table{Columns: []outline.Column{{Title: "Scenario"}, {Title: "Outcome"}, {Title: "Trial"}, {}}}
	for _, at := range starts {
		table.Rows = append(table.Rows, []outline.Cell{{Text: at.Scenario}, outline.StatusCell(at.Status), {Text: at.Trial}, {Text: at.Why}})
	}
	if err := text.Table(streams.Out, table); err != nil {
		return err
	}
	_, err := fmt.Fprintln(streams.Out, "\nGive trace a scenario or a trial from this list.")
	return err
}
