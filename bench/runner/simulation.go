package runner

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"meshbench/bench/journal"
	"meshbench/bench/plan"
	"meshbench/reports/report"
	"meshbench/rig/record"
	"meshbench/suites/engine"
)

// simulation is what a simulated run keeps from round to round.
type simulation struct {
	pool      *pool
	scenarios map[string]engine.Scenario
	// recording takes the worlds in the plan's order, whoever finishes first, and nextFile numbers them so.
	recording *record.File
	nextFile  int
	defects   defectList
	// lines is nil unless they are to be counted.
	lines *lineCounter
	// longWorlds is set once a world has needed a file of its own, which one that is started ahead lacks.
	longWorlds bool
	// collected counts the tasks, and reused those whose results came from the cache.
	collected, reused int
}

// startSimulation prepares the executors, unless it has.
func (r *Run) startSimulation(ctx context.Context) (err error) {
	if r.simulation != nil {
		return nil
	}
	c, described := r.config, r.config.Lab.Describe()
	r.note(described.Notes...)
	recording, err := record.Create(r.dir)
	if err != nil {
		return cannotStore(err)
	}
	s := &simulation{
		pool: newPool(ctx, c.executors()), scenarios: map[string]engine.Scenario{},
		recording: recording, nextFile: record.NextNumber(r.dir), defects: defectsIn(r.Report()),
	}
	r.simulation = s
	if c.countLines || c.reportsCoverage() {
		if s.lines, err = newLineCounter(c.Lab.Simulator().Compiled); err != nil {
			return err
		}
	}
	for _, scenario := range c.Plan.Scenarios {
		s.scenarios[scenario.ID] = scenario
	}
	return nil
}

func (c Config) executors() (executors []executor) {
	// Hooks expect one scenario at a time.
	if c.Request == nil || !c.Request.suitsWorkers() || c.File.Hooks.PerScenario() {
		return []executor{inProcess{c, openResultCache(c)}}
	}
	for _, core := range workerCores(len(c.Plan.Scenarios) * c.Plan.Selection.Rounds) {
		executors = append(executors, &worker{config: c, core: core})
	}
	return executors
}

func (s *simulation) stop() error {
	if s == nil {
		return nil
	}
	s.pool.stop()
	return cannotStore(s.recording.Close())
}

// simulatedRound is a round of tasks under way.
type simulatedRound struct {
	*round
	// gauges are from the tasks of timed scenarios, and otherGauges from the rest.
	gauges, otherGauges seriesSet
	simulated           time.Duration
}

// simulate runs the round's tasks side by side, and takes their results in the plan's order.
func (rd *round) simulate() (journal.Ended, error) {
	rd.pair = rd.config.Plan.PairName(rd.index)
	rd.begin(time.Now())
	sr := &simulatedRound{round: rd}
	sr.executeAll(rd.tasksOf(rd.index))
	// Only the timed scenarios run in every round, so only they make rounds alike.
	gauges := sr.gauges.list
	switch {
	case rd.isRerun():
		gauges = nil
	case gauges == nil:
		gauges = sr.otherGauges.list
	}
	ended := journal.Ended{SimulatedSeconds: sr.simulated.Seconds(), Series: gauges}
	if rd.config.reportsCoverage() {
		ended.Coverage = rd.simulation.lines.beyond(rd.journal.Coverage())
	}
	return ended, nil
}

// tasksOf takes the index of this round, or of a later one like it.
func (rd *round) tasksOf(index int) (tasks []plan.Task) {
	if !rd.isRerun() {
		return rd.config.Plan.Tasks(index)
	}
	for _, rerun := range rd.reruns {
		tasks = append(tasks, rd.config.Plan.TaskOf(rerun.Scenario, index, rerun.Sanitize))
	}
	return tasks
}

func (rd *simulatedRound) executeAll(tasks []plan.Task) {
	s := rd.simulation
	var started []*startedTask
	for _, task := range tasks {
		s.pool.awaitIdle()
		for ; len(started) > 0 && started[0].isDone(); started = started[1:] {
			rd.collect(started[0])
		}
		task.Scenarios = slices.DeleteFunc(task.Scenarios, func(id string) bool { return rd.ctx.Err() != nil || !rd.wants(s.scenarios[id]) })
		if len(task.Scenarios) > 0 {
			started = append(started, s.pool.start(rd.ctx, assignment{Task: task, Dir: rd.dir, File: s.nextFile}))
			s.nextFile += filesOfTask
		}
	}
	s.pool.forget(rd.index)
	for _, t := range started {
		s.pool.workAhead(rd.laterTasks(), t.done)
		rd.collect(t)
	}
}

// laterTasks are those of the next rounds that will be wanted, as far as is known now.
func (rd *simulatedRound) laterTasks() iter.Seq[plan.Task] {
	s, more := rd.simulation, max(rd.moreReruns, rd.config.Plan.Selection.Rounds-1-rd.index)
	return func(yield func(plan.Task) bool) {
		if rd.ctx.Err() != nil || s.longWorlds {
			return
		}
		for round := rd.index + 1; round <= rd.index+min(more, s.pool.mostAhead()); round++ {
			leftOut := func(id string) bool { return rd.leavesOut(s.scenarios[id], round) }
			for _, task := range rd.tasksOf(round) {
				if !slices.ContainsFunc(task.Scenarios, leftOut) && !yield(task) {
					return
				}
			}
		}
	}
}

// collect records a task's result.
func (rd *simulatedRound) collect(t *startedTask) {
	if err := rd.simulation.recording.Append(slices.Concat(t.Recordings...)); err != nil {
		rd.stop(cannotStore(err))
	}
	rd.simulation.longWorlds = rd.simulation.longWorlds || !t.holdsRecordings()
	rd.referee.Merge(t.Findings)
	rd.note(t.Notes...)
	rd.simulated += t.Simulated
	if lines := rd.simulation.lines; lines != nil {
		rd.Events.Publish(Event{Covered: &Covered{Scenarios: t.Scenarios, Lines: lines.add(t.Reached)}})
	}
	if rd.simulation.collected++; t.Reused {
		rd.simulation.reused++
	}
	// A scenario that fails is cut short, and is left out after a few rounds.
	passed := len(t.Results) > 0 && t.Results[0].Status == report.Passed
	if first := rd.simulation.scenarios[t.Scenarios[0]]; first.Is(engine.LabelTimed) && passed {
		rd.gauges.worst(t.Gauges)
	} else {
		rd.otherGauges.worst(t.Gauges)
	}
	during := t.Scenarios[0]
	if len(t.Results) == 0 {
		during = "" // the scenario never began, so it has no trial to trace
	}
	met := rd.recordDefects(during, t.Defects)
	for _, result := range t.Results {
		if rd.index > 0 {
			result.Profile = nil // rounds are too alike to be worth its size
		}
		result.Met = t.met()
		rd.recordWithDefects(met, result)
	}
	switch {
	case t.Fault != "":
		rd.stop(errors.New(t.Fault))
	case t.BootFailure != "" && rd.gaveUp == "":
		rd.failBoot(t.BootFailure)
	}
}

// worst keeps the worse of each gauge's readings, and every timing.
func (s *seriesSet) worst(readings []journal.Series) {
	for _, reading := range readings {
		kept := s.add(reading.Name, reading.Unit, reading.Kind, reading.Better, reading.Samples...)
		kept.Role = reading.Role
		switch {
		case kept.Kind == report.Timing:
		case kept.Better == report.Higher:
			kept.Samples = []float64{slices.Min(kept.Samples)}
		default:
			kept.Samples = []float64{slices.Max(kept.Samples)}
		}
	}
}
