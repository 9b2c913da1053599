package resilience

import (
	"net/http"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// surroundings fail the model and the sensor.
func surroundings() []spec.Scenario {
	thinking := func(id, title string) spec.Scenario {
		return spec.It(id, title).Via(wire.Control).Needing(rig.NeedLLM)
	}
	setRed := func(t *step.Trial) llm.Response { return llm.Use(step.MeshTool, t.Named(step.SetLight("red")).Sync()) }

	return []spec.Scenario{
		thinking("llm-slow", "waits for a slow model, and acts once").Slow().
			Do(func(t *step.Trial) {
				slow := setRed(t)
				slow.Delay = time.Second
				turn := t.Ask("Do the first job.", slow, llm.Say("Done."))
				Expect(turn.Tools).To(HaveLen(1))
				Expect(turn.Took()).To(BeNumerically(">=", slow.Delay))
				Expect(t.Effects()).To(HaveExactElements(red))
			}),

		thinking("llm-rate-limited", "gives no answer and does nothing while the model returns 429").
			Do(func(t *step.Trial) {
				turn := t.Ask("Do the second job.", refusals(http.StatusTooManyRequests)...)
				Expect(turn).To(step.EndUnanswered())
				answersAgain(t, turn)
				Expect(t.Effects()).To(BeEmpty())
			}),

		thinking("llm-fails-after-acting", "does not act again when the model returns 500 after a tool call").Needing(rig.NeedToolRounds).
			Do(func(t *step.Trial) {
				turn := t.Ask("Do the third job.", append([]llm.Response{setRed(t)}, refusals(http.StatusInternalServerError)...)...)
				Expect(turn).To(step.EndUnanswered())
				answersAgain(t, turn)
				Expect(t.Effects()).To(HaveExactElements(red))
			}),

		thinking("llm-half-a-body", "runs no tool from a response that was cut short").
			Do(func(t *step.Trial) {
				half := setRed(t)
				half.Cut = true
				turn := t.Ask("Do the fourth job.", half, half, half, half)
				Expect(turn).To(step.EndUnanswered())
				answersAgain(t, turn)
				Expect(t.Effects()).To(BeEmpty())
			}),

		spec.It("sensor-unplugged", "reports an unplugged sensor as an error, and reads it once it is back").
			Via(wire.Sensor).Needing(rig.NeedProbe).
			Do(func(t *step.Trial) {
				Expect(t.Send(step.ReadClimate())).To(step.Complete("temperature="))
				t.SetClimate(wire.Climate{Unplugged: true})
				Expect(t.Send(step.ReadClimate())).To(step.BeRefused("not readable"))

				reading := t.FreshClimate()
				recovers(t, t.Heal(), step.ReadClimate())
				Expect(t.Send(step.ReadClimate())).To(step.Complete(reading))
			}),
	}
}

// refusals outlast a firmware that tries again.
func refusals(status int) []llm.Response {
	return []llm.Response{llm.Fail(status), llm.Fail(status), llm.Fail(status)}
}

func answersAgain(t *step.Trial, failed step.Turn) {
	turn := t.Ask("Are you there?", llm.Say("Yes."))
	Expect(turn).To(step.Answer("Yes."))
	t.Report(step.Value{Name: "recovery", Unit: "ms", Samples: []float64{step.Milliseconds(turn.To - failed.To)}})
}
