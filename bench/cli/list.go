package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"meshbench/bench/plan"
	"meshbench/reports/render/words"
)

type listCommand struct {
	selectionFlags
	scenariosFlag
}

func (c *listCommand) Run(streams Streams, catalogue Catalogue) error {
	chosen := c.choose(catalogue)
	if err := chosen.addScenarios(c.Scenarios); err != nil {
		return badInput(err)
	}
	if len(chosen.filter.Suites) == 0 {
		chosen.filter.Suites = []string{plan.AllSuites}
	}
	planned, err := chosen.plan(plan.Size{}, 0)
	if err != nil {
		return badInput(err)
	}
	out := bufio.NewWriter(streams.Out)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, s := range planned.Scenarios {
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.ID, strings.Join(s.Labels, ","), words.Line(s.Title))
	}
	return errors.Join(table.Flush(), out.Flush())
}
