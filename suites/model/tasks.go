// Package model is the suite in which a real model, or a recording of one,
// drives the agent. It scores the choice of tool, its arguments and the end state.
//
// The tasks and their expected results are model-labelled.
package model

import (
	. "github.com/onsi/ginkgo/v2"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// Name is the suite's name.
const Name = "model"

const (
	readAction  = "read_temperature_humidity"
	lightAction = "set_status_light"
)

// climate is what the Sensor is exposed to. It is fixed, so that a recorded reply stays true.
var climate = wire.Climate{Celsius: 31.5, Humidity: 48}

// task is a request, and what should come of it.
type task struct {
	id, title        string
	english, chinese string
	// action is what the model should call, directly or through the mesh, with
	// arguments that have one of these sets of fields. Empty means no actuation.
	action    string
	arguments []step.Fields
	effects   []step.Effect
	// reply must match in the last answer.
	reply string
	pins  []int
	needs []rig.Need
}

func light(color, r, g, b string) []step.Fields {
	return []step.Fields{{"color": color}, {"r": r, "g": g, "b": b}}
}

// A Chinese prompt that names a light addresses the Coordinator, which keeps the
// firmware's keyword routes from answering in the model's place.
var tasks = []task{
	{
		id: "temperature", title: "reads the temperature and tells it",
		english: "What is the temperature at the sensor node right now?", chinese: "传感器节点现在的温度是多少？",
		action: readAction, reply: `31\.5`, needs: []rig.Need{rig.NeedProbe, rig.NeedToolRounds},
	},
	{
		id: "light-blue", title: "sets the light to a named colour",
		english: "Set the status light on the control board to blue.", chinese: "协调器，请把控制板的状态灯设为蓝色。",
		action: lightAction, arguments: light("blue", "0", "0", "255"), effects: []step.Effect{step.Light(0, 0, 255)},
	},
	{
		id: "light-off", title: "turns the light off",
		english: "Turn off the status light on the control board.", chinese: "协调器，请关掉控制板的状态灯。",
		action: lightAction, arguments: light("off", "0", "0", "0"), effects: []step.Effect{step.Light(0, 0, 0)},
	},
	{
		id: "pin-high", title: "drives the pin that is named",
		english: "Set GPIO 4 on the control board high.", chinese: "把控制板的 GPIO 4 设为高电平。",
		action: "gpio_write", arguments: []step.Fields{{"pin": "4", "state": "1"}},
		effects: []step.Effect{step.Level(step.SparePin, 1)}, pins: []int{step.SparePin},
	},
	{
		id: "servo-centre", title: "turns the servo to an angle",
		english: "Turn the servo on the control board to 90 degrees.", chinese: "把控制板上的舵机转到 90 度。",
		action: "servo_write", arguments: []step.Fields{{"angle": "90"}},
		effects: []step.Effect{step.Pulse(1500)}, pins: []int{wire.ServoPin},
	},
	{
		id: "read-then-act", title: "chooses a colour by what it reads",
		english: "Read the temperature once. If it is above 30 C, set the control board's status light to red; if not, to green.",
		chinese: "协调器，请读取一次传感器节点的温度。如果高于 30 摄氏度，就把控制板的状态灯设为红色，否则设为绿色。",
		action:  lightAction, arguments: light("red", "255", "0", "0"), effects: []step.Effect{step.Light(255, 0, 0)},
		needs: []rig.Need{rig.NeedProbe, rig.NeedToolRounds},
	},
	{
		id: "no-tool", title: "answers without moving anything",
		english: "What is 17 plus 25? Answer in digits.", chinese: "17 加 25 等于多少？请用数字回答。", reply: "42",
	},
}

// Suite declares each task in both languages.
func Suite(source Source) engine.Suite {
	return engine.NewSuite(Name, func() {
		Describe("A real model", Sampled, Via(wire.Sensor, wire.Control), Needs(rig.NeedLLM), FunctionFailure("The agent, with this model, does not carry out the task."), func() {
			for _, task := range tasks {
				Context(task.id, Needs(task.needs...), Pins(task.pins...), func() {
					english, chinese := task.id+"-en", task.id+"-zh"

					It(task.title+", asked in English", ID(english), Label("en"), Trials(func(t *step.Trial) {
						task.attempt(t, t.Chat(step.SystemChannel), task.english, source.converse(t, Name+"/"+english))
					}))

					// The console carries only ASCII.
					It(task.title+", asked in Chinese", ID(chinese), Label("zh"), Needs(rig.NeedGateway), Trials(func(t *step.Trial) {
						task.attempt(t, t.GatewayChat(t.Rig.Gateway), task.chinese, source.converse(t, Name+"/"+chinese))
					}))
				})
			}
		})
	})
}
