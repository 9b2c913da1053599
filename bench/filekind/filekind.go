// Package filekind knows each kind of file that users write: how to tell it, how
// to check it, and its JSON Schema.
package filekind

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"meshbench/bench/devicefile"
	"meshbench/bench/known"
	"meshbench/bench/rigfile"
	"meshbench/fixtures/userfile"
	"meshbench/suites/cases"
	"meshbench/suites/scenariofile"
)

// Kind is a kind of file.
type Kind struct {
	Name string
	// check is the reader that a run uses.
	check func(path string) error
	shape reflect.Type
	// tag names the struct tag that holds the shape's keys.
	tag string
}

func reading[T any](read func(string) (T, error)) func(string) error {
	return func(path string) error {
		_, err := read(path)
		return err
	}
}

func readCases(path string) ([]*cases.Case, error) {
	return cases.Selection{Files: []string{path}}.Read()
}

var (
	scenarioKind = Kind{"scenario", reading(scenariofile.Read), reflect.TypeFor[scenariofile.File](), "yaml"}
	caseKind     = Kind{"case", reading(readCases), reflect.TypeFor[cases.Line](), "json"}
	manifestKind = Kind{"manifest", devicefile.Check, reflect.TypeFor[devicefile.Manifest](), "json"}
)

// All lists the kinds.
func All() []Kind {
	return []Kind{
		{"rig", reading(rigfile.Read), reflect.TypeFor[rigfile.File](), "yaml"},
		scenarioKind,
		caseKind,
		{"known", reading(known.Read), reflect.TypeFor[known.List](), "yaml"},
		manifestKind,
	}
}

// Names lists the kinds' names.
func Names() (names []string) {
	for _, kind := range All() {
		names = append(names, kind.Name)
	}
	return names
}

// Named finds a kind by its name.
func Named(name string) (Kind, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return All()[i], nil
	}
	return Kind{}, fmt.Errorf("there is no kind of file %q: %s", name, userfile.Suggest(name, Names()))
}

// Finding is what came of checking one file.
type Finding struct {
	Path, Kind string
	// Err has each mistake on a line of its own.
	Err error
}

// Validate checks files, and those in folders, as the named kind. With no name,
// each is checked as the kind that it looks like.
func Validate(name string, paths ...string) ([]Finding, error) {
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
		if err == nil && len(files) == 0 {
			err = fmt.Errorf("%s holds no YAML, JSON or JSONL file", path)
		}
		if err != nil {
			return nil, err
		}
		var scenarios []scenariofile.Scenario
		for _, file := range files {
			kind, err := identify(file)
			if err == nil {
				err = kind.check(file)
			}
			if err == nil && kind.Name == scenarioKind.Name {
				scenarios, err = scenariofile.Add(scenarios, file)
			}
			findings = append(findings, Finding{file, kind.Name, err})
		}
	}
	return findings, nil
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
	for _, kind := range slices.DeleteFunc(All(), func(k Kind) bool { return k.Name == caseKind.Name }) {
		if score := kind.score(keys); score > most {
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
