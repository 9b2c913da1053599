package closedloop

import (
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// turns go through the agent loop, so they need the scripted LLM.
func turns() []spec.Scenario {
	return []spec.Scenario{
		spec.It("reading-reaches-llm", "shows the model the value that the Sensor read").
			Via(wire.Sensor).Needing(rig.NeedLLM, rig.NeedToolRounds).Timed().
			Do(func(t *step.Trial) {
				reading := t.FreshClimate()
				turn := t.Ask("How warm is the lab?",
					llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Sync()),
					llm.Say("It is mild."))
				Expect(turn).To(step.Answer("It is mild."))
				Expect(turn.ToolResults()).To(HaveExactElements(MatchRegexp(reading)))
				t.Measure(turn)
			}),

		spec.It("async-result-reaches-llm", "feeds an async result back as a second turn").
			Via(wire.Sensor).Needing(rig.NeedLLM, rig.NeedToolRounds).
			Do(func(t *step.Trial) {
				reading := t.FreshClimate()
				first := t.Ask("How warm is the lab?",
					llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Async()),
					llm.Say("I am asking."),
					llm.Say("It is mild."))
				Expect(first).To(step.Answer("I am asking."))

				second := first.Chat.NextTurn()
				Expect(second).To(step.Answer("It is mild."))
				Expect(second.Requests).To(HaveExactElements(WithTransform(llm.Request.Prompt, MatchRegexp(reading))))
			}),
	}
}
