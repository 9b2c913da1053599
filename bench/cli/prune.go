package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/store"
)

type runsPruneCommand struct {
	Keep      *uint32 `placeholder:"N" help:"Keep the newest N runs."`
	OlderThan *age    `placeholder:"AGE" help:"Remove only runs older than this, such as 30d or 12h."`
	DryRun    bool    `short:"n" help:"Say what would go, and remove nothing."`
	storeFlag
}

func (c *runsPruneCommand) Run(ctx context.Context, streams Streams) error {
	if c.Keep == nil && c.OlderThan == nil {
		return badInput(errors.New("say what to keep, with --keep N, --older-than AGE or both"))
	}
	var retention store.Retention
	if c.Keep != nil {
		retention.Newest = int(*c.Keep)
	}
	if c.OlderThan != nil {
		retention.Since = time.Now().Add(-time.Duration(*c.OlderThan))
	}
	plan, err := c.store().PlanPruning(retention)
	if err != nil {
		return badInput(err)
	}
	passOver(streams.Err, plan.Unreadable)
	for _, spared := range plan.Spared {
		fmt.Fprintf(streams.Out, "kept %s: %s\n", words.Line(spared.Path), spared.Why)
	}
	var failures error
	for _, run := range plan.Remove {
		// A signal takes effect between runs, so that none is left in part.
		if ctx.Err() != nil {
			return errors.Join(failures, context.Cause(ctx))
		}
		failures = errors.Join(failures, c.remove(streams.Out, run))
	}
	return failures
}

func (c *runsPruneCommand) remove(out io.Writer, run store.Run) error {
	foreign, err := run.Foreign()
	if err != nil {
		return fmt.Errorf("%s: %w", run.Path, err)
	}
	line := "would remove " + run.Path
	if !c.DryRun {
		if err := c.store().Remove(run); err != nil {
			return err
		}
		line = "removed " + run.Path
	}
	if len(foreign) > 0 {
		line += ", except what the run did not make: " + report.FirstFew(foreign, mostFilesNamed)
	}
	printNotes(out, []string{line})
	return nil
}

// age is a duration that may also be written in days.
type age time.Duration

func (a *age) UnmarshalText(input []byte) error {
	d, err := time.ParseDuration(string(input))
	if number, inDays := strings.CutSuffix(string(input), "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || d < 0 {
		return fmt.Errorf("%q is not an age, such as 30d or 12h", input)
	}
	*a = age(d)
	return nil
}
