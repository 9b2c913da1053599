package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"meshbench/bench/plan"
	"meshbench/bench/setup"
	"meshbench/reports/compare"
	"meshbench/reports/render/words"
	"meshbench/reports/store"
)

// simulatedSeed is the seed of two simulated builds unless the user gives one. It never
// changes, so the same builds get the same verdict, and either's results can be reused.
const simulatedSeed = 1

// AB runs a request on two builds in interleaved rounds. Unless there is an error,
// the second run has its comparison with the first.
func (h Harness) AB(ctx context.Context, request Request, a, b string) (finished [2]Finished, err error) {
	configs, err := h.configureAB(ctx, request, a, b)
	if err != nil {
		return finished, RequestError{err}
	}
	pairs := configs[0].Plan.Interleave()
	if setup.Kind(configs[0].Lab.Describe().Rig.Kind) == setup.HIL {
		h.stateFlashCost(configs[0].Plan, pairs)
	}
	// Another run between two turns would leave its own build, and its own delay, in the pair.
	release, err := configs[0].Lab.Reserve(ctx)
	if err != nil {
		return finished, err
	}
	defer release()
	runs, err := openAB(ctx, configs)
	if err != nil {
		return finished, RequestError{err}
	}
	interleave(ctx, runs, pairs)
	if runs[0].simulation != nil && runs[1].simulation != nil {
		h.settle(ctx, runs, request.Gate.Threshold)
		h.stateReuse(runs)
		defer trimResultCaches(resultCacheBytes)
	}
	for i, run := range runs {
		result, closeErr := run.Close(ctx)
		finished[i], err = Finished{Dir: run.Dir(), Report: result}, errors.Join(err, closeErr)
	}
	switch {
	case err != nil:
		return finished, err
	case ctx.Err() != nil:
		return finished, errors.New("interrupted")
	}
	comparison := Compare(&store.Side{Report: finished[0].Report}, &store.Side{Report: finished[1].Report}, request.Gate)
	if s := runs[1].simulation; s != nil && s.lines != nil {
		comparison.Change = compare.ChangeOf(configs[0].Lab.Simulator().Compiled.Sources, configs[1].Lab.Simulator().Compiled.Sources, s.lines.coverage())
	}
	finished[1].Comparison = comparison
	if err = runs[1].keepComparison(ctx, comparison); err == nil && request.Out != "" {
		err = writeRenderings(request.Out, comparison, comparisonRenderings)
	}
	return finished, err
}

// configureAB checks both builds. They share a seed, so a pair of rounds does the same work.
func (h Harness) configureAB(ctx context.Context, request Request, a, b string) (configs [2]Config, err error) {
	if request.Firmware != "" || a == "" || b == "" {
		return configs, errors.New("ab takes its two builds as arguments, without --firmware")
	}
	if request.Out != "" {
		if err := store.CheckReplaceable(request.Out, slices.Sorted(maps.Keys(comparisonRenderings))...); err != nil {
			return configs, err
		}
	}
	if request.Reuse = true; request.Seed == nil && setup.IsSource(a) && setup.IsSource(b) {
		request.Seed = new(int64(simulatedSeed))
	}
	request.drawSeed()
	h.reservation = new(setup.Reservation)
	for i, side := range []struct{ name, build string }{{"a", a}, {"b", b}} {
		request := request
		// A side that is resumed has no baseline, and so no threshold.
		request.Firmware, request.Gate = side.build, Gate{}
		if request.Out != "" {
			request.Out = filepath.Join(request.Out, side.name)
		}
		if configs[i], err = h.configure(ctx, request); err != nil {
			if failed, ok := errors.AsType[setup.BuildError](err); ok {
				err = failed.InALine()
			}
			return configs, err
		}
		configs[i].Side = side.name
	}
	// The comparison says how much of the change ran. The reports get no coverage, which would quote most of the source.
	configs[1].countLines = configs[0].Plan.Simulated && configs[1].Plan.Simulated
	return configs, nil
}

func (h Harness) stateReuse(runs [2]*Run) {
	for _, run := range runs {
		if s := run.simulation; s.reused > 0 {
			fmt.Fprintf(h.Progress, "%s: reused %d of %s from the cache\n", run.config.Side, s.reused, words.Count(s.collected, "result"))
		}
	}
}

// stateFlashCost says what interleaving asks of real boards, before any is touched.
func (h Harness) stateFlashCost(p plan.Plan, pairs plan.Pairs) {
	const perFlash = time.Minute
	flashes := pairs.Switches()
	total := 2*p.EstimateAtMost() + time.Duration(flashes)*perFlash
	fmt.Fprintf(h.Progress, "This flashes each board up to %d times. At a minute a flash, it takes up to about %.0f minutes in all.\n", flashes, total.Minutes())
}

// openAB opens both runs, or neither.
func openAB(ctx context.Context, configs [2]Config) (runs [2]*Run, err error) {
	if err := errors.Join(configs[0].checkFolder(), configs[1].checkFolder()); err != nil {
		return runs, err
	}
	if runs[0], err = Open(ctx, configs[0]); err != nil {
		return runs, err
	}
	if runs[1], err = Open(ctx, configs[1]); err != nil {
		_, closeErr := runs[0].Close(ctx)
		return runs, errors.Join(err, closeErr)
	}
	return runs, nil
}

// interleave runs the pairs of rounds for as long as both runs go on.
func interleave(ctx context.Context, runs [2]*Run, pairs plan.Pairs) {
	id, more := runs[0].Report().RunID, true
	for i := 0; more && i < len(pairs); i++ {
		for _, turn := range pairs[i] {
			runs[1-turn].Down()
			more = runs[turn].Round(ctx, fmt.Sprintf("%s/%d", id, i+1)) && more
		}
	}
	// A run's last hook may need the boards, so neither keeps them.
	runs[0].Down()
	runs[1].Down()
}
