package plan

import (
	"cmp"
	"slices"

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
		sanitize := round == 0 && s.Sequence == "" && s.Lasts == 0 && !s.Is(engine.LabelSampled)
		tasks = append(tasks, Task{Round: round, Scenarios: []string{s.ID}, Sanitize: sanitize})
	}
	return tasks
}

// World returns the seed and the jobs of a task's plain or sanitized world.
func (p Plan) World(task Task, sanitized bool) (seed uint64, jobs []engine.Job) {
	p.Scenarios = slices.DeleteFunc(slices.Clone(p.Scenarios), func(s engine.Scenario) bool { return !slices.Contains(task.Scenarios, s.ID) })
	jobs, name := p.Jobs(task.Round), "world of "+task.Scenarios[0]
	if sanitized {
		name = "sanitized " + name
		jobs[0].WarmUps, jobs[0].Trials = 0, min(jobs[0].Trials, sanitizedTrials)
	}
	return p.rand(task.Round, name).Uint64(), jobs
}
