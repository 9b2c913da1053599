// Package scenariofile reads scenarios that are written in YAML, one to a file.
//
//	title: turns the status light green
//	steps:
//	  - mesh: {action: set_status_light, args: {color: green}}
//	  - expect_pins: [{light: [0, 255, 0]}]
//
// Each step makes the same calls of package step as a scenario written in Go.
package scenariofile

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"meshbench/fixtures/userfile"
	"meshbench/rig"
	"meshbench/suites/spec"
)

// SuiteName is the suite of all scenario files.
const SuiteName = "scenarios"

// File is a scenario file.
type File struct {
	ID     string   `yaml:"id" jsonschema_description:"Follows scenarios/ in reports. The default is the file's name."`
	Title  string   `yaml:"title" jsonschema_description:"Completes the sentence: It ..."`
	Labels []string `yaml:"labels" jsonschema_description:"For --label."`
	Needs  []Need   `yaml:"needs" jsonschema_description:"What the rig must offer, besides what the steps show."`
	Pins   []int    `yaml:"pins" jsonschema_description:"All that a script, a device or an unfamiliar command could drive. An empty list vouches that they drive none."`
	Steps  []Step   `yaml:"steps" jsonschema:"required,minItems=1"`
}

// Scenario is what a file declares.
type Scenario struct {
	spec.Scenario
	Path string
	// steps is their text, without comments or layout.
	steps string
}

// Mentions reports whether a step has the name in it.
func (s Scenario) Mentions(name string) bool { return strings.Contains(s.steps, name) }

// Extensions are those of the scenario files in a folder.
func Extensions() []string { return []string{".yaml", ".yml"} }

// Load reads the scenarios in files and folders. The error tells of every file
// that is unsound, and the others are returned all the same.
func Load(paths ...string) ([]Scenario, error) {
	var scenarios []Scenario
	var errs []error
	for _, path := range paths {
		files, err := userfile.Find(path, Extensions()...)
		if err == nil && len(files) == 0 {
			err = fmt.Errorf("%s holds no .yaml or .yml file", path)
		}
		errs = append(errs, err)
		for _, file := range files {
			scenarios, err = Add(scenarios, file)
			errs = append(errs, err)
		}
	}
	return scenarios, errors.Join(errs...)
}

// Add reads a file into a list of scenarios, unless it is unsound or its id is taken.
func Add(scenarios []Scenario, path string) ([]Scenario, error) {
	scenario, err := Read(path)
	switch twin := slices.IndexFunc(scenarios, func(s Scenario) bool { return s.ID == scenario.ID }); {
	case err != nil:
	case twin < 0:
		scenarios = append(scenarios, scenario)
	case filepath.Clean(scenarios[twin].Path) != filepath.Clean(path):
		at := userfile.Position{File: path, Line: 1, Column: 1}
		err = at.Errorf("%s has the id %q too; give one of them an id of its own", scenarios[twin].Path, scenario.ID)
	}
	return scenarios, err
}

// Suite gathers scenarios that have been read.
func Suite(scenarios []Scenario) spec.Suite {
	declared := make([]spec.Scenario, len(scenarios))
	for i, s := range scenarios {
		declared[i] = s.Scenario
	}
	return spec.NewSuite(SuiteName, declared)
}

// Read loads one file. Its mistakes come back as userfile.Problems.
func Read(path string) (Scenario, error) {
	var file File
	doc, err := userfile.ReadYAML(path, &file)
	if err != nil {
		return Scenario{}, err
	}
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	d := &draft{doc: doc, Scenario: spec.It(cmp.Or(file.ID, name), file.Title)}
	file.declare(d)
	if len(d.problems) > 0 {
		slices.SortStableFunc(d.problems, func(a, b userfile.Problem) int { return a.Position.Line - b.Position.Line })
		return Scenario{}, d.problems
	}
	steps, err := yaml.MarshalWithOptions(file.Steps, yaml.OmitZero())
	digest := sha256.Sum256(steps)
	version := 1 + int(binary.BigEndian.Uint32(digest[:])>>2)
	return Scenario{Scenario: d.Revision(version).Do(d.play), Path: path, steps: string(steps)}, err
}

var (
	// word fits in a metric's name, a label expression and a command line.
	word = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)
	// inJSON is a path at which null is a value.
	inJSON = regexp.MustCompile(`\.(args|payload)\.`)
)

const wordRule = "may hold only letters, digits, '.', '_' and '-'"

func (f File) declare(d *draft) {
	d.expect(word.MatchString(d.ID), "id", "%q %s; rename the file, or give an id", d.ID, wordRule)
	for i, label := range f.Labels {
		d.expect(word.MatchString(label), fmt.Sprintf("labels[%d]", i), wordRule)
	}
	for i, need := range f.Needs {
		d.choice(fmt.Sprintf("needs[%d]", i), need)
		d.need(rig.Need(need))
	}
	for i, pin := range f.Pins {
		d.pin(fmt.Sprintf("pins[%d]", i), pin)
	}
	d.Pins = slices.Clone(f.Pins)

	blanks := slices.DeleteFunc(slices.Clone(d.doc.Blanks()), inJSON.MatchString)
	for i := range f.Steps {
		blanks = f.Steps[i].declare(d, fmt.Sprintf("steps[%d]", i), blanks)
	}
	d.at = ""
	for _, path := range blanks {
		d.expect(false, path, "has no value; text that starts with # needs quotes")
	}
	if d.expect(len(f.Steps) > 0, "steps", "list what the scenario does") && len(d.problems) == 0 {
		d.expect(d.asserts, "steps", "the scenario asserts nothing; give a step an expect, or add expect_line, expect_message or expect_pins")
	}

	if d.opaque && f.Pins == nil {
		d.need(rig.NeedAnyPin)
	}
	d.Labels = slices.Clone(f.Labels)
	switch {
	case len(d.metrics) > 0:
		d.Labels = append(d.Labels, spec.LabelTimed)
	case d.slow:
		d.Labels = append(d.Labels, spec.LabelSlow)
	}
	if d.Is(spec.LabelRisky) {
		d.need(rig.NeedHardReset)
	}
	d.Labels = slices.Compact(slices.Sorted(slices.Values(d.Labels)))
	d.Pins = slices.Compact(slices.Sorted(slices.Values(d.Pins)))
}
