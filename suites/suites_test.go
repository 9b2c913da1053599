package suites_test

import (
	"regexp"
	"testing"

	"meshbench/suites"
	"meshbench/suites/engine"
)

func TestScenariosAreDistinctAndWellFormed(t *testing.T) {
	id := regexp.MustCompile(`^[a-z-]+/[a-z0-9-]+$`)
	seen := map[string]bool{}
	for _, suite := range suites.BuiltIn() {
		for _, s := range suite.Scenarios {
			if !id.MatchString(s.ID) || s.Title == "" {
				t.Errorf("%q needs an id like suite/some-name, and a title", s.ID)
			}
			if seen[s.ID] || seen[s.Title] {
				t.Errorf("%s repeats the id or the title of another scenario", s.ID)
			}
			if s.Is(engine.LabelMinor) && !s.Is(engine.LabelTimed) || s.Is(engine.LabelThorough) && s.Is(engine.LabelHardening) {
				t.Errorf("%s: only a timed scenario can be minor, and boards must run each that a release fails", s.ID)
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
