package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"meshbench/rig/event"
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
	for e, err := range recordedEvents(files) {
		if errors.Is(err, record.ErrCutShort) {
			fmt.Fprintln(streams.Err, "meshbench:", err)
			continue
		}
		if err != nil {
			return badInput(errors.Join(err, out.Flush()))
		}
		if sources[e.Source()] = true; len(c.Source) == 0 || slices.Contains(c.Source, e.Source()) {
			line = append(appendLogLine(line[:0], e), '\n')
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

func appendLogLine(line []byte, e *event.Event) []byte {
	return e.AppendText(fmt.Appendf(event.AppendStamp(line, e.At), "%-11s ", e.Source()))
}

// recordedLines yields what `logs` prints. A line lasts until the next is asked for.
func recordedLines(run fs.FS) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var line []byte
		for e, err := range recordedEvents(run) {
			if err == nil {
				line = appendLogLine(line[:0], e)
			}
			if !errors.Is(err, record.ErrCutShort) && !yield(line, err) {
				return
			}
		}
	}
}

// recordedEvents yields each file of a recording in turn, as record.Read does.
func recordedEvents(run fs.FS) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		for _, name := range record.Files(run) {
			for e, err := range record.Read(run, name) {
				if !yield(e, err) {
					return
				}
			}
		}
	}
}
