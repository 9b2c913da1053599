package cli

import (
	"fmt"
	"slices"
	"strings"

	"meshbench/bench/plan"
	"meshbench/suites/cases"
	"meshbench/suites/engine"
	"meshbench/suites/model"
	"meshbench/suites/scenariofile"
	"meshbench/suites/soak"
)

// Catalogue is the suites that the binary knows.
type Catalogue []engine.Suite

func (c Catalogue) has(name string) bool {
	return slices.ContainsFunc(c, func(suite engine.Suite) bool { return suite.Name == name })
}

// selectionFlags choose scenarios.
type selectionFlags struct {
	Suite []string `help:"Suite to take, or all; may be repeated (default: all, but a run leaves out resilience and load)." placeholder:"NAME" predictor:"suite"`
	Label string   `help:"Take the scenarios whose labels match, such as 'policy && !hardening'." placeholder:"EXPR"`
	Only  []string `help:"Id of a scenario to take, such as policy/missing-allow; may be repeated." placeholder:"ID" predictor:"scenario"`
	Shard string   `help:"Take the Ith of N equal shares." placeholder:"I/N"`
}

type scenariosFlag struct {
	Scenarios []string `sep:"none" placeholder:"DIR" help:"Folder of YAML scenarios, or one file; may be repeated. Without --suite, only these are taken."`
}

// broughtBy names the flag behind each suite that is not always there.
var broughtBy = map[string]string{
	scenariofile.SuiteName: "--scenarios DIR", cases.SuiteName: "--cases FILE", model.Name: "--llm MODE", soak.Name: "--duration TIME",
}

// choice is the suites on offer, and what the flags take from them.
type choice struct {
	catalogue Catalogue
	filter    plan.Filter
}

func (f selectionFlags) choose(catalogue Catalogue) choice {
	return choice{slices.Clone(catalogue), plan.Filter{Suites: slices.Clone(f.Suite), Label: f.Label, Only: f.Only, Shard: f.Shard}}
}

// add offers a suite that a flag has brought. It is taken too, unless --only alone
// says what is.
func (c *choice) add(suite engine.Suite) {
	c.catalogue = append(c.catalogue, suite)
	byID := len(c.filter.Only) > 0 && len(c.filter.Suites) == 0
	if !byID && !slices.Contains(c.filter.Suites, suite.Name) {
		c.filter.Suites = append(c.filter.Suites, suite.Name)
	}
}

func (c *choice) addScenarios(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	scenarios, err := scenariofile.Load(paths...)
	c.add(scenariofile.Suite(scenarios))
	return err
}

// named lists the suites that are asked for, by name or by a scenario's id.
func (c *choice) named() []string {
	names := slices.Clone(c.filter.Suites)
	for _, id := range c.filter.Only {
		suite, _, _ := strings.Cut(id, "/")
		names = append(names, suite)
	}
	return names
}

func (c *choice) isOnly(suite string) bool {
	return slices.Equal(slices.Compact(c.named()), []string{suite})
}

func (c *choice) plan(size plan.Size, seed int64) (plan.Plan, error) {
	for _, name := range c.named() {
		if flag := broughtBy[name]; flag != "" && !c.catalogue.has(name) {
			return plan.Plan{}, fmt.Errorf("the suite %s needs `run %s`", name, flag)
		}
	}
	return plan.New(c.catalogue, c.filter, size, seed)
}
