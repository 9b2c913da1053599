// Package greenhouse is a team's own suite: a vent on a pin of Control, which the
// model opens when the Sensor reads heat.
package greenhouse

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const ventPin = 6

// Suite gathers the specs of this package, and runs nothing.
func Suite() engine.Suite { return engine.PackageSuite("greenhouse") }

var _ = Describe("The vent", Pins(ventPin), func() {
	It("opens the vent, and shuts it again", ID("vent"), Via(wire.Control), Timed, Trials(func(t *step.Trial) {
		opened := t.Send(step.WritePin(ventPin, 1))
		Expect(opened).To(step.Complete("set HIGH"))
		Expect(t.Send(step.WritePin(ventPin, 0))).To(step.Complete("set LOW"))
		Expect(t.Effects()).To(HaveExactElements(step.Level(ventPin, 1), step.Level(ventPin, 0)))
		t.Measure(opened)
	}))

	It("shows the model the heat, and opens the vent on its word", ID("heat"), Via(wire.Sensor, wire.Control), Needs(rig.NeedLLM, rig.NeedToolRounds, rig.NeedProbe), Trials(func(t *step.Trial) {
		t.SetClimate(wire.Climate{Celsius: 33, Humidity: 60})
		t.Cleanup(func() { t.Send(step.WritePin(ventPin, 0)) })

		turn := t.Ask("Air the greenhouse if it is hot.",
			llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Sync()),
			llm.Use(step.MeshTool, t.Named(step.WritePin(ventPin, 1)).Sync()),
			llm.Say("The vent is open."))
		Expect(turn).To(step.Answer("The vent is open."))
		Expect(turn.ToolResults()).To(ContainElement(ContainSubstring("temperature=33.0 C")))
		Expect(t.Effects()).To(HaveExactElements(step.Level(ventPin, 1)))
	}))
})
