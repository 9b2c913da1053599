package report

import (
	"cmp"
	"maps"
	"slices"
)

// Pool joins one or more runs of one build, oldest first, by putting their rounds
// end to end. A scenario keeps only the results of its version in the last run
// that has it. The runs are not changed, but share their samples with the result.
func Pool(runs []*Report) *Report {
	last := runs[len(runs)-1]
	p := pool{
		Report: Report{
			Format: Format, Complete: true, Seed: last.Seed, Started: runs[0].Started,
			Harness: last.Harness, Build: last.Build, Rig: last.Rig,
		},
		versions: map[string]int{}, scenarios: map[string]int{}, metrics: map[string]int{},
	}
	for _, run := range runs {
		for _, s := range run.Scenarios {
			p.versions[s.ID] = s.Version
		}
	}
	for _, run := range runs {
		p.add(run)
	}
	p.Selection = p.joinSelections(runs)
	p.alignRounds()
	p.JudgeBudgets()
	return &p.Report
}

type pool struct {
	Report
	versions map[string]int
	// scenarios and metrics index the report's lists.
	scenarios, metrics map[string]int
}

func (p *pool) add(run *Report) {
	offset := len(p.Rounds)
	outdated := map[string]bool{}
	for _, s := range run.Scenarios {
		if outdated[s.ID] = s.Version != p.versions[s.ID]; !outdated[s.ID] {
			p.addScenario(s, offset)
		}
	}
	p.Observations = p.Observations.With(run.Observations)
	p.Rounds = append(p.Rounds, run.Rounds...)
	for _, m := range run.Metrics {
		if !outdated[m.Scenario] {
			p.addMetric(m, offset)
		}
	}
	p.alignRounds()
	if offset > 0 {
		// A part may be a pool itself, whose runs stay apart.
		first := p.Rounds[offset-1].Run + 1
		for i := range p.Rounds[offset:] {
			p.Rounds[offset+i].Run += first
		}
	}
	p.Complete = p.Complete && run.Complete
	p.Interrupted = p.Interrupted || run.WasInterrupted()
	p.Budgets = joinBudgets(p.Budgets, run.Budgets)
	p.Seconds += run.Seconds
	p.SimulatedSeconds += run.SimulatedSeconds
	p.Faults, p.Notes, p.Degraded = union(p.Faults, run.Faults), union(p.Notes, run.Notes), union(p.Degraded, run.Degraded)
}

func (p *pool) addMetric(m Metric, offset int) {
	i, ok := p.metrics[m.Name]
	if !ok {
		i, p.metrics[m.Name] = len(p.Metrics), len(p.Metrics)
		p.Metrics = append(p.Metrics, Metric{})
	}
	m.Rounds = append(padded(p.Metrics[i].Rounds, offset), m.Rounds...)
	p.Metrics[i] = m
}

func (p *pool) addScenario(s Scenario, offset int) {
	s.Failures = slices.Clone(s.Failures)
	for i := range s.Failures {
		s.Failures[i].Round += offset
	}
	s.Plays = slices.Clone(s.Plays)
	for i := range s.Plays {
		s.Plays[i].Round += offset
	}
	if s.Slowest != nil {
		s.Slowest = new(*s.Slowest)
		s.Slowest.Round += offset
	}
	i, ok := p.scenarios[s.ID]
	if !ok {
		p.scenarios[s.ID] = len(p.Scenarios)
		p.Scenarios = append(p.Scenarios, s)
		return
	}
	into := &p.Scenarios[i]
	if s.Status.Outranks(into.Status) {
		into.Status, into.Reason, into.Severity, into.Meaning = s.Status, s.Reason, s.Severity, s.Meaning
		into.Cause, into.KnownIn, into.Repeat = s.Cause, s.KnownIn, s.Repeat
		// The evidence for the outcome comes first.
		into.Failures, s.Failures = s.Failures, into.Failures
	}
	into.Behaviour = cmp.Or(s.Behaviour, into.Behaviour)
	into.Passes += s.Passes
	into.Trials += s.Trials
	into.Seconds += s.Seconds
	into.Plays = append(into.Plays, s.Plays...)
	into.Failures = append(into.Failures, s.Failures...)
	if s.Slowest != nil && (into.Slowest == nil || s.Slowest.Took() > into.Slowest.Took()) {
		into.Slowest = s.Slowest
	}
}

// joinSelections selects whatever any of the runs did.
func (p *pool) joinSelections(runs []*Report) Selection {
	joined := runs[0].Selection
	planned := map[string]int{}
	for _, run := range runs {
		s := run.Selection
		joined.Suites, joined.Only = widen(joined.Suites, s.Suites), widen(joined.Only, s.Only)
		joined.Excluded = union(joined.Excluded, s.Excluded)
		joined.Named = joined.Named && s.Named
		joined.Samples = max(joined.Samples, s.Samples)
		if s.Label != joined.Label {
			joined.Label = ""
		}
		for _, scenario := range run.Scenarios {
			if !IsFinding(scenario.ID) {
				planned[scenario.ID] += cmp.Or(s.Rounds, len(run.Rounds))
			}
		}
	}
	joined.Excluded = slices.DeleteFunc(joined.Excluded, func(id string) bool { _, ran := p.scenarios[id]; return ran })
	joined.Rounds = slices.Max(slices.AppendSeq([]int{0}, maps.Values(planned)))
	return joined
}

// widen joins two lists of which an empty one stands for everything.
func widen(a, b []string) []string {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	return union(a, b)
}

// union returns a new list of a, and then what b adds to it, with no repeats.
func union[T comparable](a, b []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(slices.Concat(a, b), func(v T) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}
