package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"meshbench/bench/journal"
	"meshbench/bench/plan"
	"meshbench/bench/setup"
	"meshbench/firmware/chip"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/record"
	"meshbench/rig/sim"
	"meshbench/suites/engine"
	"meshbench/suites/referee"
	"meshbench/suites/step"
)

// assignment is a task, and where to record it.
type assignment struct {
	plan.Task
	Dir string
	// File numbers the plain world's recording. The sanitized world's is the next.
	File int
}

// played is what came of a task.
type played struct {
	// Results has those of the scenarios that were reached, in order.
	Results  []*journal.Result
	Notes    []string
	Findings []referee.Finding
	Defects  []chip.Defect
	// Gauges are those of the plain world, which belong to no scenario.
	Gauges    []journal.Series
	Simulated time.Duration
	// NoBoot is why the firmware did not start, and Fault why the rig failed.
	NoBoot, Fault string
}

// play carries out a task in this process.
func (c Config) play(ctx context.Context, a assignment) played {
	began, judge := time.Now(), referee.New()
	p := c.playWorld(ctx, a, false, judge)
	if a.Sanitize && p.NoBoot == "" && p.Fault == "" && ctx.Err() == nil && p.Results[0].Status != report.Skipped {
		a.File++
		p.add(c.playWorld(ctx, a, true, judge))
	}
	if p.Fault == "" { // a world that is stuck still has the referee
		p.Findings = judge.Findings()
	}
	for _, result := range p.Results {
		result.Seconds = time.Since(began).Seconds() / float64(len(p.Results))
	}
	return p
}

func (c Config) playWorld(ctx context.Context, a assignment, sanitized bool, judge *referee.Referee) played {
	file, err := record.CreateNumbered(a.Dir, a.File)
	if err != nil {
		return played{Fault: cannotStore(err).Error()}
	}
	var p played
	described := c.Lab.Describe()
	seed, jobs := c.Plan.World(a.Task, sanitized)
	world := setup.World{Seed: seed, Sanitized: sanitized, Sinks: []record.Sink{unflushed{file}, judge.Sink()}}
	observed, err := c.Lab.Simulator().Simulate(ctx, world, func(ctx context.Context, w *sim.World, on *rig.Rig) {
		markRound(on, a.Round)
		boot := bootGauges(described, on)
		engine.Round{
			Rig: on, IDs: step.IDsFrom(seed), Jobs: jobs, Outside: w.Outside,
			Before: func(engine.Job) bool { return p.ready(ctx, on, len(jobs) > 1) },
			After:  func(job engine.Job, outcome engine.Result) { p.take(ctx, on, job, outcome) },
		}.Run(ctx)
		// What the scenario set off must have its chance to go wrong.
		if on.AwaitIdle(ctx) == nil {
			p.Gauges = slices.Concat(boot, heapGauges(ctx, on), peakGauges(on))
		}
	})
	switch {
	case errors.Is(err, sim.ErrStuck):
		return played{Fault: a.Scenarios[0] + ": " + err.Error()}
	case err == nil, ctx.Err() != nil:
	case errors.Is(err, setup.ErrFirmware):
		p.NoBoot = err.Error()
	default:
		p.Fault = a.Scenarios[0] + ": " + err.Error()
	}
	p.Defects, p.Simulated = observed.Defects, observed.Passed
	return p
}

// ready restarts the boards between the scenarios of a sequence, if one has left them in need of it.
func (p *played) ready(ctx context.Context, on *rig.Rig, sequence bool) bool {
	if sequence && on.RestartReason() != "" && p.NoBoot == "" {
		if err := on.Restart(ctx); err != nil && ctx.Err() == nil {
			p.NoBoot = "the boards could not be restarted: " + err.Error()
		}
	}
	return p.NoBoot == ""
}

func (p *played) take(ctx context.Context, on *rig.Rig, job engine.Job, outcome engine.Result) {
	take := resultOf
	if ctx.Err() != nil {
		take = salvage
	}
	result, notes := take(on, job, outcome)
	for _, note := range notes {
		p.Notes = append(p.Notes, on.Recorder.Mask(note))
	}
	if result != nil {
		p.Results = append(p.Results, result)
	}
}

// add joins a scenario's sanitized world to its plain one. The sanitizers change
// what code costs, so only its outcome counts, and none of its measurements.
func (p *played) add(sanitized played) {
	p.Defects, p.Simulated = append(p.Defects, sanitized.Defects...), p.Simulated+sanitized.Simulated
	p.NoBoot, p.Fault = sanitized.NoBoot, sanitized.Fault
	if len(sanitized.Results) == 0 || sanitized.Results[0].Status == "" {
		return
	}
	first, second := p.Results[0], sanitized.Results[0]
	if first.Status == report.Passed && (second.Status == report.Failed || second.Status == report.Error) {
		first.Status, first.Reason, first.TimedOut, first.Failure = second.Status, second.Reason, second.TimedOut, second.Failure
	}
}

// unflushed spares a recording the flush of every simulated second, which would bloat it.
type unflushed struct{ record.Sink }

func (unflushed) Flush() error { return nil }
