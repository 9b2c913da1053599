package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"meshbench/bench/plan"
	"meshbench/suites/engine"
	"meshbench/suites/scenariofile"
	"meshbench/suites/soak"
)

// Scope is the scenarios that a request asks for.
type Scope struct {
	Suite     []string
	Label     string
	Only      []string
	Shard     string
	Scenarios []string
}

// List returns the scenarios in scope. If it names no suite, all are.
func (s Scope) List(suites []engine.Suite) ([]engine.Scenario, error) {
	selection, err := s.selectFrom(suites)
	if err != nil {
		return nil, err
	}
	if len(selection.filter.Suites) == 0 {
		selection.filter.Suites = []string{plan.AllSuites}
	}
	planned, err := selection.plan(plan.Size{}, 0)
	return planned.Scenarios, err
}

// selection is the suites on offer, and what a request takes from them.
type selection struct {
	suites []engine.Suite
	filter plan.Filter
}

func (s Scope) selectFrom(suites []engine.Suite) (*selection, error) {
	selected := &selection{slices.Clone(suites), plan.Filter{Suites: slices.Clone(s.Suite), Label: s.Label, Only: s.Only, Shard: s.Shard}}
	if len(s.Scenarios) == 0 {
		return selected, nil
	}
	scenarios, err := scenariofile.Load(s.Scenarios...)
	selected.add(scenariofile.Suite(scenarios))
	return selected, err
}

// add offers a suite that a flag has brought. It is taken too, unless --only alone
// says what is.
func (s *selection) add(suite engine.Suite) {
	s.suites = append(s.suites, suite)
	byID := len(s.filter.Only) > 0 && len(s.filter.Suites) == 0
	if !byID && !slices.Contains(s.filter.Suites, suite.Name) {
		s.filter.Suites = append(s.filter.Suites, suite.Name)
	}
}

// named lists the suites that are asked for, by name or by a scenario's id.
func (s *selection) named() []string {
	names := slices.Clone(s.filter.Suites)
	for _, id := range s.filter.Only {
		suite, _, _ := strings.Cut(id, "/")
		names = append(names, suite)
	}
	return names
}

func (s *selection) isOnly(suite string) bool {
	return slices.Equal(slices.Compact(s.named()), []string{suite})
}

func (s *selection) plan(size plan.Size, seed int64) (plan.Plan, error) {
	for _, name := range s.named() {
		if flag := plan.MissingFlag(s.suites, name); flag != "" {
			return plan.Plan{}, fmt.Errorf("the suite %s needs `run %s`", name, flag)
		}
	}
	return plan.New(s.suites, s.filter, size, seed)
}

// soakInstead returns the soak in place of the suites, if the request is for one.
func (r *Request) soakInstead(suites []engine.Suite, progress io.Writer) ([]engine.Suite, error) {
	isOther := func(id string) bool { return !strings.HasPrefix(id, soak.Name+"/") }
	switch {
	case r.Length == soak.Length{}:
		return suites, nil
	case r.Duration < 0 || r.Commands < 0:
		return nil, errors.New("--duration and --commands must be positive")
	case len(r.Suite) > 0 || slices.ContainsFunc(r.Only, isOther) || len(r.Scenarios) > 0 || r.Rounds > 1 || r.asksForCases() || cmp.Or(r.LLM, scripted) != scripted:
		return nil, errors.New("a soak is one round of its own workload, so it takes neither --suite nor --only, --rounds, --scenarios, --cases or --llm")
	}
	r.Rounds = 1
	return []engine.Suite{soak.Suite(r.Length, progress)}, nil
}
