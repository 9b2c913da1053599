package cli

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"meshbench/bench/plan"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/store"
)

type abCommand struct {
	A string `arg:"" name:"build-a" help:"The base: anything that run's --firmware takes."`
	B string `arg:"" name:"build-b" help:"The build under test."`
	runFlags
	Out string `help:"Folder for the two runs, a/ and b/ (default: the store)." placeholder:"DIR"`
	formatFlag
	thresholdFlag
	storeFlag
}

func (c *abCommand) Run(ctx context.Context, streams Streams, catalogue Catalogue) error {
	configs, err := c.configs(ctx, streams, catalogue)
	if err != nil {
		return badInput(err)
	}
	pairs := configs[0].Plan.Interleave()
	if setup.Kind(configs[0].Lab.Describe().Rig.Kind) == setup.HIL {
		stateCost(streams, configs[0].Plan, pairs)
	}
	// Another run between two turns would leave its own build, and its own delay, in the pair.
	release, err := setup.Reserve(ctx, withoutModel(configs[0].Lab), withoutModel(configs[1].Lab))
	if err != nil {
		return err
	}
	defer release()
	runs, err := runner.OpenBoth(ctx, configs)
	if err != nil {
		return badInput(err)
	}
	reports, err := runs.Complete(ctx, pairs)
	if err != nil {
		return err
	}
	fmt.Fprintf(streams.Err, "The runs are in %s and %s\n", runs[0].Dir(), runs[1].Dir())
	if reports[0].Interrupted || reports[1].Interrupted {
		return errors.New("interrupted")
	}
	result := c.compare(&store.Side{Report: reports[0]}, &store.Side{Report: reports[1]})
	if err := errors.Join(comparisonRenderers.write(streams.Out, c.formatFlag, result), keepComparison(runs[1].Dir(), result)); err != nil {
		return err
	}
	announce(context.WithoutCancel(ctx), streams, configs[1].File, result, runs[1].Dir())
	return gateError(result.Verdict)
}

// configs checks both builds. They share a seed, so a pair of rounds does the same work.
func (c *abCommand) configs(ctx context.Context, streams Streams, catalogue Catalogue) (configs [2]runner.Config, err error) {
	if c.Firmware != "" || c.A == "" || c.B == "" {
		return configs, errors.New("ab takes its two builds as arguments, without --firmware")
	}
	flags := c.runFlags
	if flags.Seed == nil {
		flags.Seed = new(int64(rand.Int32()))
	}
	for i, side := range []struct{ folder, build string }{{"a", c.A}, {"b", c.B}} {
		flags.Firmware = side.build
		if configs[i], err = flags.config(ctx, streams, catalogue); err != nil {
			return configs, err
		}
		configs[i].Store, configs[i].Side = c.Store, side.folder
		if c.Out != "" {
			configs[i].Dir = filepath.Join(c.Out, side.folder)
		}
		if err := c.checkCaseFiles(configs[i].Dir); err != nil {
			return configs, err
		}
	}
	return configs, nil
}

// stateCost says what interleaving asks of real boards, before any is touched.
func stateCost(streams Streams, p plan.Plan, pairs plan.Pairs) {
	const perFlash = time.Minute
	flashes := pairs.Switches()
	total := 2*p.EstimateAtMost() + time.Duration(flashes)*perFlash
	fmt.Fprintf(streams.Err, "This flashes each board up to %d times. At a minute a flash, it takes up to about %.0f minutes in all.\n", flashes, total.Minutes())
}
