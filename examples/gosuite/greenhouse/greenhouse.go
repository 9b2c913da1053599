// Package greenhouse is a team's own suite: a vent on a pin of Control, which the
// model opens when the Sensor reads heat.
package greenhouse

import (
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

const ventPin = 6

// Suite declares the scenarios, and runs nothing.
func Suite() spec.Suite {
	return spec.NewSuite("greenhouse", []spec.Scenario{
		spec.It("vent", "opens the vent, and shuts it again").Via(wire.Control).Driving(ventPin).Timed().
			Do(func(t *step.Trial) {
				opened := t.Send(step.WritePin(ventPin, 1))
				Expect(opened).To(step.Complete("set HIGH"))
				Expect(t.Send(step.WritePin(ventPin, 0))).To(step.Complete("set LOW"))
				Expect(t.Effects()).To(HaveExactElements(step.Level(ventPin, 1), step.Level(ventPin, 0)))
				t.Measure(opened)
			}),

		spec.It("heat", "shows the model the heat, and opens the vent on its word").
			Via(wire.Sensor, wire.Control).Needing(rig.NeedLLM, rig.NeedToolRounds, rig.NeedProbe).Driving(ventPin).
			Do(func(t *step.Trial) {
				t.SetClimate(wire.Climate{Celsius: 33, Humidity: 60})
				t.Cleanup(func() { t.Send(step.WritePin(ventPin, 0)) })

				turn := t.Ask("Air the greenhouse if it is hot.",
					llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Sync()),
					llm.Use(step.MeshTool, t.Named(step.WritePin(ventPin, 1)).Sync()),
					llm.Say("The vent is open."))
				Expect(turn).To(step.Answer("The vent is open."))
				Expect(turn.ToolResults()).To(ContainElement(ContainSubstring("temperature=33.0 C")))
				Expect(t.Effects()).To(HaveExactElements(step.Level(ventPin, 1)))
			}),
	})
}
