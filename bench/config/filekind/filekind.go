// Package filekind knows each kind of file that users write: how to tell it, how
// to check it, and its JSON Schema.
package filekind

import (
	"fmt"
	"reflect"
	"slices"

	"meshbench/bench/config/devicefile"
	"meshbench/bench/config/known"
	"meshbench/bench/config/rigfile"
	"meshbench/firmware/userfile"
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
	rigKind      = Kind{"rig", reading(rigfile.Read), reflect.TypeFor[rigfile.File](), "yaml"}
	scenarioKind = Kind{"scenario", reading(scenariofile.Read), reflect.TypeFor[scenariofile.File](), "yaml"}
	caseKind     = Kind{"case", reading(readCases), reflect.TypeFor[cases.Line](), "json"}
	manifestKind = Kind{"manifest", devicefile.Check, reflect.TypeFor[devicefile.Manifest](), "json"}
)

// All lists the kinds.
func All() []Kind {
	return []Kind{
		rigKind,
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
