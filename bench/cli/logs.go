package cli

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"meshbench/rig/record"
)

type logsCommand struct {
	recordedRun
	Source []string `help:"Print only this board's role, or mqtt, llm or harness; may be repeated." placeholder:"NAME"`
}

func (c *logsCommand) Run(streams Streams) error {
	files, err := c.open()
	if err != nil {
		return badInput(err)
	}
	defer files.Close()
	out, sources := bufio.NewWriter(streams.Out), map[string]bool{}
	var line []byte
	for e, err := range record.Events(files) {
		if errors.Is(err, record.ErrCutShort) {
			fmt.Fprintln(streams.Err, "meshbench:", err)
			continue
		}
		if err != nil {
			return badInput(errors.Join(err, out.Flush()))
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
	if i := slices.IndexFunc(c.Source, func(source string) bool { return !sources[source] }); i >= 0 {
		return badInput(fmt.Errorf("--source: the recording has nothing from %q, only from %s", c.Source[i], strings.Join(slices.Sorted(maps.Keys(sources)), ", ")))
	}
	return nil
}
