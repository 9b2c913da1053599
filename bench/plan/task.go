package plan

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"meshbench/reports/report"
	"meshbench/suites/engine"
)

// sanitizedTrials of a timed scenario are enough to show a defect that needs a repeat, such as a use after free.
const sanitizedTrials = 2

// Task is what one simulated world is booted for: a scenario's job, or those of a
// sequence. What happens in it depends only on the seed, the round and those scenarios.
type Task struct {
	Round     int
	Scenarios []string
	// Sanitize is set if it is played a second time, under the sanitizers.
	Sanitize bool
}

// Equal reports whether two tasks play the same worlds.
func (t Task) Equal(other Task) bool {
	return t.Round == other.Round && t.Sanitize == other.Sanitize && slices.Equal(t.Scenarios, other.Scenarios)
}

// Tasks divides a round of a simulated plan, the longest tasks first.
func (p Plan) Tasks(round int) []Task {
	jobs := p.Jobs(round)
	slices.SortStableFunc(jobs, func(a, b engine.Job) int { return cmp.Compare(b.Trials, a.Trials) })
	var tasks []Task
	sequences := map[string]int{}
	for _, job := range jobs {
		s := job.Scenario
		if i, begun := sequences[s.Sequence]; begun {
			tasks[i].Scenarios = append(tasks[i].Scenarios, s.ID)
			continue
		}
		if s.Sequence != "" {
			sequences[s.Sequence] = len(tasks)
		}
		tasks = append(tasks, Task{Round: round, Scenarios: []string{s.ID}, Sanitize: round == 0 && sanitizable(s)})
	}
	return tasks
}

func sanitizable(s engine.Scenario) bool {
	return s.Sequence == "" && s.Lasts == 0 && !s.Is(engine.LabelSampled)
}

// Repeatable reports whether a scenario of the plan can be played by itself in a further round.
func (p Plan) Repeatable(id string) bool {
	return slices.ContainsFunc(p.Scenarios, func(s engine.Scenario) bool { return s.ID == id && s.Sequence == "" })
}

// TaskOf is the task of such a scenario in any round.
func (p Plan) TaskOf(id string, round int, sanitize bool) Task {
	sanitize = sanitize && slices.ContainsFunc(p.Scenarios, func(s engine.Scenario) bool { return s.ID == id && sanitizable(s) })
	return Task{Round: round, Scenarios: []string{id}, Sanitize: sanitize}
}

// PairName is shared by the simulated rounds of any two runs that give their scenarios the same worlds.
func (p Plan) PairName(round int) string {
	return fmt.Sprintf("%ssamples-%d/%d", seedName(p.Seed), p.Selection.Samples, round+1)
}

// OnOneSeed reports whether all of a report's rounds were simulated with its seed. Those of pooled runs need not be.
func OnOneSeed(r *report.Report) bool {
	return !slices.ContainsFunc(r.Rounds, func(round report.Round) bool { return !strings.HasPrefix(round.Pair, seedName(r.Seed)) })
}

func seedName(seed int64) string { return fmt.Sprintf("seed-%d/", seed) }

// World returns the seed and the jobs of a task's plain or sanitized world.
func (p Plan) World(task Task, sanitized bool) (seed uint64, jobs []engine.Job) {
	p.Scenarios = slices.DeleteFunc(slices.Clone(p.Scenarios), func(s engine.Scenario) bool { return !slices.Contains(task.Scenarios, s.ID) })
	jobs, name := p.Jobs(task.Round), "world of "+task.Scenarios[0]
	if sanitized {
		name = "sanitized " + name
		jobs[0].WarmUps, jobs[0].Trials = 0, min(jobs[0].Trials, sanitizedTrials)
	}
	if seed := jobs[0].Scenario.Seed; seed != 0 {
		jobs[0].Rand = rand.New(rand.NewPCG(seed, 0))
		return seed, jobs
	}
	return p.rand(task.Round, name).Uint64(), jobs
}
