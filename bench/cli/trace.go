package cli

import (
	"cmp"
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
	trial, err := findTrial(ctx, files, run, c.ID)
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
		at.Trial, at.Why = cmp.Or(s.Failures[0].Trial, s.Failures[0].During), words.Headline(s.Failures[0].Message)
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

// findTrial returns the trial that holds an id, or a scenario's failed or else its slowest trial.
func findTrial(ctx context.Context, recording fs.FS, run *report.Report, wanted string) (*trace.Trial, error) {
	id, scenarios := wanted, []string{}
	for _, s := range run.Scenarios {
		scenarios = append(scenarios, s.ID)
		if s.ID == wanted {
			id = cmp.Or(featuredTrialOf(s).Trial, id)
		}
	}
	var slowest *trace.Trial
	for trial, err := range trace.Trials(ctx, recording) {
		switch {
		case err != nil:
			return nil, err
		case trial.Holds(id):
			return trial, nil
		case trial.Scenario == id && (slowest == nil || trial.Took() > slowest.Took()):
			slowest = trial
		}
	}
	switch {
	case slowest != nil:
		return slowest, nil
	case slices.Contains(scenarios, wanted):
		return nil, fmt.Errorf("the recording has no trial of %s", wanted)
	}
	hint := userfile.Suggest(wanted, scenarios)
	if !userfile.IsNear(wanted, scenarios) {
		hint = "without an id, trace lists where to start"
	}
	return nil, fmt.Errorf("the run has no scenario, trial, stimulus, command or trace %q; %s", wanted, hint)
}
