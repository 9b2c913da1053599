package watch

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"meshbench/rig"
	"meshbench/suites/scenariofile"
)

// affectedBy tells which scenarios a change of the nodes' files concerns: those that
// name a changed file, or a file that names one. A skill is in every prompt.
func affectedBy(changed []string, all listing) func(scenariofile.Scenario) bool {
	others := map[string][]byte{}
	for path := range all {
		others[path], _ = os.ReadFile(path) // the reload has just read it
	}
	reached := slices.Clone(changed)
	for i := 0; i < len(reached); i++ {
		for path, content := range others {
			if bytes.Contains(content, []byte(stem(reached[i]))) {
				reached = append(reached, path)
				delete(others, path)
			}
		}
	}
	return func(s scenariofile.Scenario) bool {
		return slices.ContainsFunc(reached, func(path string) bool { return s.Mentions(stem(path)) }) ||
			slices.ContainsFunc(changed, isSkill) && slices.Contains(s.Needs, rig.NeedLLM)
	}
}

// stem is the name by which a device, a script or a skill is known.
func stem(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return name
}

func isSkill(path string) bool { return filepath.Base(filepath.Dir(path)) == "skills" }

func isManifest(path string) bool {
	return filepath.Base(filepath.Dir(path)) == "devices" && filepath.Ext(path) == ".json"
}
