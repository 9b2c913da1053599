package scenariofile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"meshbench/rig"
	"meshbench/suites/budget"
	"meshbench/suites/engine"
)

var (
	// word fits in a metric's name, a label expression and a command line.
	word = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)
	// inJSON is a path at which null is a value.
	inJSON = regexp.MustCompile(`\.(args|payload)\.`)
)

const wordRule = "may hold only letters, digits, '.', '_' and '-'"

// declare checks the whole file, and completes the draft from its steps.
func (f File) declare(d *draft) {
	d.expect(word.MatchString(d.ID), "id", "%q %s; rename the file, or give an id", d.ID, wordRule)
	for i, label := range f.Labels {
		d.expect(word.MatchString(label), fmt.Sprintf("labels[%d]", i), wordRule)
	}
	d.choice("severity", Severity(d.Severity))
	for i, need := range f.Needs {
		d.choice(fmt.Sprintf("needs[%d]", i), need)
		d.need(rig.Need(need))
	}
	for i, pin := range f.Pins {
		d.pin(fmt.Sprintf("pins[%d]", i), pin)
	}
	d.Pins = slices.Clone(f.Pins)
	d.Seed, d.lenient, d.leakCheck = f.Seed, f.Lenient, f.LeakCheck
	d.asserts = f.Lenient || f.LeakCheck
	if d.slow = d.asserts; f.LeakCheck {
		d.need(rig.NeedSimulation)
	}

	for i, b := range f.Budgets {
		f.Budgets[i].Metric, d.asserts = cmp.Or(b.Metric, total), true
	}
	d.problems = append(d.problems, budget.Check(d.doc, f.Budgets)...)

	d.samples = variables{idVariable: sampleID, commandVariable: sampleID}
	for _, s := range f.Steps {
		if s.Capture != nil {
			d.captured = append(d.captured, sortedKeys(*s.Capture)...)
		}
	}
	d.blanks = slices.DeleteFunc(slices.Clone(d.doc.Blanks()), inJSON.MatchString)
	for i := range f.Steps {
		d.addStep(&f.Steps[i], fmt.Sprintf("steps[%d]", i))
	}
	d.at = ""
	for _, path := range d.blanks {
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
		d.Labels = append(d.Labels, engine.LabelTimed)
	case d.slow:
		d.Labels = append(d.Labels, engine.LabelSlow)
	}
	if d.Is(engine.LabelRisky) {
		d.need(rig.NeedHardReset)
	}
	d.Labels = slices.Compact(slices.Sorted(slices.Values(d.Labels)))
	d.Pins = slices.Compact(slices.Sorted(slices.Values(d.Pins)))
}

func (d *draft) addStep(s *Step, path string) {
	index, actions, armed, commanded := len(d.steps), d.actions, d.armed, d.commanded
	d.steps = append(d.steps, declareStep(d, s, path)...)
	switch {
	case d.actions == actions || s.Hold != nil:
	case !commanded || armed:
		d.mayBeBlamed = 0
	default:
		d.mayBeBlamed = index
	}
}
