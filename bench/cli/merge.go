package cli

import (
	"os"

	"meshbench/bench/runner"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
	"meshbench/reports/store"
)

type mergeCommand struct {
	Parts []string `arg:"" name:"run" help:"The shards: folders, reports or archives."`
	Out   string   `required:"" placeholder:"DIR" help:"Folder for the merged report."`
	storeFlag
}

func (c *mergeCommand) Run(streams Streams) error {
	if err := store.CheckVacant(c.Out); err != nil {
		return badInput(err)
	}
	var parts []*report.Report
	for _, ref := range c.Parts {
		side, err := c.store().Side(ref)
		if err != nil {
			return badInput(err)
		}
		printNotes(streams.Err, side.Notes)
		parts = append(parts, side.Parts...)
	}
	merged, err := report.Merge(parts)
	if err != nil {
		return badInput(err)
	}
	if err := os.MkdirAll(c.Out, 0o777); err != nil {
		return badInput(err)
	}
	if err := runner.WriteOutputs(c.Out, merged); err != nil {
		return err
	}
	if err := text.Run(streams.Out, merged); err != nil {
		return err
	}
	return verdictOf(merged)
}
