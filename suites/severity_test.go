package suites_test

import (
	"strings"
	"testing"

	"meshbench/suites"
	"meshbench/suites/engine"
)

// A sentence that specs share is too vague to say what is unsafe.
func TestEveryScenarioSaysWhatItsFailureMeans(t *testing.T) {
	unsafe := map[string]string{}
	for _, suite := range suites.BuiltIn() {
		for _, s := range suite.Scenarios {
			if !strings.HasSuffix(s.Meaning, ".") {
				t.Errorf("%s needs a decorator such as FunctionFailure, with a sentence", s.ID)
			}
			if twin, shared := unsafe[s.Meaning]; shared {
				t.Errorf("%s and %s need a sentence each", twin, s.ID)
			} else if s.Severity == engine.Safety {
				unsafe[s.Meaning] = s.ID
			}
		}
	}
}
