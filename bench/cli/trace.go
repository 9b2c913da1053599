package cli

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"meshbench/bench/inspect/trace"
	"meshbench/firmware/userfile"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/text"
	"meshbench/reports/render/words"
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
	tree, err := c.find(ctx, files, run)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return badInput(err)
	case c.JSON:
		return writeJSON(streams.Out, tree)
	}
	return tree.Print(streams.Out)
}

// featuredTrial is the trial of a scenario that is shown by default, if the report names one.
type featuredTrial struct {
	Scenario string        `json:"scenario"`
	Status   report.Status `json:"status"`
	Trial    string        `json:"trial,omitempty"`
	Why      string        `json:"why,omitempty"`
}

func featuredTrialOf(s report.Scenario) featuredTrial {
	at := featuredTrial{Scenario: s.ID, Status: s.Status}
	if len(s.Failures) > 0 {
		at.Trial, at.Why = s.Failures[0].Trial, words.Headline(s.Failures[0].Message)
	} else if s.Slowest != nil {
		at.Trial, at.Why = s.Slowest.Trial, "the slowest"
	}
	return at
}

func (c *traceCommand) list(streams Streams, run *report.Report) error {
	var failed, others []featuredTrial
	for _, s := range run.Scenarios {
		if len(s.Failures) > 0 {
			failed = append(failed, featuredTrialOf(s))
		} else if s.Trials > 0 && s.Suite != report.RefereeSuite {
			others = append(others, featuredTrialOf(s))
		}
	}
	starts := append([]featuredTrial{}, slices.Concat(failed, others)...)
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

func (c *traceCommand) find(ctx context.Context, recording fs.FS, run *report.Report) (*trace.Node, error) {
	id, scenarios := c.ID, []string{}
	for _, s := range run.Scenarios {
		scenarios = append(scenarios, s.ID)
		if trial := featuredTrialOf(s).Trial; s.ID == c.ID && trial != "" {
			id = trial
		}
	}
	var slowest *trace.Trial
	for trial, err := range trace.Trials(ctx, recording) {
		switch {
		case err != nil:
			return nil, err
		case trial.Holds(id):
			tree := trial.Tree()
			tree.Narrow(id)
			return tree, nil
		case trial.Scenario == id && (slowest == nil || trial.Took() > slowest.Took()):
			slowest = trial
		}
	}
	switch {
	case slowest != nil:
		return slowest.Tree(), nil
	case slices.Contains(scenarios, c.ID):
		return nil, fmt.Errorf("the recording has no trial of %s", c.ID)
	}
	hint := userfile.Suggest(c.ID, scenarios)
	if !userfile.IsNear(c.ID, scenarios) {
		hint = "without an id, trace lists where to start"
	}
	return nil, fmt.Errorf("the run has no scenario, trial, stimulus, command or trace %q; %s", c.ID, hint)
}
