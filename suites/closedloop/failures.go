package closedloop

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// These go wrong far from the Coordinator, whose tool says "OK:" all the same.
var _ = Describe("A mesh command that goes wrong", FunctionFailure("The caller is not told truly why a command failed."), func() {
	Context("when its target answers with an error", func() {
		It("brings back Control's error, and the next command's success",
			ID("remote-error"), Via(wire.Control), Trials(func(t *step.Trial) {
				Expect(t.Send(unknownColor())).To(step.BeRefused(badColor))
				Expect(t.Effects()).To(BeEmpty())
				Expect(t.Send(step.SetLight("off"))).To(step.Complete(`set to off`))
			}))

		It("reports a sensor that is gone, rather than its last reading",
			ID("unplugged-sensor"), Via(wire.Sensor), Needs(rig.NeedProbe), Thorough,
			FunctionFailure("A sensor that is gone is not reported as gone."),
			Trials(func(t *step.Trial) {
				By("reading the sensor")
				before := t.FreshClimate()
				Expect(t.Send(step.ReadClimate())).To(step.Complete(before))

				By("reading it while it is unplugged")
				t.SetClimate(wire.Climate{Unplugged: true})
				Expect(t.Send(step.ReadClimate())).To(step.BeRefused("AHT20 not readable"))

				By("reading it once it is back")
				after := t.FreshClimate()
				Expect(t.Send(step.ReadClimate())).To(step.Complete(after))
			}))

		It("publishes a long error as a whole OutputMessage",
			ID("whole-error-result"), Via(wire.Control), Needs(rig.NeedBroker), Hardening,
			FunctionFailure("A long error is not published whole."),
			Trials(func(t *step.Trial) {
				c := t.Named(unknownColor())
				Expect(t.Send(c)).To(step.BeRefused(badColor))
				output := t.Past().Message(wire.Timeline, step.Fields{"type": "output", "command_id": c.ID})
				Expect(output).To(step.BeWholeJSON())
				Expect(output).To(step.Have(step.Fields{"error.code": "ESP_ERR_INVALID_ARG", "error.message": output.Text("summary")}))
			}))
	})

	Context("when no result of its own comes back", func() {
		It("tells the console, and the model if one can be scripted, that a command was never answered",
			ID("timeout"), Via(wire.Sensor), Slow, Trials(func(t *step.Trial) {
				By("getting a result, which must not be returned again")
				Expect(t.Send(step.ReadClimate())).To(step.Complete(`temperature=`))

				By("sending a read to an absent node, from the model and from the console")
				// The model's command waits in the background, so both run out in one lifetime.
				async := t.Named(unanswered(t))
				var chat *step.Chat
				if t.Rig.Lacks(rig.NeedLLM, rig.NeedToolRounds) == "" {
					chat = t.Ask("How warm is the attic?", llm.Use(step.MeshTool, async.Async()), llm.Say("I am asking."), llm.Say("Nobody is there.")).Chat
				}
				Expect(t.Send(unanswered(t))).To(step.TimeOut())
				if chat != nil {
					Expect(nextPrompt(chat)).To(MatchRegexp(`^Internal async Mesh timeout\..* command_id=` + async.ID))
				}
			}))

		It("does not answer a command with the result of an earlier one of its id",
			ID("reused-id"), Via(wire.Control), Hardening,
			FunctionFailure("A command can be answered with the result of an earlier one."),
			Trials(func(t *step.Trial) {
				c := t.Named(step.SetLight("blue"))
				Expect(t.Send(c)).To(step.Complete(`set to blue`))

				c.Args, c.TTLMS = step.SetLight("red").Args, 3000
				Expect(t.Send(c)).NotTo(step.Complete(`set to blue`))
			}))
	})
})
