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
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"meshbench/firmware/userfile"
	"meshbench/suites/budget"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// SuiteName is the suite of all scenario files.
const SuiteName = "scenarios"

// File is a scenario file.
type File struct {
	ID       string   `yaml:"id" jsonschema_description:"Follows scenarios/ in reports. The default is the file's name."`
	Title    string   `yaml:"title" jsonschema_description:"Completes the sentence: It ..."`
	Severity Severity `yaml:"severity" jsonschema_description:"How much a failure matters. The default is function."`
	Meaning  string   `yaml:"meaning" jsonschema_description:"What a failure means, in a sentence."`
	Labels   []string `yaml:"labels" jsonschema_description:"For --label."`
	Needs    []Need   `yaml:"needs" jsonschema_description:"What the rig must offer, besides what the steps show."`
	Pins     []int    `yaml:"pins" jsonschema_description:"All that a script, a device or an unfamiliar command could drive. An empty list vouches that they drive none."`

	Seed      uint64 `yaml:"seed" jsonschema_description:"Pins its simulated world, whatever the run's seed."`
	Lenient   bool   `yaml:"lenient" jsonschema_description:"A step with no expect may come to anything. The boards must still answer, and be at work in the end."`
	LeakCheck bool   `yaml:"leak_check" jsonschema_description:"Repeat the steps, and fail if a function keeps more heap each time. It needs a simulation."`

	Steps []Step `yaml:"steps" jsonschema:"required,minItems=1"`

	Budgets []budget.Budget `yaml:"budgets" jsonschema_description:"Limits on what the scenario measures."`
}

// Scenario is what a file declares.
type Scenario struct {
	engine.Scenario
	Path string
	play func(*step.Trial)
	// steps is their text, without comments or layout.
	steps string
	// metrics has the unit of each that its steps measure.
	metrics map[string]string
	budgets []budget.Budget
}

// Mentions reports whether a step has the name in it.
func (s Scenario) Mentions(name string) bool { return strings.Contains(s.steps, name) }

// Read loads one file. Its mistakes come back as userfile.Problems.
func Read(path string) (Scenario, error) {
	var file File
	doc, err := userfile.ReadYAML(path, &file)
	if err != nil {
		return Scenario{}, err
	}
	return file.scenario(path, doc)
}

// Decode is Read for a file's text.
func Decode(path string, text []byte) (Scenario, error) {
	var file File
	doc, err := userfile.DecodeYAML(path, text, &file)
	if err != nil {
		return Scenario{}, err
	}
	return file.scenario(path, doc)
}

func (f File) scenario(path string, doc *userfile.Document) (Scenario, error) {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	d := &draft{doc: doc, metrics: map[string]string{}, Scenario: engine.Scenario{ID: cmp.Or(f.ID, name), Title: strings.TrimSpace(f.Title)}}
	d.Severity, d.Meaning = cmp.Or(engine.Severity(f.Severity), engine.Function), strings.Join(strings.Fields(f.Meaning), " ")
	f.declare(d)
	if len(d.problems) > 0 {
		slices.SortStableFunc(d.problems, func(a, b userfile.Problem) int { return a.Position.Line - b.Position.Line })
		return Scenario{}, d.problems
	}
	steps, err := yaml.MarshalWithOptions(f.Steps, yaml.OmitZero())
	digest := sha256.Sum256(steps)
	d.Version = 1 + int(binary.BigEndian.Uint32(digest[:])>>2)
	return Scenario{Scenario: d.Scenario, play: d.play, Path: path, steps: string(steps), metrics: d.metrics, budgets: f.Budgets}, err
}
