package cli

import (
	"fmt"
	"strconv"

	"meshbench/reports/render/outline"
	"meshbench/reports/render/text"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/store"
)

type baselineCommand struct {
	Set    baselineSetCommand    `cmd:"" help:"Keep a run, or a build's runs, under a name."`
	List   baselineListCommand   `cmd:"" help:"List the baselines."`
	Remove baselineRemoveCommand `cmd:"" help:"Forget a baseline, so that its runs can be pruned."`
}

type baselineSetCommand struct {
	Name string `arg:"" help:"The baseline's name, such as main or v1.4."`
	From string `arg:"" name:"run" default:"latest" help:"A run's folder, report or archive, or a build's id or label (default: the newest run)."`
	storeFlag
}

func (c *baselineSetCommand) Run(streams Streams) error {
	side, err := c.store().Side(c.From)
	if err != nil {
		return badInput(err)
	}
	printNotes(streams.Err, side.Notes)
	if err := c.store().SetBaseline(c.Name, side); err != nil {
		return badInput(err)
	}
	r := side.Report
	if verdict := r.Verdict(); verdict.Outcome != report.RunPassed {
		fmt.Fprintln(streams.Err, "This baseline did not pass:")
		printNotes(streams.Err, verdict.Reasons)
	}
	printNotes(streams.Out, []string{fmt.Sprintf("Baseline %s is build %s: %s on %s.",
		c.Name, r.Build.Name(), words.Count(len(r.Rounds), "round"), r.Rig.Setup())})
	return nil
}

type baselineListCommand struct {
	jsonFlag
	storeFlag
}

func (c *baselineListCommand) Run(streams Streams) error {
	baselines, unreadable := c.store().Baselines()
	passOver(streams.Err, unreadable)
	if c.JSON {
		return writeJSON(streams.Out, append([]store.Baseline{}, baselines...))
	}
	if len(baselines) == 0 {
		fmt.Fprintf(streams.Err, "No baselines in %s. `meshbench baseline set NAME` makes one.\n", c.store().Root)
	}
	table := outline.Table{Columns: append([]outline.Column{{Title: "Baseline"}, {Title: "Rounds", Number: true}}, runColumns...)}
	for _, b := range baselines {
		table.Rows = append(table.Rows, append([]outline.Cell{{Text: b.Name}, {Text: strconv.Itoa(b.Rounds)}}, runCells(b.Run)...))
	}
	return text.Table(streams.Out, table)
}

type baselineRemoveCommand struct {
	Name string `arg:"" help:"The baseline's name."`
	storeFlag
}

func (c *baselineRemoveCommand) Run() error { return badInput(c.store().RemoveBaseline(c.Name)) }
