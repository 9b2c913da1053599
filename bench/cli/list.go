package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"meshbench/bench/plan"
	"meshbench/suites/spec"
)

// Catalogue is the suites that the binary knows.
type Catalogue []spec.Suite

// selectionFlags choose scenarios.
type selectionFlags struct {
	Suite []string `help:"Suite to take, or all; may be repeated (default: the quick suites)." placeholder:"NAME" predictor:"suite"`
	Label string   `help:"Ginkgo label expression, such as 'policy && !hardening'." placeholder:"EXPR"`
	Only  []string `help:"Id of a scenario to take; may be repeated." placeholder:"ID" predictor:"scenario"`
	Shard string   `help:"Take the Ith of N equal shares." placeholder:"I/N"`
}

func (f selectionFlags) filter() plan.Filter {
	return plan.Filter{Suites: f.Suite, Label: f.Label, Only: f.Only, Shard: f.Shard}
}

type listCommand struct {
	selectionFlags
	scenariosFlag
}

func (c *listCommand) Run(streams Streams, catalogue Catalogue) error {
	filter := c.filter()
	catalogue, err := c.addScenarios(catalogue, &filter)
	if err != nil {
		return badInput(err)
	}
	if len(filter.Suites) == 0 {
		filter.Suites = []string{plan.AllSuites}
	}
	scenarios, _, err := filter.Select(catalogue)
	if err != nil {
		return badInput(err)
	}
	out := bufio.NewWriter(streams.Out)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, s := range scenarios {
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.ID, strings.Join(s.Labels, ","), s.Title)
	}
	return errors.Join(table.Flush(), out.Flush())
}
