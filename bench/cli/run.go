package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"meshbench/bench/known"
	"meshbench/bench/lab"
	"meshbench/bench/plan"
	"meshbench/bench/runner"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
)

type runCommands struct {
	Run      runCommand      `cmd:"" help:"Run suites on a rig, and write a report."`
	AB       abCommand       `cmd:"" name:"ab" help:"Run two builds in interleaved rounds, and compare them."`
	List     listCommand     `cmd:"" help:"List scenarios and their labels."`
	Watch    watchCommand    `cmd:"" help:"Keep the rig up, and run scenario files again as they are saved."`
	Validate validateCommand `cmd:"" help:"Check rig, scenario, case, known-issue and manifest files."`
	Schema   schemaCommand   `cmd:"" help:"Print the JSON Schema of a kind of file."`
	Trace    traceCommand    `cmd:"" help:"Print what a trial set going, as a tree with times."`
	Logs     logsCommand     `cmd:"" help:"Print all that a run recorded."`
	Replay   replayCommand   `cmd:"" help:"Have the referee judge a saved recording again, with no rig."`
	Known    knownCommand    `cmd:"" help:"Draft a known-issues file from a run's failures."`
	Version  versionCommand  `cmd:"" help:"Print the version and commit."`
}

// runFlags define a run. They are kept in its journal, for --resume, so each
// has its default as its zero value.
type runFlags struct {
	rigFlags
	selectionFlags
	soakFlags
	caseFlags
	scenariosFlag
	modelFlags
	Rounds   count  `help:"Rounds, each on freshly booted nodes (default: 10)." placeholder:"N"`
	Samples  count  `help:"Samples a round of each timed scenario (default: 20, or 3 at a board's pace)." placeholder:"N"`
	Seed     *int64 `help:"Seed of all random choices (default: a new one)." placeholder:"N"`
	Known    string `help:"Known-issues file, or ref, late or v2 for the list that ships for that release." placeholder:"FILE"`
	FailFast bool   `help:"Stop at the first failure."`
}

// count is a flag whose zero stands for its default, and so cannot be asked for.
type count int

func (c count) Validate() error {
	if c < 1 {
		return errors.New("must be at least 1")
	}
	return nil
}

type runCommand struct {
	runFlags
	metricsFlags
	caseQueries
	Out         string `help:"The run's folder (default: reports/runs/<build>/<time>)." placeholder:"DIR" xor:"folder"`
	Resume      string `help:"Continue the run in this folder, with its plan and seed." placeholder:"DIR" xor:"folder,again"`
	RerunFailed string `help:"Run only what failed, or was lost to the rig, in this run, on its rig and firmware unless others are named." placeholder:"RUN" xor:"again"`
	gateFlags
	storeFlag
}

func (c *runCommand) Run(ctx context.Context, streams Streams, catalogue Catalogue) error {
	if c.caseQueries != (caseQueries{}) {
		return c.answer(streams.Out, c.caseFlags)
	}
	if err := errors.Join(c.recallResumed(), c.narrowToFailed()); err != nil {
		return badInput(err)
	}
	config, err := c.config(streams, catalogue)
	if err != nil {
		return badInput(err)
	}
	if config.Services, err = c.services(streams.Err); err != nil {
		return badInput(err)
	}
	config.Dir, config.Resume = c.Out+c.Resume, c.Resume != ""
	config.Store, config.Secrets = c.Store, []string{c.PushGateway}
	base, err := c.base(streams, c.store(), config.Lab.Describe().Rig)
	if err != nil {
		return badInput(err)
	}
	if config.Invocation, err = c.rememberGate(config.Invocation, c.store().Root); err != nil {
		return err
	}
	// Before the run's hooks, which may touch the boards too.
	release, err := lab.Reserve(ctx, withoutModel(config.Lab))
	if err != nil {
		return err
	}
	defer release()
	run, err := runner.Open(ctx, config)
	if err != nil {
		return badInput(err)
	}
	result, err := run.Complete(ctx)
	if err := errors.Join(err, text.Run(streams.Out, result)); err != nil {
		return err
	}
	fmt.Fprintln(streams.Out, "\nThe report is in", run.Dir())
	if base != nil && !result.Interrupted {
		return c.gate(ctx, streams, config.File, base, result, run.Dir())
	}
	return verdictOf(result)
}

// config checks all that the flags name, and starts nothing.
func (f runFlags) config(streams Streams, catalogue Catalogue) (config runner.Config, err error) {
	config = runner.Config{FailFast: f.FailFast, Harness: version(), Progress: streams.Err}
	if f.Seed == nil {
		f.Seed = new(int64(rand.Int32()))
	}
	if catalogue, err = f.soaking(catalogue, streams.Err); err != nil {
		return config, err
	}
	if config.Known, err = known.Read(f.Known); err != nil {
		return config, err
	}
	caseRun, err := f.takeCases(streams)
	if err != nil {
		return config, err
	}
	if config.Lab, config.File, err = f.labForCases(streams); err != nil {
		return config, err
	}
	if catalogue, config.Lab, err = f.withModel(catalogue, config.Lab); err != nil {
		return config, err
	}
	described, filter := config.Lab.Describe(), f.filter()
	size := plan.Size{Rounds: int(f.Rounds), Samples: int(f.Samples), Paced: described.Paced}
	if catalogue, err = f.addScenarios(catalogue, &filter); err != nil {
		return config, err
	}
	if caseRun != nil {
		planCases(&filter, &size, described.Paced || lab.Kind(described.Rig.Kind) == lab.HIL)
		config.CrashRuleOnly = len(filter.Suites) == 1
		catalogue, config.Outputs = append(slices.Clone(catalogue), caseRun.Suite()), f.summarize(caseRun, streams.Err)
	}
	if config.Plan, err = plan.New(catalogue, filter, size, *f.Seed); err != nil {
		return config, err
	}
	config.Invocation, err = json.Marshal(f.anchored())
	return config, err
}

// verdictOf ends a command with the exit status of a run.
func verdictOf(result *report.Report) error {
	switch result.Verdict().Outcome {
	case report.RunPassed:
		return nil
	case report.RunFailed:
		return errFailed
	}
	return errNoVerdict
}
