package suites_test

import (
	"regexp"
	"testing"

	"meshbench/bench/benchtest"
	"meshbench/suites"
)

func TestSuites(t *testing.T) {
	for _, suite := range suites.BuiltIn() {
		t.Run(suite.Name, func(t *testing.T) { benchtest.Suite(t, suite) })
	}
}

func TestScenariosAreDistinctAndWellFormed(t *testing.T) {
	id := regexp.MustCompile(`^[a-z-]+/[a-z0-9-]+$`)
	seen := map[string]bool{}
	for _, suite := range suites.BuiltIn() {
		for _, s := range suite.Scenarios {
			if !id.MatchString(s.ID) || s.Title == "" || s.Body == nil {
				t.Errorf("%q needs an id like suite/some-name, a title and a body", s.ID)
			}
			if seen[s.ID] || seen[s.Title] {
				t.Errorf("%s repeats the id or the title of another scenario", s.ID)
			}
			seen[s.ID], seen[s.Title] = true, true
			for _, need := range s.Needs {
				if !need.Known() {
					t.Errorf("%s needs %q, which no rig offers", s.ID, need)
				}
			}
		}
	}
}
