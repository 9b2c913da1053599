package plan

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"meshbench/firmware/userfile"
	"meshbench/reports/report"
	"meshbench/suites/cases"
	"meshbench/suites/engine"
	"meshbench/suites/model"
	"meshbench/suites/scenariofile"
	"meshbench/suites/soak"
)

// AllSuites names every suite, also those that run only on request.
const AllSuites = "all"

// ErrNothingSelected means that a sound filter let no scenario through.
var ErrNothingSelected = errors.New("no scenario is selected")

// broughtBy names the flag behind each suite that is not always there.
var broughtBy = map[string]string{
	scenariofile.SuiteName: "--scenarios DIR", cases.SuiteName: "--cases FILE", model.Name: "--llm MODE", soak.Name: "--duration TIME",
}

// MissingFlag names the flag that would bring a suite which the catalogue lacks, or returns "".
func MissingFlag(catalogue []engine.Suite, name string) string {
	if slices.ContainsFunc(catalogue, func(suite engine.Suite) bool { return suite.Name == name }) {
		return ""
	}
	return broughtBy[name]
}

// Filter narrows the catalogue. The zero value selects the default suites.
type Filter struct {
	Suites []string
	// Label is a Ginkgo label expression.
	Label string
	// Only lists scenario ids, or globs of them.
	Only []string
	// Shard is "I/N", counted from 1.
	Shard string

	simulated bool
}

// Select returns the scenarios that the filter lets through, in the catalogue's order.
func (f Filter) Select(catalogue []engine.Suite) ([]engine.Scenario, report.Selection, error) {
	selection := report.Selection{Named: len(f.Suites) > 0 && !slices.Contains(f.Suites, AllSuites), Label: f.Label, Only: f.Only, Shard: f.Shard}
	suites, err := f.suites(catalogue)
	if err != nil {
		return nil, selection, err
	}
	labelled, err := types.ParseLabelFilter(f.Label)
	if err != nil {
		return nil, selection, fmt.Errorf("--label %q is not a label expression, such as 'policy && !hardening'", f.Label)
	}
	shard, shards, ok := selection.Share()
	if !ok {
		return nil, selection, fmt.Errorf("--shard %q is not I/N with I from 1 to N, such as 2/4", f.Shard)
	}

	var selected []engine.Scenario
	var ids []string
	wanted := 0
	for _, suite := range suites {
		selection.Suites = append(selection.Suites, suite.Name)
		for _, s := range suite.Scenarios {
			ids = append(ids, s.ID)
			keep := labelled(append([]string{s.Suite}, s.Labels...)) && (len(f.Only) == 0 || f.names(s))
			if keep {
				keep = wanted%shards == shard-1
				wanted++
			}
			if keep {
				selected = append(selected, s)
			} else {
				selection.Excluded = append(selection.Excluded, s.ID)
			}
		}
	}
	for _, glob := range f.Only {
		if !slices.ContainsFunc(ids, func(id string) bool { return report.Matches(glob, id) }) {
			return nil, selection, noSuchScenario(glob, catalogue)
		}
	}
	if len(selected) == 0 {
		return nil, selection, fmt.Errorf("%w; `meshbench list` shows the scenarios and their labels", ErrNothingSelected)
	}
	return selected, selection, nil
}

// names reports whether Only has the scenario.
func (f Filter) names(s engine.Scenario) bool {
	return slices.ContainsFunc(f.Only, func(glob string) bool { return report.Matches(glob, s.ID) })
}

func noSuchScenario(glob string, catalogue []engine.Suite) error {
	none := fmt.Sprintf("there is no scenario %q", glob)
	if strings.ContainsAny(glob, "*?[") {
		none = fmt.Sprintf("no scenario matches %q", glob)
	}
	var ids []string
	for _, suite := range catalogue {
		for _, s := range suite.Scenarios {
			switch {
			case report.Matches(glob, s.ID):
				return fmt.Errorf("the scenario %q is not in the suites that --suite names", s.ID)
			case report.Matches(glob, path.Base(s.ID)):
				return fmt.Errorf("%s: did you mean %q?", none, path.Join(suite.Name, glob))
			case path.Clean(glob) == suite.Name:
				return fmt.Errorf("%s: did you mean %q?", none, suite.Name+"/*")
			}
			ids = append(ids, s.ID)
		}
	}
	if userfile.IsNear(glob, ids) {
		return fmt.Errorf("%s: %s", none, userfile.Suggest(glob, ids))
	}
	if _, err := path.Match(glob, ""); err != nil {
		return fmt.Errorf("%s: %w", none, err)
	}
	return fmt.Errorf("%s; `meshbench list` shows them", none)
}

func (f Filter) suites(catalogue []engine.Suite) ([]engine.Suite, error) {
	names := []string{AllSuites}
	for _, suite := range catalogue {
		if slices.Contains(names, suite.Name) {
			return nil, fmt.Errorf("two suites have the name %q", suite.Name)
		}
		if suite.Err != nil {
			return nil, suite.Err
		}
		names = append(names, suite.Name)
	}
	for _, name := range f.Suites {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no suite %q: %s", name, userfile.Suggest(name, names))
		}
	}
	return slices.DeleteFunc(slices.Clone(catalogue), func(suite engine.Suite) bool { return !f.wants(suite) }), nil
}

func (f Filter) wants(suite engine.Suite) bool {
	switch {
	case len(f.Suites) > 0:
		return slices.Contains(f.Suites, suite.Name) || slices.Contains(f.Suites, AllSuites)
	case len(f.Only) > 0:
		return slices.ContainsFunc(suite.Scenarios, f.names)
	}
	return !suite.OnRequest || f.simulated && suite.InSimulation
}
