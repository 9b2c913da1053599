package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"

	"meshbench/rig/event"
	"meshbench/rig/record"
)

type logsCommand struct {
	Folder string   `arg:"" name:"run" help:"A run's folder."`
	Source []string `help:"Print only this board's role, or mqtt, llm or harness; may be repeated." placeholder:"NAME"`
}

func (c *logsCommand) Run(streams Streams) error {
	run := os.DirFS(c.Folder)
	files := record.Files(run)
	if len(files) == 0 {
		return badInput(fmt.Errorf("%s holds no recording", c.Folder))
	}
	out := bufio.NewWriter(streams.Out)
	var line []byte
	for _, name := range files {
		for e, err := range record.Read(run, name) {
			switch {
			case errors.Is(err, record.ErrCutShort):
				fmt.Fprintln(streams.Err, "meshbench:", err)
			case err != nil:
				return badInput(errors.Join(err, out.Flush()))
			case len(c.Source) == 0 || slices.Contains(c.Source, e.Source()):
				line = fmt.Appendf(event.AppendStamp(line[:0], e.At), "%-11s ", e.Source())
				if _, err := out.Write(append(e.AppendText(line), '\n')); err != nil {
					return err
				}
			}
		}
	}
	return out.Flush()
}
