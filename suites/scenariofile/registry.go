package scenariofile

import (
	"reflect"
	"slices"
	"strings"
)

// Step is the registry: each field is a kind of step, and exactly one is set.
// Decoding, the checks and the JSON Schema all follow from it.
type Step struct {
	Console         *Console         `yaml:"console" jsonschema_description:"Run a console command."`
	Tool            *Tool            `yaml:"tool" jsonschema_description:"Run a tool, with no LLM."`
	Mesh            *Mesh            `yaml:"mesh" jsonschema_description:"Send a mesh command, and wait for its result."`
	Chat            *Chat            `yaml:"chat" jsonschema_description:"Prompt the agent, with the model following a script."`
	Publish         *Publish         `yaml:"publish" jsonschema_description:"Publish an MQTT message."`
	SetSensor       *SetSensor       `yaml:"set_sensor" jsonschema_description:"Set what a board's sensors read, until the scenario ends."`
	Fault           *Fault           `yaml:"fault" jsonschema_description:"Tamper with the messages to a board, until heal."`
	Heal            *Heal            `yaml:"heal" jsonschema:"nullable" jsonschema_description:"End the faults, and wait for the mesh to be whole."`
	Reboot          *Reboot          `yaml:"reboot" jsonschema_description:"Restart one board."`
	ExpectLine      *ExpectLine      `yaml:"expect_line" jsonschema_description:"Wait for a log line, counting from the last action."`
	ExpectMessage   *ExpectMessage   `yaml:"expect_message" jsonschema_description:"Wait for a node's MQTT message, counting from the last action."`
	ExpectNoLine    *ExpectNoLine    `yaml:"expect_no_line" jsonschema_description:"Text that no console may have shown since the last action, once all that it set off is in."`
	ExpectNoMessage *ExpectNoMessage `yaml:"expect_no_message" jsonschema_description:"The same for a node's MQTT message."`
	ExpectPins      *ExpectPins      `yaml:"expect_pins" jsonschema_description:"All that pins have done since the last such step, in order. An empty list means that none moved."`
	Wait            *Wait            `yaml:"wait" jsonschema_description:"Let a time pass, such as 5s."`
	Hold            *Hold            `yaml:"hold" jsonschema_description:"Repeat checks for a time. Each must pass every time."`
	Capture         *Capture         `yaml:"capture" jsonschema_description:"Name parts of the last result, each by a pattern with one group, for later steps to use as $name."`
	Measure         *Measure         `yaml:"measure" jsonschema:"nullable" jsonschema_description:"Time the last action, up to the last signal expected of it."`
}

// kind is what every kind of step can do.
type kind interface {
	// declare checks the step, and adds to the draft what it needs and could drive.
	declare(*draft)
	play(*player)
}

// declareStep checks a step, and returns its one kind if it is sound.
func declareStep[S Step | Check](d *draft, s *S, path string) (steps []placed) {
	var keys, given []string
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		key := field.Tag.Get("yaml")
		keys, d.at = append(keys, key), path+"."+key
		blank := slices.Index(d.blanks, d.at)
		if blank >= 0 && field.Tag.Get("jsonschema") == "nullable" {
			d.blanks = slices.Delete(d.blanks, blank, blank+1)
			value.Set(reflect.New(field.Type.Elem()))
		}
		if blank >= 0 || !value.IsNil() {
			given = append(given, key)
		}
		if step, _ := reflect.TypeAssert[kind](value); !value.IsNil() {
			step.declare(d)
			steps = append(steps, placed{kind: step, Position: d.doc.Position(d.at)})
		}
	}
	d.at = path
	d.expect(len(given) > 0, "", "is empty; a step is one of %s", strings.Join(keys, ", "))
	d.expect(len(given) < 2, "", "has both %s; begin each step with a dash", strings.Join(given, " and "))
	return steps
}
