package runner

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"time"

	"meshbench/bench/journal"
	"meshbench/bench/plan"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/rig/record"
	"meshbench/suites/engine"
)

// loggedEvents is how much of a simulated run goes into its readable logs, besides
// the tasks that did not pass. The recording has it all.
const loggedEvents = 20_000

// simulation is what a simulated run keeps from round to round.
type simulation struct {
	players   []player
	scenarios map[string]engine.Scenario
	// nextFile numbers the recordings in the plan's order, whoever finishes first.
	nextFile int
	logged   int
	defects  defectList
}

func (r *Run) startSimulation() (*simulation, error) {
	c, described := r.config, r.config.Lab.Describe()
	r.note(described.Notes...)
	s := &simulation{scenarios: map[string]engine.Scenario{}, nextFile: record.NextNumber(r.dir), defects: defectsIn(r.Report())}
	// Hooks expect one scenario at a time, and a sequence keeps its results in this process.
	alone := c.Request == nil || c.File.Hooks.PerScenario()
	for _, scenario := range c.Plan.Scenarios {
		s.scenarios[scenario.ID], alone = scenario, alone || scenario.Sequence != ""
	}
	if alone {
		s.players = []player{inProcess{c}}
		return s, nil
	}
	for range min(runtime.GOMAXPROCS(0), len(c.Plan.Scenarios)) {
		w, err := startWorker(c)
		if err != nil {
			s.stop()
			return nil, err
		}
		s.players = append(s.players, w)
	}
	return s, nil
}

func (s *simulation) stop() {
	if s != nil {
		for _, p := range s.players {
			p.stop()
		}
	}
}

// flight is a task that has been given to a player.
type flight struct {
	assignment
	played
	done chan struct{}
}

func (f *flight) isDone() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// simulatedRound is a round of tasks under way.
type simulatedRound struct {
	round
	// gauges are from the tasks of timed scenarios, and otherGauges from the rest.
	gauges, otherGauges seriesSet
	simulated           time.Duration
}

// simulateRound plays the tasks side by side, and takes their results in the plan's order.
func (r *Run) simulateRound(ctx context.Context, index int, pair string) (err error) {
	if r.simulation == nil {
		if r.simulation, err = r.startSimulation(); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began := time.Now()
	r.journal.Add(journal.Entry{Began: &journal.Began{Round: index, At: began.UTC(), Pair: pair}})
	rd := &simulatedRound{round: round{Run: r, ctx: ctx, stop: stop, index: index}}
	rd.playAll(r.config.Plan.Tasks(index))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Only the timed scenarios run in every round, so only they make rounds alike.
	gauges := rd.gauges.list
	if gauges == nil {
		gauges = rd.otherGauges.list
	}
	return r.endRound(index, journal.Ended{Seconds: time.Since(began).Seconds(), SimulatedSeconds: rd.simulated.Seconds(), Series: gauges})
}

func (rd *simulatedRound) playAll(tasks []plan.Task) {
	s := rd.simulation
	idle := make(chan player, len(s.players))
	for _, p := range s.players {
		idle <- p
	}
	var flights []*flight
	for _, task := range tasks {
		p := <-idle
		for ; len(flights) > 0 && flights[0].isDone(); flights = flights[1:] {
			rd.land(flights[0])
		}
		task.Scenarios = slices.DeleteFunc(task.Scenarios, func(id string) bool { return rd.ctx.Err() != nil || !rd.wants(s.scenarios[id]) })
		if len(task.Scenarios) == 0 {
			idle <- p
			continue
		}
		f := &flight{assignment: assignment{Task: task, Dir: rd.dir, File: s.nextFile}, done: make(chan struct{})}
		if s.nextFile++; task.Sanitize {
			s.nextFile++
		}
		flights = append(flights, f)
		go func() {
			f.played = p.play(rd.ctx, f.assignment)
			close(f.done)
			idle <- p
		}()
	}
	for _, f := range flights {
		<-f.done
		rd.land(f)
	}
}

// land takes in what came of a task.
func (rd *simulatedRound) land(f *flight) {
	rd.referee.Merge(f.Findings)
	rd.note(f.Notes...)
	rd.simulated += f.Simulated
	if first := rd.simulation.scenarios[f.Scenarios[0]]; first.Is(engine.LabelTimed) {
		rd.gauges.worst(f.Gauges)
	} else {
		rd.otherGauges.worst(f.Gauges)
	}
	met := rd.meet(f.Scenarios[0], f.Defects)
	troubled := f.NoBoot+f.Fault != ""
	for _, result := range f.Results {
		if rd.index > 0 {
			result.Profile = nil // rounds are too alike to be worth its size
		}
		rd.keepWith(met, result)
		troubled = troubled || result.Status == report.Failed || result.Status == report.Error
	}
	if troubled || rd.simulation.logged < loggedEvents {
		if err := rd.log(f); err != nil {
			rd.stop(cannotStore(err))
		}
	}
	switch {
	case f.Fault != "":
		rd.stop(errors.New(f.Fault))
	case f.NoBoot != "" && rd.gaveUp == "":
		rd.failBoot(f.NoBoot)
	}
}

// log copies a task's recording to the readable logs.
func (rd *simulatedRound) log(f *flight) error {
	logs, err := record.NewLogs(rd.dir, setup.InstantLogBytes)
	if err != nil {
		return err
	}
	files := []int{f.File}
	if f.Sanitize {
		files = append(files, f.File+1)
	}
	for _, file := range files {
		for e, unreadable := range record.Read(os.DirFS(rd.dir), record.Name(file)) {
			// A world may not have been played, or not to its end.
			if unreadable == nil && err == nil {
				err = logs.Write(e)
				rd.simulation.logged++
			}
		}
	}
	return errors.Join(err, logs.Close())
}

// worst keeps the worse of each gauge's readings, and every timing.
func (s *seriesSet) worst(readings []journal.Series) {
	for _, reading := range readings {
		kept := s.add(reading.Name, reading.Unit, reading.Kind, reading.Better, reading.Samples...)
		switch {
		case kept.Kind == report.Timing:
		case kept.Better == report.Higher:
			kept.Samples = []float64{slices.Min(kept.Samples)}
		default:
			kept.Samples = []float64{slices.Max(kept.Samples)}
		}
	}
}
