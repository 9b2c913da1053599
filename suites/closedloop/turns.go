package closedloop

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("A mesh command from the model", FunctionFailure("A command of the model's, or its result, is lost on the way."), func() {
	Context("when it reads the Sensor", Via(wire.Sensor), Needs(rig.NeedLLM, rig.NeedToolRounds), func() {
		It("shows the model the value that the Sensor read", ID("reading-reaches-llm"), Timed, Minor, Trials(func(t *step.Trial) {
			reading := t.FreshClimate()
			turn := t.Ask("How warm is the lab?",
				llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Sync()),
				llm.Say("It is mild."))
			Expect(turn).To(step.Answer("It is mild."))
			Expect(turn.ToolResults()).To(HaveExactElements(MatchRegexp(reading)))
			t.Measure(turn)
		}))

		It("feeds an async result back as a second turn", ID("async-result-reaches-llm"), Trials(func(t *step.Trial) {
			By("having the model queue a read")
			reading := t.FreshClimate()
			first := t.Ask("How warm is the lab?",
				llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Async()),
				llm.Say("I am asking."),
				llm.Say("It is mild."))
			Expect(first).To(step.Answer("I am asking."))

			By("waiting for the turn that the result starts")
			second := first.Chat.NextTurn()
			Expect(second).To(step.Answer("It is mild."))
			Expect(second.Requests).To(HaveExactElements(WithTransform(llm.Request.Prompt, MatchRegexp(reading))))
		}))
	})

	Context("when it acts on Control", Thorough, func() {
		It("brings a result back to a chat with the longest id",
			ID("result-to-long-chat-id"), Via(wire.Control), Needs(rig.NeedLLM, rig.NeedSimulation), Trials(func(t *step.Trial) {
				const longestID = 95
				chat := t.Chat(step.SystemChannel)
				chat.ID += strings.Repeat("x", longestID-len(chat.ID))
				chat.Ask("Show that all is well.", llm.Use(step.MeshTool, t.Named(step.SetLight("green")).Async()), llm.Say("It is sent."), llm.Say("It is done."))
				Expect(chat.NextTurn()).To(step.Answer("It is done."))
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0)))
			}))

		It("neither waits nor reports back for a command that needs no acknowledgement",
			ID("unacknowledged"), Via(wire.Control), Needs(rig.NeedLLM, rig.NeedSimulation), Trials(func(t *step.Trial) {
				light := func(color string) step.Command { return t.Named(step.SetLight(color)) }
				for _, args := range []step.Args{light("green").Sync(), light("blue").Async()} {
					turn := t.Ask("Show how it goes.", llm.Use(step.MeshTool, args.WithJSON("require_ack", "false")), llm.Say("It is sent."))
					Expect(turn.Tools).To(HaveExactElements(HaveField("Text", And(HavePrefix("OK: queued"), Not(MatchRegexp("async|wait"))))))
				}
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0), step.Light(0, 0, 255)))
			}))

		It("carries the model's command to Control's pin",
			ID("model-sets-light"), Via(wire.Control), Needs(rig.NeedLLM), Trials(func(t *step.Trial) {
				turn := t.Ask("Show that all is well.",
					llm.Use(step.MeshTool, t.Named(step.SetLight("green")).Sync()),
					llm.Say("It is green."))
				Expect(turn.Tools).To(HaveExactElements(HaveField("Text", WithTransform(step.OutcomeIn, step.Complete(`set to green`)))))
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0)))
			}))

		It("reads, reasons, acts and replies within one turn",
			ID("read-then-act"), Via(wire.Sensor, wire.Control), Needs(rig.NeedLLM, rig.NeedToolRounds), Trials(func(t *step.Trial) {
				reading := t.FreshClimate()
				turn := t.Ask("Warn me if the lab is warm.",
					llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Sync()),
					llm.Use(step.MeshTool, t.Named(step.SetLight("orange")).Sync()),
					llm.Say("You are warned."))
				Expect(turn).To(step.Answer("You are warned."))
				Expect(turn.Requests).To(HaveLen(3))
				Expect(turn.Requests[1].ToolResults()).To(HaveExactElements(HaveField("Text", MatchRegexp(reading))))
				Expect(turn.ToolResults()).To(HaveExactElements(MatchRegexp(reading), ContainSubstring("set to orange")))
				Expect(t.Effects()).To(HaveExactElements(step.Light(255, 96, 0)))
			}))

		It("feeds back two async results, each under its own id",
			ID("overlapping-results-reach-llm"), Via(wire.Sensor, wire.Control), Needs(rig.NeedLLM, rig.NeedToolRounds, rig.NeedSeveralCalls),
			FunctionFailure("Of two results in flight, one does not reach the model under its own id."),
			Trials(func(t *step.Trial) {
				reading := t.FreshClimate()
				read, light := t.Named(step.ReadClimate()), t.Named(step.SetLight("yellow"))
				turn := t.Ask("Do both at once.",
					llm.Use(step.MeshTool, read.Async()).And(step.MeshTool, string(light.Async())),
					llm.Say("I have begun."), llm.Say("One is back."), llm.Say("Both are back."))
				Expect(turn).To(step.Answer("I have begun."))

				Expect([]string{nextPrompt(turn.Chat), nextPrompt(turn.Chat)}).To(ConsistOf(
					And(MatchRegexp("command_id="+read.ID+".*"+reading), Not(ContainSubstring(light.ID))),
					And(MatchRegexp("command_id="+light.ID+".*set to yellow"), Not(ContainSubstring(read.ID)))))
				Expect(t.Effects()).To(HaveExactElements(step.Light(255, 180, 0)))
			}))

		It("tells the model that an async command failed, and why",
			ID("remote-error-reaches-llm"), Via(wire.Control), Needs(rig.NeedLLM, rig.NeedToolRounds), Trials(func(t *step.Trial) {
				turn := t.Ask("Surprise me.",
					llm.Use(step.MeshTool, t.Named(unknownColor()).Async()),
					llm.Say("I am trying."), llm.Say("That did not work."))
				Expect(nextPrompt(turn.Chat)).To(And(ContainSubstring(`"status":"error"`), ContainSubstring(badColor)))
				Expect(t.Effects()).To(BeEmpty())
			}))
	})
})

// nextPrompt waits for the turn that an async outcome starts, and returns what
// the model was told in it.
func nextPrompt(chat *step.Chat) string {
	turn := chat.NextTurn()
	Expect(turn.Requests).To(HaveLen(1))
	return turn.Requests[0].Prompt()
}
