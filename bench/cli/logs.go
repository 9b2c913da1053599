package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"meshbench/bench/inspect/trace"
	"meshbench/reports/store"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

type logsCommand struct {
	recordedRun
	ID     string   `arg:"" optional:"" help:"A scenario or trial, as for trace: print only the simulated world, or the start of the rig, that it ran in."`
	Source []string `help:"Print only this board's role, or mqtt, llm or harness; may be repeated." placeholder:"NAME"`
}

func (c *logsCommand) Run(ctx context.Context, streams Streams) error {
	files, err := c.open()
	if err != nil {
		return badInput(err)
	}
	defer files.Close()
	events, err := c.events(ctx, files)
	if err != nil {
		return badInput(err)
	}
	out, sources := bufio.NewWriter(streams.Out), map[string]bool{}
	var line []byte
	var damage error
	for e, err := range events {
		if errors.Is(err, record.ErrCutShort) {
			fmt.Fprintln(streams.Err, "meshbench:", err)
			continue
		}
		if err != nil {
			damage = cmp.Or(damage, err) // a later file may be sound
			continue
		}
		if sources[e.Source()] = true; len(c.Source) == 0 || slices.Contains(c.Source, e.Source()) {
			line = append(record.AppendLine(line[:0], e), '\n')
			if _, err := out.Write(line); err != nil {
				return err
			}
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if damage != nil {
		return badInput(damage)
	}
	if i := slices.IndexFunc(c.Source, func(source string) bool { return !sources[source] }); i >= 0 {
		return badInput(fmt.Errorf("--source: the recording has nothing from %q, only from %s", c.Source[i], strings.Join(slices.Sorted(maps.Keys(sources)), ", ")))
	}
	return nil
}

func (c *logsCommand) events(ctx context.Context, files *store.Files) (iter.Seq2[*event.Event, error], error) {
	if c.ID == "" {
		return record.Events(files), nil
	}
	run, err := files.Report()
	if err != nil {
		return nil, err
	}
	trial, err := trace.Find(ctx, files, run, c.ID)
	if err != nil {
		return nil, err
	}
	return record.Read(files, trial.Session), nil
}
