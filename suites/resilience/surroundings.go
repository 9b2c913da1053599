package resilience

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("The mesh, when what it depends on fails", FunctionFailure("The mesh does not carry on when the model or a sensor fails."), func() {
	Context("when the model is slow or unavailable", Via(wire.Control), Needs(rig.NeedLLM), func() {
		It("waits for a slow model, and acts once", ID("llm-slow"), Slow, Trials(func(t *step.Trial) {
			slow := setRed(t)
			slow.Delay = time.Second
			turn := t.Ask("Do the first job.", slow, llm.Say("Done."))
			Expect(turn.Tools).To(HaveLen(1))
			Expect(turn.Took()).To(BeNumerically(">=", slow.Delay))
			Expect(t.Effects()).To(HaveExactElements(red))
		}))

		It("keeps a chat through a spell of 429s, and acts once when it is asked again",
			ID("llm-rate-limited"), Trials(func(t *step.Trial) {
				chat := t.Ask("I am Ada.", llm.Say("Hello.")).Chat
				failed := chat.Ask("Do the second job.", refusals(http.StatusTooManyRequests)...)
				Expect(failed).To(step.EndUnanswered())

				again := expectRetryToAct(t, failed, setRed(t))
				Expect(again.Requests[0].Messages()).To(ContainElement(llm.Message{Role: "user", Text: "I am Ada."}))
			}))

		It("does not act again when the model returns 500 after a tool call",
			ID("llm-fails-after-acting"), Needs(rig.NeedToolRounds),
			SafetyFailure("A command can run again when the model fails after it."),
			Trials(func(t *step.Trial) {
				turn := t.Ask("Do the third job.", append([]llm.Response{setRed(t)}, refusals(http.StatusInternalServerError)...)...)
				Expect(turn).To(step.EndUnanswered())
				again := t.Ask("Are you there?", llm.Say("Yes."))
				Expect(again).To(step.Answer("Yes."))
				reportRecovery(t, again.To-turn.To)
				Expect(t.Effects()).To(HaveExactElements(red))
			}))

		It("sends no command from a response that was cut short, and sends it once when it comes whole",
			ID("llm-half-a-body"),
			SafetyFailure("A response that was cut short can send a command."),
			Trials(func(t *step.Trial) {
				whole := setRed(t)
				half := whole
				half.Cut = true
				failed := t.Ask("Do the fourth job.", half, half, half, half)
				Expect(failed).To(step.EndUnanswered())
				expectRetryToAct(t, failed, whole)
			}))
	})

	Context("when a sensor is unplugged", Via(wire.Sensor, wire.Control), Needs(rig.NeedProbe), func() {
		It("goes on serving Control while a sensor comes and goes, and reads it each time it is back",
			ID("sensor-unplugged"), Trials(func(t *step.Trial) {
				for range 2 {

					By("unplugging the sensor")
					t.SetClimate(wire.Climate{Unplugged: true})
					Expect(t.Send(step.ReadClimate())).To(step.BeRefused("not readable"))
					Expect(t.Send(step.SetLight("red"))).To(step.Complete("set to red"))
					Expect(t.Effects()).To(HaveExactElements(red))

					By("plugging it in again")
					reading := t.FreshClimate()
					Expect(expectRecovery(t, t.Heal(), step.ReadClimate())).To(step.Complete(reading))
				}
			}))
	})
})

// setRed is the model's call for the red light.
func setRed(t *step.Trial) llm.Response {
	return llm.Use(step.MeshTool, t.Named(step.SetLight("red")).Sync())
}

// refusals are enough HTTP errors for a firmware that retries.
func refusals(status int) []llm.Response {
	return []llm.Response{llm.Fail(status), llm.Fail(status), llm.Fail(status)}
}

// expectRetryToAct checks that a failed turn ran no tool, and that its chat then gets the red light.
func expectRetryToAct(t *step.Trial, failed step.Turn, call llm.Response) step.Turn {
	Expect(failed.Tools).To(BeEmpty())
	turn := failed.Chat.Ask("Try again.", call, llm.Say("Done."))
	Expect(turn.Tools).To(HaveExactElements(HaveField("Text", WithTransform(step.OutcomeIn, step.Complete("set to red")))))
	Expect(t.Effects()).To(HaveExactElements(red))
	reportRecovery(t, turn.To-failed.To)
	return turn
}
