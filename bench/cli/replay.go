package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"meshbench/bench/config/known"
	"meshbench/bench/runner"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/text"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/rig/record"
	"meshbench/suites/referee"
)

type replayCommand struct {
	recordedRun
	Known string `help:"Known-issues file, or ref, late or v2 (default: what the run accepted)." placeholder:"FILE"`
	jsonFlag
}

func (c *replayCommand) Run(ctx context.Context, streams Streams) error {
	files, err := c.open()
	if err != nil {
		return badInput(err)
	}
	defer files.Close()
	run, err := files.Report()
	if err != nil {
		return badInput(err)
	}
	accepted, err := c.accepted(run)
	if err != nil {
		return badInput(err)
	}

	judge := referee.New()
	if err := judge.Replay(ctx, files); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return badInput(err)
	}
	findings := judge.Findings()
	// The referee takes a later file to show that a run was resumed, but that may be a long world's own.
	if !run.Complete && record.CutShort(files) {
		for i := range findings {
			findings[i].Gap = cmp.Or(findings[i].Gap, record.ErrCutShort.Error())
		}
	}
	var results []report.Scenario
	for _, finding := range findings {
		results = append(results, runner.RuleResult(finding, accepted))
	}
	if c.JSON {
		err = writeJSON(streams.Out, results)
	} else {
		err = printRules(streams.Out, results)
	}

	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(results, func(s report.Scenario) bool { return s.Status == report.Failed }):
		return errFailed
	case slices.ContainsFunc(findings, func(f referee.Finding) bool { return f.Gap != "" }),
		!slices.ContainsFunc(results, func(s report.Scenario) bool { return s.Trials > 0 }):
		return errNoVerdict
	}
	return nil
}

// accepted is the list named, or else the violations that the run's report calls
// known, so that an archive is judged alike on a machine that lacks the list.
func (c *replayCommand) accepted(run *report.Report) (list known.List, err error) {
	if c.Known != "" {
		return known.Read(c.Known)
	}
	for _, s := range run.Scenarios {
		if s.Suite != report.RefereeSuite || s.Status != report.Known {
			continue
		}
		for _, failure := range s.Failures {
			claim := regexp.MustCompile("^" + regexp.QuoteMeta(failure.Message) + "$")
			list.Known = append(list.Known, known.Issue{Scenario: s.ID, Failure: claim, Reason: s.Reason})
		}
	}
	return list, nil
}

func printRules(w io.Writer, results []report.Scenario) error {
	table := outline.Table{Columns: []outline.Column{{Title: "Rule"}, {Title: "Outcome"}, {Title: "Held"}, {Title: "Broken"}, {}}}
	for _, s := range results {
		table.Rows = append(table.Rows, []outline.Cell{
			{Text: s.ID}, outline.StatusCell(s.Status), {Text: strconv.Itoa(s.Passes)}, {Text: strconv.Itoa(s.Trials - s.Passes)}, {Text: s.Reason},
		})
	}
	err := text.Table(w, table)
	for _, s := range results {
		for _, failure := range s.Failures {
			fmt.Fprintf(w, "\n%s, round %d: %s\n", s.ID, failure.Round+1, words.Line(failure.Message))
			for _, line := range failure.Lines {
				fmt.Fprintf(w, "  %9.3f ms  %-11s %s\n", line.AtMS, words.Line(line.Source), words.Line(line.Text))
			}
		}
	}
	return err
}
