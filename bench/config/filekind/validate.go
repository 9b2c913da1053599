package filekind

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"meshbench/bench/config/rigfile"
	"meshbench/bench/plan"
	"meshbench/firmware/userfile"
	"meshbench/reports/report"
	"meshbench/reports/store"
	"meshbench/suites/engine"
	"meshbench/suites/scenariofile"
)

// Finding is what came of checking one file.
type Finding struct {
	Path, Kind string
	// Err has each mistake on a line of its own.
	Err error
}

// Validate checks files, and those in folders, as the named kind. With no name,
// each is checked as the kind that it looks like. Budgets are checked against the catalogue's metrics.
func Validate(catalogue []engine.Suite, name string, paths ...string) ([]Finding, error) {
	identify := identify
	if name != "" {
		kind, err := Named(name)
		if err != nil {
			return nil, err
		}
		identify = func(string) (Kind, error) { return kind, nil }
	}
	var findings []Finding
	for _, path := range paths {
		files, err := userfile.Find(path, ".yaml", ".yml", ".json", ".jsonl")
		files = slices.DeleteFunc(files, func(file string) bool { return file != path && isOutput(file) })
		if err == nil && len(files) == 0 {
			err = fmt.Errorf("%s holds no YAML, JSON or JSONL file", path)
		}
		if err != nil {
			return nil, err
		}
		var scenarios scenariofile.Set
		for _, file := range files {
			kind, err := identify(file)
			switch {
			case err != nil:
			case kind.Name == scenarioKind.Name:
				err = checkScenario(&scenarios, file)
			case kind.Name == rigKind.Name:
				err = checkRig(catalogue, file)
			default:
				err = kind.check(file)
			}
			findings = append(findings, Finding{file, kind.Name, err})
		}
	}
	return findings, nil
}

// checkScenario also finds an id that another in the set has.
func checkScenario(set *scenariofile.Set, path string) error {
	scenario, err := set.Add(path)
	if err == nil {
		_, err = plan.Budgets([]engine.Suite{scenariofile.Suite([]scenariofile.Scenario{scenario})}, nil, true)
	}
	return err
}

func checkRig(catalogue []engine.Suite, path string) error {
	file, err := rigfile.Read(path)
	if err == nil {
		_, err = plan.Budgets(catalogue, file.Budgets, true)
	}
	return err
}

// isOutput reports whether a file is in the default store, or in a run's folder.
func isOutput(path string) bool {
	_, err := os.Stat(filepath.Join(filepath.Dir(path), report.FileName))
	return err == nil || strings.Contains("/"+path, "/"+store.DefaultRoot+"/")
}

var caseLine = regexp.MustCompile(`(?m)^\s*\{.*"expect_a(ll|ny)"`)

// identify picks the kind that has the most of a file's keys.
func identify(path string) (best Kind, err error) {
	text, err := userfile.ReadText(path)
	extension := strings.ToLower(filepath.Ext(path))
	if err != nil || extension == ".jsonl" || caseLine.MatchString(text) && !strings.Contains(text, "steps:") {
		return caseKind, err
	}
	var keys map[string]any
	if _, err := userfile.DecodeYAML(path, []byte(text), &keys); err != nil && extension == ".json" {
		return manifestKind, nil // which tells of it in JSON's terms
	} else if err != nil {
		return best, err
	}
	most := 0
	isYAML := slices.Contains(scenariofile.Extensions(), extension)
	for _, kind := range All() {
		ruledOut := kind.Name == caseKind.Name || kind.Name == manifestKind.Name && isYAML
		if score := kind.score(keys); score > most && !ruledOut {
			best, most = kind, score
		}
	}
	if most == 0 {
		err = userfile.Position{File: path, Line: 1, Column: 1}.Errorf(
			"has none of the keys of a rig, scenario, case, known-issues or manifest file; say which it is with --kind")
	}
	return best, err
}

// score counts a key of the kind twice, and a near miss once.
func (k Kind) score(keys map[string]any) (score int) {
	var own []string
	for field := range k.shape.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get(k.tag), ","); key != "" {
			own = append(own, key)
		}
	}
	for key := range keys {
		if slices.Contains(own, key) {
			score += 2
		} else if userfile.IsNear(key, own) {
			score++
		}
	}
	return score
}
