// Package runner carries out a request, and keeps the run's folder.
//
//	finished, err := harness.Run(ctx, request)
//
// A caller that has its own plan and lab can take the steps itself:
//
//	run, err := runner.Open(ctx, config)
//	for run.Round(ctx, "") {
//	}
//	result, err := run.Close(ctx)
package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"time"

	"meshbench/bench/config/known"
	"meshbench/bench/config/rigfile"
	"meshbench/bench/journal"
	"meshbench/bench/kernel"
	"meshbench/bench/plan"
	"meshbench/bench/services/hooks"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/rig/record"
	"meshbench/suites/referee"
	"meshbench/suites/step"
)

// Config is a run whose request has been checked, and whose files have been read.
type Config struct {
	// Request, if set, is what the rest was made from. It is stored, so that the run
	// can be resumed, and a simulation's workers are given it. Without it there are no workers.
	Request *Request

	Lab   setup.Lab
	Plan  plan.Plan
	Known known.List
	File  rigfile.File

	// Rig, if set, is used in place of one started for the run. It must be of the same Lab.
	Rig *PersistentRig

	// Dir is the run's folder; empty means a new one in the store.
	Dir string
	// Store is the store's folder; empty means the default.
	Store string
	// Side, if set, tells this run's progress from that of the run it takes turns with.
	Side string
	// countLines has a simulation count the lines that run, even if its report is to have no coverage.
	countLines bool
	// Resume continues the run in Dir.
	Resume bool
	// FailFast ends the run at its first failure.
	FailFast bool
	// CrashRuleOnly makes notes of the referee's other findings, which then decide nothing.
	CrashRuleOnly bool
	// Secrets are masked in what hooks print and in services' errors, as the rig file's are.
	Secrets []string
	// Harness is the version of meshbench.
	Harness string
	// Progress shows how far the run is.
	Progress io.Writer
	// Outputs, if set, writes further files from the final report.
	Outputs func(dir string, result *report.Report) error
	// Services, if set, adds optional services that last as long as the run.
	Services func(*Run) []kernel.Service
}

// Run is a run under way. Report may be called from any goroutine.
type Run struct {
	// Events tells subscribers what the run does.
	Events kernel.Bus[Event]

	config  Config
	dir     string
	release func()
	journal *journal.Journal
	opened  time.Time
	ids     *step.IDs
	referee *referee.Referee
	secrets record.Secrets

	services *kernel.Kernel
	// simulation is nil until a simulated run's first round.
	simulation *simulation
	// site and rig are nil while the rig is down.
	site *setup.Site
	rig  *kernel.Kernel
	// fresh is set while nothing has run on the boards since their last boot.
	fresh bool

	hookFailures map[hooks.Moment]int
	timeouts     int
	// gaveUp is why the rest of the plan is left out. Faulted is set if the rig ended the run.
	gaveUp   string
	faulted  bool
	nextSave time.Time
	estimate sync.Once
}

// Open prepares the run's folder, with a valid report, and touches no board.
// An error is the user's to mend.
func Open(ctx context.Context, config Config) (*Run, error) {
	r := &Run{config: config, opened: time.Now(), ids: step.NewIDs(), hookFailures: map[hooks.Moment]int{}}
	r.secrets.Conceal(append(config.File.Secrets(), config.Secrets...)...)
	if err := r.claimFolder(); err != nil {
		return nil, err
	}
	r.startReferee(ctx)
	services := []kernel.Service{r.progressService(), r.notifierService()}
	if config.Services != nil {
		services = append(services, config.Services(r)...)
	}
	var err error
	// They must outlive an interruption, to tell of it.
	if r.services, err = kernel.Start(context.WithoutCancel(ctx), kernel.Options{OnDegraded: r.degrade}, services...); err != nil {
		return nil, errors.Join(err, r.releaseFolder())
	}
	r.hook(ctx, hooks.BeforeRun, hooks.Facts{})
	return r, nil
}

// Complete runs what is left of the plan, and closes the run.
func (r *Run) Complete(ctx context.Context) (*report.Report, error) {
	for more := true; more; {
		more = r.Round(ctx, "")
	}
	return r.Close(ctx)
}

// Dir is the run's folder. It can change in Close, once the build is known.
func (r *Run) Dir() string { return r.dir }

// Report is the run so far.
func (r *Run) Report() *report.Report { return r.journal.Report() }

// Close stops the rig, and writes the run's files. The context only tells
// whether the run was interrupted.
func (r *Run) Close(ctx context.Context) (*report.Report, error) {
	r.Down()
	if err := r.simulation.stop(); !r.faulted {
		r.fault(ctx, err)
	}
	r.recordFindings()
	complete := !r.faulted && r.finished()
	for _, id := range r.config.Known.Outdated(r.Report()) {
		r.note(id + report.ListedButPassed)
	}
	r.journal.Add(journal.Entry{Closed: &journal.Closed{
		Seconds: time.Since(r.opened).Seconds(), Complete: complete, Interrupted: !complete && ctx.Err() != nil, GaveUp: r.gaveUp,
	}})
	err := r.fileUnderBuild(r.Report())
	result := r.finalReport()
	err = errors.Join(err, WriteOutputs(r.dir, result))
	if r.config.Outputs != nil {
		err = errors.Join(err, r.config.Outputs(r.dir, result))
	}

	verdict := result.Verdict()
	r.Events.Publish(Event{Finished: result})
	r.hook(context.WithoutCancel(ctx), hooks.AfterRun, hooks.Facts{Status: string(verdict.Outcome), Reason: cmp.Or(verdict.Reasons...)})
	err = errors.Join(err, r.services.Stop())
	if final := r.finalReport(); len(final.Degraded) > len(result.Degraded) {
		result, err = final, errors.Join(err, WriteOutputs(r.dir, final))
	}
	return result, errors.Join(err, r.releaseFolder(), r.checkBudgetNames(result))
}

func (r *Run) finished() bool {
	return r.gaveUp != "" || r.journal.RoundsEnded() >= r.config.Plan.Selection.Rounds
}

// planned is the report before any result.
func (r *Run) planned() report.Report {
	described, p := r.config.Lab.Describe(), r.config.Plan
	return report.Report{
		Format: report.Format, Seed: p.Seed, RunID: rand.Text()[:12], Started: r.opened.UTC(), Harness: r.config.Harness,
		Build: described.Build, Rig: described.Rig, Selection: p.Selection, Scenarios: p.Outline(), Budgets: p.Budgets,
	}
}

// fault ends the run for a failure of the rig, unless it only follows from an interruption.
func (r *Run) fault(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	r.faulted = true
	r.journal.Add(journal.Entry{Fault: r.mask(err.Error())})
}

func (r *Run) degrade(service string, cause error) {
	degraded := &report.Degraded{Service: service, Cause: r.secrets.Mask(cause.Error())}
	r.journal.Add(journal.Entry{Degraded: degraded})
	r.Events.Publish(Event{Degraded: degraded})
}

func (r *Run) mask(text string) string {
	text = r.secrets.Mask(text)
	if r.site == nil || r.site.Setup.Recorder == nil {
		return text
	}
	return r.site.Setup.Recorder.Mask(text)
}
