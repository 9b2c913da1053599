package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"meshbench/bench/config/known"
	"meshbench/bench/plan"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
	"meshbench/suites/cases"
)

// runFlags define a run. They are kept in its journal, for --resume, so each
// has its default as its zero value.
type runFlags struct {
	selectionFlags `group:"Scenarios:"`
	scenariosFlag  `group:"Scenarios:"`
	rigFlags       `group:"Rig:"`
	soakFlags      `group:"Soak:"`
	modelFlags     `group:"Real models:"`
	caseFlags      `group:"Case files:"`

	Rounds   count  `help:"Rounds, each on freshly booted nodes (default: 10)." placeholder:"N"`
	Samples  count  `help:"Samples of each timed scenario in a round (default: 20, or 3 on boards and with --timing esp32s3)." placeholder:"N"`
	Seed     *int64 `help:"Seed of all random choices (default: a new one)." placeholder:"N"`
	Known    string `help:"Known-issues file, or ref, late or v2 for the list that ships for that release." placeholder:"FILE" predictor:"release"`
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
	metricsFlags `group:"Prometheus:"`
	caseQueries  `group:"Case files:"`

	Out         string `help:"The run's folder (default: reports/runs/<build>/<time>)." placeholder:"DIR" xor:"folder"`
	Resume      string `help:"Continue this run (its folder, or latest), with its plan, seed and baseline." placeholder:"RUN" xor:"folder,again"`
	RerunFailed string `help:"Run only what failed or met a rig error in this run (its folder, or latest), on its rig and firmware unless others are named." placeholder:"RUN" xor:"again"`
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
	config, err := c.config(ctx, streams, catalogue)
	if err != nil {
		return badInput(err)
	}
	if err := c.checkCaseFiles(c.Out + c.Resume); err != nil {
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
	release, err := setup.Reserve(ctx, withoutModel(config.Lab))
	if err != nil {
		return err
	}
	defer release()
	run, err := runner.Open(ctx, config)
	if err != nil {
		return badInput(err)
	}
	var errKeeping error
	if base != nil && !config.Resume {
		errKeeping = report.WriteFile(filepath.Join(run.Dir(), baseFile), base.Report)
	}
	result, err := run.Complete(ctx)
	if err := errors.Join(errKeeping, err, text.Run(streams.Out, result)); err != nil {
		return err
	}
	fmt.Fprintln(streams.Out, "\nThe report is in", run.Dir())
	switch {
	case result.Interrupted:
		fmt.Fprintln(streams.Err, "To continue it: meshbench run --resume", run.Dir())
	case base != nil:
		return c.gate(context.WithoutCancel(ctx), streams, config.File, base, result, run.Dir())
	}
	return verdictOf(result)
}

// config checks all that the flags name, and starts nothing.
func (f runFlags) config(ctx context.Context, streams Streams, catalogue Catalogue) (config runner.Config, err error) {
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
	chosen := f.choose(catalogue)
	if err = chosen.addScenarios(f.Scenarios); err != nil {
		return config, err
	}
	caseRun, err := f.takeCases(streams)
	if err != nil {
		return config, err
	}
	if config.Lab, config.File, err = f.labForCases(ctx, streams); err != nil {
		return config, err
	}
	if config.Lab, err = f.withModel(&chosen, config.Lab); err != nil {
		return config, err
	}
	described := config.Lab.Describe()
	size := plan.Size{Rounds: int(f.Rounds), Samples: int(f.Samples), Paced: described.Paced, Simulated: described.Simulator != nil}
	if caseRun != nil {
		chosen.add(caseRun.Suite())
		config.Outputs = f.summarize(caseRun, streams.Err)
		if config.CrashRuleOnly = chosen.isOnly(cases.SuiteName); config.CrashRuleOnly {
			size = sizeOfCases(size, described.Paced || setup.Kind(described.Rig.Kind) == setup.HIL)
		}
	}
	if config.Plan, err = chosen.plan(size, *f.Seed); err != nil {
		return config, err
	}
	self, err := os.Executable()
	if err != nil {
		return config, err
	}
	config.Worker = []string{self, workerArgument}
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
