package scenariofile

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"

	"meshbench/firmware/userfile"
	"meshbench/suites/engine"
	"meshbench/suites/spec"
)

// Extensions are those of the scenario files in a folder.
func Extensions() []string { return []string{".yaml", ".yml"} }

// Load reads the scenarios in files and folders. The error tells of every file
// that is unsound, and the others are returned all the same.
func Load(paths ...string) ([]Scenario, error) {
	var set Set
	var errs []error
	for _, path := range paths {
		files, err := userfile.Find(path, Extensions()...)
		if err == nil && len(files) == 0 {
			err = fmt.Errorf("%s holds no .yaml or .yml file", path)
		}
		errs = append(errs, err)
		for _, file := range files {
			_, err := set.Add(file)
			errs = append(errs, err)
		}
	}
	return set.scenarios, errors.Join(errs...)
}

// Set is scenarios with ids of their own. The zero value is empty.
type Set struct {
	scenarios []Scenario
	pathOf    map[string]string
}

// Add reads a file into the set, unless it is unsound or another has its id.
func (s *Set) Add(path string) (Scenario, error) {
	scenario, err := Read(path)
	switch twin, taken := s.pathOf[scenario.ID]; {
	case err != nil:
		return scenario, err
	case taken && filepath.Clean(twin) == filepath.Clean(path):
		return scenario, nil
	case taken:
		at := userfile.Position{File: path, Line: 1, Column: 1}
		return scenario, at.Errorf("%s has the id %q too; give one of them an id of its own", twin, scenario.ID)
	case s.pathOf == nil:
		s.pathOf = map[string]string{}
	}
	s.scenarios, s.pathOf[scenario.ID] = append(s.scenarios, scenario), path
	return scenario, nil
}

// Declare declares the scenario as a Ginkgo spec.
func (s Scenario) Declare() { ginkgo.It(s.Title, s.Decorators(), spec.Trials(s.play)) }

// Suite gathers scenarios that have been read.
func Suite(scenarios []Scenario) engine.Suite {
	declare := make([]func(), len(scenarios))
	for i, s := range scenarios {
		declare[i] = s.Declare
	}
	suite := engine.NewSuite(SuiteName, declare...)
	suite.Reports = map[string]map[string]string{}
	for _, s := range scenarios {
		id := SuiteName + "/" + s.ID
		suite.Reports[id] = s.metrics
		for _, b := range s.budgets {
			b.Scenario = id
			suite.Budgets = append(suite.Budgets, b)
		}
	}
	return suite
}
