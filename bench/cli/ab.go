package cli

import (
	"context"
	"fmt"
)

type abCommand struct {
	A string `arg:"" name:"build-a" help:"The base: anything that run's --firmware takes."`
	B string `arg:"" name:"build-b" help:"The build under test."`
	runFlags
	Out string `help:"Folder for the two runs, a/ and b/, and their comparison (default: the store)." placeholder:"DIR"`
	formatFlag
	evidenceFlag
	gateFlags
	storeFlag
}

func (c *abCommand) Run(ctx context.Context, streams Streams, catalogue Catalogue) error {
	request := c.request()
	request.Out, request.Store, request.Gate = c.Out, c.Store, c.gate("")
	runs, err := harness(streams, catalogue).AB(ctx, request, c.A, c.B)
	if runs[0].Dir != "" {
		fmt.Fprintf(streams.Err, "The runs are in %s and %s\n", runs[0].Dir, runs[1].Dir)
	}
	if err != nil {
		return err
	}
	comparison := runs[1].Comparison
	if err := c.comparisonRenderers().write(streams.Out, c.formatFlag, comparison); err != nil {
		return err
	}
	return gateError(comparison.Verdict)
}
