package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"meshbench/bench/known"
	"meshbench/bench/plan"
	"meshbench/bench/runner"
	"meshbench/bench/watch"
	"meshbench/suites/scenariofile"
)

type scenariosFlag struct {
	Scenarios []string `sep:"none" placeholder:"DIR" help:"Folder of YAML scenarios, or one file; may be repeated. Without --suite, only these are taken."`
}

// addScenarios reads the scenario files, if there are any, and selects their suite.
func (f scenariosFlag) addScenarios(catalogue Catalogue, filter *plan.Filter) (Catalogue, error) {
	if len(f.Scenarios) == 0 {
		return catalogue, nil
	}
	scenarios, err := scenariofile.Load(f.Scenarios...)
	if !slices.Contains(filter.Suites, scenariofile.SuiteName) {
		filter.Suites = append(slices.Clone(filter.Suites), scenariofile.SuiteName)
	}
	return append(slices.Clone(catalogue), scenariofile.Suite(scenarios)), err
}

type watchCommand struct {
	scenariosFlag
	rigFlags
	Samples count  `default:"3" help:"Samples of each timed scenario." placeholder:"N"`
	Known   string `help:"Known-issues file, or ref, late or v2." placeholder:"FILE"`
}

func (c *watchCommand) Run(ctx context.Context, streams Streams) error {
	if len(c.Scenarios) == 0 {
		return badInput(errors.New("watch needs --scenarios DIR"))
	}
	for _, path := range c.Scenarios {
		if _, err := os.Stat(path); err != nil {
			return badInput(err)
		}
	}
	// A mistake in a flag is one that no later save can mend.
	first, err := c.configure(streams)
	if err != nil {
		return badInput(err)
	}
	dir, err := os.MkdirTemp("", "meshbench-watch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	w := watch.Watch{
		Paths:   watch.Paths{Scenarios: c.Scenarios, Files: c.Files, Rig: []string{c.Config, c.Known}},
		Samples: int(c.Samples), Dir: dir, Out: streams.Out,
		Configure: func() (runner.Config, error) { return c.configure(streams) },
	}
	if !first.Lab.Describe().Build.BuiltIn {
		w.Rig = append(w.Rig, c.Firmware)
	}
	return w.Run(ctx)
}

// configure leaves the rig file out of the runs, so that a save runs no hook and notifies nobody.
func (c *watchCommand) configure(streams Streams) (config runner.Config, err error) {
	config.Harness = version()
	if config.Known, err = known.Read(c.Known); err == nil {
		config.Lab, _, err = c.lab(streams)
	}
	return config, err
}
