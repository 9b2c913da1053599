package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"meshbench/bench/journal"
	"meshbench/bench/plan"
	"meshbench/bench/runner/behaviour"
	"meshbench/bench/setup"
	"meshbench/firmware/chip"
	"meshbench/firmware/coverage"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/record"
	"meshbench/rig/sim"
	"meshbench/suites/engine"
	"meshbench/suites/referee"
	"meshbench/suites/step"
)

// afterScenario is how long a sanitized world runs on, for a timer that its scenario has set.
const afterScenario = 5 * time.Second

// assignment is a task, and where to record it.
type assignment struct {
	plan.Task
	// Dir is empty for a task that is started ahead of its round.
	Dir string
	// File numbers the plain world's own file of the recording, should it need one. The sanitized world's is the next.
	File int
	// Draft, if set, is the text of a scenario file to play in the task's place. It is not recorded.
	Draft []byte
}

// filesOfTask is how many numbers an assignment takes.
const filesOfTask = 2

// taskResult is what a task found. A worker sends it to its run.
type taskResult struct {
	// Results has those of the scenarios that were reached, in order.
	Results  []*journal.Result
	Notes    []string
	Findings []referee.Finding
	Defects  []chip.Defect
	// Gauges are those of the plain world, which belong to no scenario.
	Gauges    []journal.Series
	Simulated time.Duration
	// Recordings has one for each world. It is empty if the world has a file of its own.
	Recordings [][]byte
	// Reached is what the plain world ran.
	Reached map[wire.Role][]coverage.Block
	// Kept is what each function held of the heap at the end of a draft.
	Kept map[Function]int64
	// BootFailure is why the firmware did not start, and Fault why the rig failed.
	BootFailure, Fault string
	// Reused is set if it came from the cache.
	Reused bool
}

func (t *taskResult) holdsRecordings() bool {
	return !slices.ContainsFunc(t.Recordings, func(recorded []byte) bool { return len(recorded) == 0 })
}

// execute carries out a task in this process.
func (c Config) execute(ctx context.Context, a assignment) taskResult {
	if a.Draft != nil {
		return c.playDraft(ctx, a)
	}
	began, judge := time.Now(), referee.New()
	t := c.runWorld(ctx, a, false, judge)
	if a.Sanitize && t.BootFailure == "" && t.Fault == "" && ctx.Err() == nil && t.Results[0].Status != report.Skipped {
		a.File++
		t.add(c.runWorld(ctx, a, true, judge))
	}
	if t.Fault == "" { // a stuck world may still be using the referee
		t.Findings = judge.Findings()
	}
	for _, result := range t.Results {
		result.Seconds = time.Since(began).Seconds() / float64(len(t.Results))
	}
	return t
}

// runWorld plays one of a task's worlds, and records it.
func (c Config) runWorld(ctx context.Context, a assignment, sanitized bool, judge *referee.Referee) taskResult {
	recording := &record.World{RunDir: a.Dir, Number: a.File}
	t := c.playWorld(ctx, a, sanitized, recording, judge.Sink())
	recorded, err := recording.Take()
	if t.Recordings = [][]byte{recorded}; err != nil && t.Fault == "" {
		t.Fault = cannotStore(err).Error()
	}
	return t
}

func (c Config) playWorld(ctx context.Context, a assignment, sanitized bool, sinks ...record.Sink) taskResult {
	var t taskResult
	seed, jobs := c.Plan.World(a.Task, sanitized)
	world := setup.World{Seed: seed, Sanitized: sanitized, Sinks: sinks}
	observer := behaviour.NewObserver(seed)
	if a.Round == 0 && !sanitized {
		world.Sinks = append(world.Sinks, observer)
	}
	observed, err := c.Lab.Simulator().Simulate(ctx, world, func(ctx context.Context, w *sim.World, on *rig.Rig) {
		boot := runJobs(ctx, c.Lab, a.Round, engine.Round{
			Rig: on, IDs: step.IDsFrom(seed), Jobs: jobs, Outside: w.Outside,
			Before: func(engine.Job) bool { return t.ready(ctx, on, len(jobs) > 1) },
			After: func(job engine.Job, trials []*step.Record) {
				result, notes := resultOf(ctx, on, job.Scenario, trials)
				if t.Notes = append(t.Notes, notes...); result != nil {
					t.Results = append(t.Results, result)
				}
			},
		})
		// Work that the scenario started may still meet a defect.
		if on.AwaitIdle(ctx) == nil {
			t.Gauges = slices.Concat(boot, heapGauges(ctx, on), peakGauges(on))
		}
		if sanitized {
			_ = rig.Sleep(ctx, afterScenario) // an interruption is dealt with below
		}
		if a.Draft != nil {
			t.Kept = heapKept(on)
		}
	})
	switch {
	case errors.Is(err, sim.ErrStuck):
		return taskResult{Fault: a.Scenarios[0] + ": " + err.Error()}
	case err == nil, ctx.Err() != nil:
	case errors.Is(err, setup.ErrFirmware):
		t.BootFailure = err.Error()
	default:
		t.Fault = a.Scenarios[0] + ": " + err.Error()
	}
	for _, result := range t.Results {
		if result.Status == report.Passed || result.Status == report.Failed {
			result.Behaviour, result.Observations = observer.Of(result.Scenario)
		}
	}
	t.Defects, t.Simulated, t.Reached = observed.Defects, observed.Elapsed, observed.Reached
	return t
}

// ready restarts the boards between the scenarios of a sequence, if one has left them in need of it.
func (t *taskResult) ready(ctx context.Context, on *rig.Rig, sequence bool) bool {
	if sequence && on.RestartReason() != "" && t.BootFailure == "" {
		if err := on.Restart(ctx); err != nil && ctx.Err() == nil {
			t.BootFailure = "the boards could not be restarted: " + err.Error()
		}
	}
	return t.BootFailure == ""
}

// add joins a scenario's sanitized world to its plain one. The sanitizers change
// what code costs, so only its outcome counts, and none of its measurements.
func (t *taskResult) add(sanitized taskResult) {
	t.Defects, t.Simulated = append(t.Defects, sanitized.Defects...), t.Simulated+sanitized.Simulated
	t.Recordings = append(t.Recordings, sanitized.Recordings...)
	t.BootFailure, t.Fault = sanitized.BootFailure, sanitized.Fault
	if len(sanitized.Results) == 0 || sanitized.Results[0].Status == "" {
		return
	}
	first, second := t.Results[0], sanitized.Results[0]
	if first.Status == report.Passed && (second.Status == report.Failed || second.Status == report.Error) {
		first.Status, first.Reason, first.TimedOut, first.Failure = second.Status, second.Reason, second.TimedOut, second.Failure
		first.Crash = second.Crash
	}
}
