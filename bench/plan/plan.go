// Package plan decides what a run does: which scenarios, in which rounds, how
// often and in what order. All of it follows from the seed.
package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"

	"meshbench/reports/report"
	"meshbench/suites/engine"
)

// The limits of a plan, far beyond what statistics need.
const (
	MaxRounds  = 10_000
	MaxSamples = 100_000
)

const (
	defaultRounds  = 10
	defaultSamples = 20
	pacedSamples   = 3
)

// Plan is a run's work.
type Plan struct {
	Scenarios []engine.Scenario
	// Selection holds the rounds, and the samples a round of a timed scenario.
	Selection report.Selection
	Seed      int64
	Budgets   []report.Budget
	// Paced is set for boards, which take about one command a second. Their
	// untimed scenarios run in one round only.
	Paced bool
	// Shortened is set if the default selection was cut down for that pace.
	Shortened bool
	// Simulated is set if the jobs run as tasks, each in a world of its own.
	Simulated bool

	// byDefault is set if the user chose no scenarios.
	byDefault bool
}

// Size is how much evidence to gather. Zero takes the default.
type Size struct {
	Rounds, Samples  int
	Paced, Simulated bool
}

// New selects scenarios, and sizes the run.
func New(catalogue []engine.Suite, filter Filter, size Size, seed int64) (Plan, error) {
	if size.Rounds < 0 || size.Rounds > MaxRounds || size.Samples < 0 || size.Samples > MaxSamples {
		return Plan{}, fmt.Errorf("a run has 1 to %d rounds of 1 to %d samples", MaxRounds, MaxSamples)
	}
	filter.simulated = size.Simulated
	scenarios, selection, err := filter.Select(catalogue)
	byDefault := len(filter.Suites)+len(filter.Only) == 0 && filter.Label == ""
	shortened := size.Paced && byDefault
	if shortened {
		scenarios, selection.Excluded = shorten(scenarios, selection.Excluded)
	}
	selection.Rounds, selection.Samples = cmp.Or(size.Rounds, defaultRounds), cmp.Or(size.Samples, defaultSamples)
	if !slices.ContainsFunc(scenarios, gainsFromRounds) {
		selection.Rounds = cmp.Or(size.Rounds, 1)
	}
	if size.Paced {
		selection.Samples = cmp.Or(size.Samples, pacedSamples)
	}
	return Plan{
		Scenarios: scenarios, Selection: selection, Seed: seed,
		Paced: size.Paced, Shortened: shortened, Simulated: size.Simulated, byDefault: byDefault,
	}, err
}

func gainsFromRounds(s engine.Scenario) bool {
	return !s.Is(engine.LabelSlow) || s.Is(engine.LabelSampled) || s.Sequence != ""
}

// shorten leaves the thorough scenarios out, and the minor ones untimed.
func shorten(scenarios []engine.Scenario, excluded []string) ([]engine.Scenario, []string) {
	var kept []engine.Scenario
	for _, s := range scenarios {
		if s.Is(engine.LabelThorough) {
			excluded = append(excluded, s.ID)
			continue
		}
		if s.Is(engine.LabelMinor) {
			s.Labels = slices.DeleteFunc(slices.Clone(s.Labels), func(label string) bool { return label == engine.LabelTimed })
		}
		kept = append(kept, s)
	}
	return kept, excluded
}

// Jobs returns a round's jobs in random order, then those of a sequence in its
// own. Those that restart the boards come first, and those that may hang one last.
// A round beyond the plan's has every scenario.
func (p Plan) Jobs(round int) []engine.Job {
	var jobs, inSequence []engine.Job
	for _, s := range p.Scenarios {
		job := engine.Job{Scenario: s, Trials: 1, Rand: p.rand(round, s.ID)}
		switch {
		case s.Sequence != "":
			job.Trials = p.Selection.Samples
			inSequence = append(inSequence, job)
			continue
		case s.Is(engine.LabelSampled):
		case s.Is(engine.LabelSlow) || (p.Paced || p.Simulated && p.byDefault) && !s.Is(engine.LabelTimed):
			if round < p.Selection.Rounds && p.onlyRound(s) != round {
				continue
			}
		case s.Is(engine.LabelTimed):
			job.WarmUps, job.Trials = p.warmUps(), p.Selection.Samples
		}
		jobs = append(jobs, job)
	}
	p.rand(round, "").Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	jobs = append(jobs, inSequence...)
	slices.SortStableFunc(jobs, func(a, b engine.Job) int { return phase(a.Scenario) - phase(b.Scenario) })
	return jobs
}

// onlyRound is the round of a scenario that runs once. In a simulation that must
// not depend on the number of rounds, since the round decides what happens.
func (p Plan) onlyRound(s engine.Scenario) int {
	if p.Simulated {
		return 0
	}
	return p.rand(-1, s.ID).IntN(p.Selection.Rounds)
}

// phase orders a round: scenarios that restart the boards, then most, then those that may hang one.
func phase(s engine.Scenario) int {
	switch {
	case s.Is(engine.LabelRisky):
		return 1
	case s.Is(engine.LabelRestarts):
		return -1
	}
	return 0
}

// warmUps is how many uncounted trials fill caches and open connections first.
func (p Plan) warmUps() int {
	if p.Paced {
		return 1
	}
	return min(2, p.Selection.Samples)
}

// JobCount counts the jobs of the rounds from this one on.
func (p Plan) JobCount(from int) (count int) {
	for round := from; round < p.Selection.Rounds; round++ {
		count += len(p.Jobs(round))
	}
	return count
}

// Outline lists the planned scenarios as a report shows them.
func (p Plan) Outline() []report.Scenario {
	outline := make([]report.Scenario, len(p.Scenarios))
	for i, s := range p.Scenarios {
		outline[i] = report.Scenario{
			ID: s.ID, Suite: s.Suite, Title: s.Title, Labels: s.Labels, Version: s.Version,
			Severity: report.Severity(s.Severity), Meaning: s.Meaning,
		}
	}
	return outline
}

// rand does not depend on what else is selected, so a scenario run alone with
// the same seed draws what it drew in the full run.
func (p Plan) rand(round int, scenario string) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, p.Seed, round, scenario))))
}
