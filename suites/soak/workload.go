package soak

import (
	"time"

	. "github.com/onsi/gomega"

	"meshbench/rig"
	"meshbench/rig/llm"
	"meshbench/suites/step"
)

// turnEvery is the laps between two turns of the agent, each of which leaves a
// trace in the Coordinator's flash.
const turnEvery = 25

// workload is one lap. It returns how many mesh commands it sent, and how long
// its sensor read took.
func workload(t *step.Trial, lap int) (commands int, read time.Duration) {
	reading := t.FreshClimate()
	outcome := t.Send(step.ReadClimate())
	Expect(outcome).To(step.Complete(reading))

	color := []string{"red", "green", "blue"}[t.Rand.IntN(3)]
	Expect(t.Send(step.SetLight(color))).To(step.Complete("set to " + color))
	Expect(t.Effects()).To(HaveLen(1))

	Expect(t.Send(step.SetLight(color).Lasting(60000))).To(step.BeBlocked("duration_ms"))

	async := t.Named(step.ReadClimate())
	Expect(t.Dispatch(async)).To(step.BeQueued())
	Expect(t.Past().Executed(async.Target(), async.ID)).To(step.Complete(reading))
	commands = 4

	if lap%turnEvery == 0 && t.Rig.Lacks(rig.NeedLLM) == "" {
		turn := t.Ask("Take the next reading.", llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Sync()), llm.Say("Noted."))
		Expect(turn.Tools).To(HaveExactElements(HaveField("Text", WithTransform(step.OutcomeIn, step.Complete(reading)))))
		commands++
	}
	return commands, outcome.Took()
}
