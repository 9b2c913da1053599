package cli

import (
	"context"
	"errors"
	"os"

	"meshbench/bench/config/known"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/bench/watch"
	"meshbench/firmware/build"
)

type watchCommand struct {
	Scenarios []string `required:"" sep:"none" placeholder:"DIR" help:"Folder of YAML scenarios, or one file; may be repeated."`
	Samples   count    `default:"3" help:"Samples of each timed scenario (default: 3)." placeholder:"N"`
	Known     string   `help:"Known-issues file, or ref, late or v2." placeholder:"FILE" predictor:"release"`
	rigFlags  `group:"Rig:"`
}

func (c *watchCommand) Run(ctx context.Context, streams Streams) error {
	for _, path := range c.Scenarios {
		if _, err := os.Stat(path); err != nil {
			return badInput(err)
		}
	}
	paths, err := c.paths(ctx, streams)
	if err != nil {
		return badInput(err)
	}
	dir, err := os.MkdirTemp("", "meshbench-watch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	w := watch.Watch{
		Paths: paths, Samples: int(c.Samples), Dir: dir, Out: streams.Out,
		Configure: func() (runner.Config, error) { return c.configure(ctx, streams) },
	}
	return w.Run(ctx)
}

// paths says what to watch. Its error is one that no saving of a file can mend.
func (c *watchCommand) paths(ctx context.Context, streams Streams) (watch.Paths, error) {
	paths := watch.Paths{Scenarios: c.Scenarios, Files: c.Files, Rig: []string{c.Config, c.Known}}
	config, err := c.configure(ctx, streams)
	_, unbuilt := errors.AsType[setup.BuildError](err)
	switch {
	case err != nil && (!unbuilt || !build.IsProject(c.Firmware)):
		return paths, err
	case unbuilt || config.Lab.Describe().Build.Source.Compiler != "":
		paths.Source = build.Inputs(c.Firmware)
	case !config.Lab.Describe().Build.BuiltIn:
		paths.Rig = append(paths.Rig, c.Firmware)
	}
	return paths, nil
}

// configure leaves the rig file out of the runs, so that a save runs no hook and notifies nobody.
func (c *watchCommand) configure(ctx context.Context, streams Streams) (config runner.Config, err error) {
	config.Harness = version()
	if config.Known, err = known.Read(c.Known); err != nil {
		return config, err
	}
	request, err := c.target().ReadRig(streams.Err)
	if err == nil {
		config.Lab, err = setup.Choose(ctx, request)
	}
	return config, err
}
