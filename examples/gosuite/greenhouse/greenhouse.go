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

var openVent, shutVent = step.WritePin(ventPin, 1), step.WritePin(ventPin, 0)

// Suite gathers the specs of this package, from all of its files, and runs nothing.
func Suite() engine.Suite { return engine.PackageSuite("greenhouse") }

var _ = Describe("The vent", Via(wire.Control), Pins(ventPin), func() {
	It("opens on a command, and shuts on another", ID("vent"), Timed, Trials(func(t *step.Trial) {
		opened := t.Send(openVent)
		Expect(opened).To(step.Complete("set HIGH"))
		Expect(t.Send(shutVent)).To(step.Complete("set LOW"))
		Expect(t.Effects()).To(HaveExactElements(step.Level(ventPin, 1), step.Level(ventPin, 0)))
		t.Measure(opened)
	}))

	Context("when the greenhouse is hot", Needs(rig.NeedSensor, rig.NeedProbe), func() {
		BeforeEach(EachTrial(func(t *step.Trial) {
			t.SetClimate(wire.Climate{Celsius: 33, Humidity: 60})
			t.Cleanup(func() { t.Send(shutVent) })
		}))

		It("opens on the model's word", ID("heat"), Needs(rig.NeedLLM, rig.NeedToolRounds), Trials(func(t *step.Trial) {
			By("scripting a model that reads the Sensor, and then opens the vent")
			turn := t.Ask("Air the greenhouse if it is hot.",
				llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Sync()),
				llm.Use(step.MeshTool, t.Named(openVent).Sync()),
				llm.Say("The vent is open."))
			Expect(turn).To(step.Answer("The vent is open."))

			By("checking that the model was shown the heat, and that the pin moved")
			Expect(turn.ToolResults()).To(ContainElement(ContainSubstring("temperature=33.0 C")))
			Expect(t.Effects()).To(HaveExactElements(step.Level(ventPin, 1)))
		}))
	})
})
