package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"meshbench/bench/runner"
	"meshbench/reports/render/words"
)

type listCommand struct {
	scopeFlags
}

func (c *listCommand) Run(streams Streams, catalogue Catalogue) error {
	scenarios, err := runner.Scope(c.scopeFlags).List(catalogue)
	if err != nil {
		return badInput(err)
	}
	out := bufio.NewWriter(streams.Out)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, s := range scenarios {
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.ID, strings.Join(s.Labels, ","), words.Line(s.Title))
	}
	return errors.Join(table.Flush(), out.Flush())
}
