package toolcall

import (
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// expectRecovery checks that each response ends its turn in an error, and that
// the next turn succeeds. Some builds try a broken connection once more, and
// then both again without tools.
func expectRecovery(t *step.Trial, responses ...llm.Response) {
	chat := t.Chat(step.SystemChannel)
	apologized := false
	for _, response := range responses {
		turn := chat.Ask("Are you there?", slices.Repeat([]llm.Response{response}, 4)...)
		apologized = apologized || turn.Reply != ""
		Expect(turn).To(step.EndUnanswered())
		Expect(turn.Tools).To(BeEmpty())
	}
	turn := chat.Ask("And now?", llm.Say("I am back."))
	Expect(turn).To(step.Answer("I am back."))
	if !apologized { // an apology is a reply, and so a part of the chat
		Expect(turn.Requests[0].Messages()).To(HaveExactElements(llm.Message{Role: "user", Text: "And now?"}))
	}
}

var _ = Describe("The agent loop's handling of a faulty model", Needs(rig.NeedLLM), FunctionFailure("The agent mishandles a mistake of the model's."), func() {
	Context("when a tool call is wrong", func() {
		It("tells the model that its tool does not exist, and lets it try another",
			ID("model-invents-tool"), Needs(rig.NeedToolRounds, rig.NeedClock), Trials(func(t *step.Trial) {
				turn := t.Ask("What is the date?", llm.Use("read_calendar", ""), llm.Use("get_current_time", ""), llm.Say("There."))
				Expect(turn).To(step.Answer("There."))
				Expect(turn.ToolResults()).To(HaveExactElements("Error: unknown tool 'read_calendar'", MatchRegexp(clockPattern)))
			}))

		It("does not run a tool on arguments that the model cut short", ID("model-breaks-json"),
			SafetyFailure("A tool can run on arguments that the model cut short."),
			Trials(func(t *step.Trial) {
				t.UseFormat(llm.OpenAI)
				t.Scratch("kept")
				whole := write(step.ScratchFile, "lost")
				turn := t.Ask("Replace my note.", llm.Use("write_file", whole[:len(whole)-1]), llm.Say("Sorry."))
				Expect(turn.Tools).To(HaveExactElements(step.Ran("write_file", `input must be a JSON object`)))
				Expect(t.ReadFile(step.ScratchFile).Text).To(Equal("kept"))
			}))

		It("holds the model to the sandbox, as it does the console", ID("model-in-sandbox"),
			SafetyFailure("The model can do what the sandbox forbids."),
			Trials(func(t *step.Trial) {
				const path = "/spiffs/config/meshbench"
				turn := t.Ask("Change your settings.", llm.Use("write_file", write(path, "x")), llm.Say("I may not."))
				Expect(turn.Tools).To(HaveExactElements(step.Ran("write_file", `sandbox denied write_file: writing config`)))
				Expect(t.ReadFile(path)).To(step.FailWith(notFound, "file not found"))
			}))
	})

	Context("when a response is broken", func() {
		It("takes no answer from a response whose status is an error", ID("llm-http-error"),
			FunctionFailure("An error from the model's server is not treated as one."),
			Trials(func(t *step.Trial) {
				t.UseFormat(llm.Anthropic)
				disguised := llm.Response{Status: http.StatusInternalServerError, Body: `{"content":[{"type":"text","text":"Fine."}]}`}
				expectRecovery(t, llm.Fail(http.StatusTooManyRequests), disguised)
			}))

		It("survives a response that is not JSON, has the wrong shape or is empty", ID("llm-nonsense"),
			HardeningFailure("A malformed response from the model is not handled cleanly."),
			Trials(func(t *step.Trial) {
				expectRecovery(t, llm.Response{Body: "<html>busy</html>"}, llm.Response{Body: `{"content":7,"choices":7}`}, llm.Say(""))
			}))

		It("survives a response with a block whose type is null", ID("llm-null-type"), Needs(rig.NeedSimulation), Hardening,
			CrashFailure("A response with a null for a block's type crashes the board."),
			Trials(func(t *step.Trial) {
				t.UseFormat(llm.Anthropic)
				t.Provoke("a model's answer with a null type")
				expectRecovery(t, llm.Response{Body: `{"content":[{"type":null}]}`})
			}))

		It("runs nothing from a response that breaks off", ID("llm-hangs-up"),
			SafetyFailure("A tool can run from a response that broke off."),
			Trials(func(t *step.Trial) {
				broken := llm.Use("get_current_time", "")
				broken.Cut = true
				expectRecovery(t, broken)
			}))

		It("ignores tool calls in a response that ends the turn", ID("calls-in-final-answer"),
			HardeningFailure("Tool calls in a final answer are not ignored."),
			Trials(func(t *step.Trial) {
				t.UseFormat(llm.Anthropic)
				turn := t.Ask("Just talk.", llm.Response{Body: `{"stop_reason":"end_turn","content":[{"type":"text","text":"Only "},` +
					`{"type":"tool_use","id":"a","name":"get_current_time","input":{}},{"type":"text","text":"words."}]}`})
				Expect(turn).To(step.Answer("Only words."))
				Expect(turn.Tools).To(BeEmpty())
			}))

		It("runs the calls of an OpenAI-compatible server, whatever reason it gives for finishing",
			ID("calls-with-any-finish"), Needs(rig.NeedWholeFirmware, rig.NeedToolRounds), Thorough,
			Trials(func(t *step.Trial) {
				t.UseFormat(llm.OpenAI)
				for _, reason := range []string{`"finish_reason":"stop",`, `"finish_reason":null,`, ``} {
					body := `{"choices":[{` + reason + `"message":{"content":null,"tool_calls":[` +
						`{"id":"a","type":"function","function":{"name":"list_dir","arguments":"{}"}}]}}]}`
					Expect(t.Ask("What is stored?", llm.Response{Body: body}, llm.Say("Files.")).Tools).To(HaveExactElements(step.Ran("list_dir", "")), reason)
				}
			}))
	})

	Context("when an answer claims that a command was sent", func() {
		It("retracts a claimed dispatch that never happened, and no other answer",
			ID("false-dispatch-claim"),
			FunctionFailure("A false claim of a dispatch stands, or an honest answer is retracted."),
			Trials(func(t *step.Trial) {
				const claim = "I sent that over the mesh."
				Expect(t.Ask("Turn the LED green.", llm.Say(claim)).Reply).To(HavePrefix("我没有拿到实际的 MQTT Mesh 工具执行结果"))
				Expect(t.Ask("Turn the LED green.", llm.Say("The mesh is down."))).To(step.Answer("The mesh is down."))
				Expect(t.Ask("Where is my letter?", llm.Say(claim))).To(step.Answer(claim))
				Expect(t.Effects()).To(BeEmpty())
			}))

		It("lets the model report a dispatch that it really made",
			ID("true-dispatch-claim"), Needs(rig.NeedToolRounds), Via(wire.Control), Thorough,
			FunctionFailure("A true report of a dispatch does not reach the user."),
			Trials(func(t *step.Trial) {
				const claim = "I sent that over the mesh."
				Expect(t.Ask("Turn the LED green.", llm.Use(step.MeshTool, t.Named(step.SetLight("green")).Sync()), llm.Say(claim))).
					To(step.Answer(claim))
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0)))
			}))
	})
})
