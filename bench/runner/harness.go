package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"

	"meshbench/bench/config/known"
	"meshbench/bench/kernel"
	"meshbench/bench/plan"
	"meshbench/bench/setup"
	"meshbench/firmware/build"
	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/reports/store"
	"meshbench/suites/cases"
	"meshbench/suites/engine"
	"meshbench/suites/model"
)

// Harness carries out requests. Its fields are what the program adds to each, and none is stored.
type Harness struct {
	Version string
	Suites  []engine.Suite
	// ModelKey is the API key of a live model.
	ModelKey string
	// Progress, Secrets and Services are those of each run's Config.
	Progress io.Writer
	Secrets  []string
	Services func(*Run) []kernel.Service

	// compiled is set in a worker, which must run the build that its run began with.
	compiled *build.Compiled
	// reservation is set if several runs take turns on the same boards.
	reservation *setup.Reservation
}

// RequestError is a mistake in a request, or in a file that it names.
type RequestError struct{ Err error }

func (e RequestError) Error() string { return e.Err.Error() }
func (e RequestError) Unwrap() error { return e.Err }

// Finished is a run that has ended, or was interrupted.
type Finished struct {
	Dir    string
	Report *report.Report
	// Comparison is nil unless the run was compared with a baseline.
	Comparison *compare.Result
}

// Run carries out a request. If only writing the run's files fails, it returns the report with the error.
func (h Harness) Run(ctx context.Context, request Request) (Finished, error) {
	if err := errors.Join(request.resume(), request.rerunFailed()); err != nil {
		return Finished{}, RequestError{err}
	}
	request.Gate.Store = absolute(request.store().Root)
	config, err := h.configure(ctx, request)
	if err != nil {
		return Finished{}, RequestError{err}
	}
	baseline, err := request.Gate.read(request.store(), config.Lab.Describe().Rig, h.Progress)
	if err != nil {
		return Finished{}, RequestError{err}
	}
	// Two simulations are best compared seed by seed.
	if request.Seed == nil && config.Plan.Simulated && baseline != nil && plan.OnOneSeed(baseline.Report) {
		config.Plan.Seed, config.Request.Seed = baseline.Report.Seed, &baseline.Report.Seed
	}
	// Before the run's hooks, which may touch the boards too.
	release, err := config.Lab.Reserve(ctx)
	if err != nil {
		return Finished{}, err
	}
	defer release()
	run, err := Open(ctx, config)
	if err != nil {
		return Finished{}, RequestError{err}
	}
	copyErr := run.copyBaseline(baseline)
	result, err := run.Complete(ctx)
	finished := Finished{Dir: run.Dir(), Report: result}
	if err = errors.Join(copyErr, err); err == nil && baseline != nil && !result.Interrupted {
		finished.Comparison = Compare(baseline, &store.Side{Report: result}, request.Gate)
		err = run.keepComparison(ctx, finished.Comparison)
	}
	return finished, err
}

// configure checks all that a request names, fills in its defaults, and starts nothing.
func (h Harness) configure(ctx context.Context, request Request) (config Config, err error) {
	config = Config{
		Dir: cmp.Or(request.Resume, request.Out), Store: request.Store, Resume: request.Resume != "", FailFast: request.FailFast,
		Harness: h.Version, Progress: h.Progress, Secrets: h.Secrets, Services: h.Services,
	}
	request.drawSeed()
	suites, err := request.soakInstead(h.Suites, h.Progress)
	if err != nil {
		return config, err
	}
	if config.Known, err = known.Read(request.Known); err != nil {
		return config, err
	}
	selection, err := request.selectFrom(suites)
	if err != nil {
		return config, err
	}
	caseRun, err := request.loadCases(h.Progress)
	if err != nil {
		return config, err
	}
	rig, err := h.rigFor(request)
	if err != nil {
		return config, err
	}
	var answers model.Source
	if answers, rig.LLM, err = request.source(h.ModelKey); err != nil {
		return config, err
	} else if answers != nil {
		selection.add(model.Suite(answers))
	}
	if config.Lab, err = setup.Choose(ctx, rig); err != nil {
		return config, err
	}
	if err := request.checkCoverage(config.Lab); err != nil {
		return config, err
	}
	config.File = rig.File

	size := SizeOn(config.Lab, request.Rounds, request.Samples)
	if caseRun != nil {
		selection.add(caseRun.Suite())
		config.Outputs = request.summarize(caseRun, h.Progress)
		if config.CrashRuleOnly = selection.isOnly(cases.SuiteName); config.CrashRuleOnly {
			size = sizeOfCases(size, size.Paced || rig.Kind == setup.HIL)
		}
	}
	if config.Plan, err = selection.plan(size, *request.Seed); err != nil {
		return config, err
	}
	if config.Plan.Budgets, err = h.budgets(selection.suites, config); err != nil {
		return config, err
	}
	config.Request = new(request.withAbsolutePaths())
	return config, request.checkVacant(config.Dir)
}

// rigFor is the request's target, with the ports and skills that its case files bring.
func (h Harness) rigFor(request Request) (setup.Request, error) {
	rig, err := request.ReadRig(h.Progress)
	if err != nil {
		return rig, err
	}
	rig.Compiled, rig.Reservation, rig.WallClock = h.compiled, h.reservation, request.LLM == live
	err = request.equip(&rig, request.Config != "")
	return rig, err
}

func (r *Request) drawSeed() {
	if r.Seed == nil {
		r.Seed = new(int64(rand.Int32()))
	}
}

// SizeOn is the size of a run on a lab. Zero rounds or samples take the default.
func SizeOn(lab setup.Lab, rounds, samples int) plan.Size {
	described := lab.Describe()
	return plan.Size{Rounds: rounds, Samples: samples, Paced: described.Paced, Simulated: described.Rig.Simulated()}
}
