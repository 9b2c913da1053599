package toolcall

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

func readScratch() llm.Response { return llm.Use("read_file", step.Path(step.ScratchFile)) }

// exchangeIn has the model read a file, and checks both requests in a format.
func exchangeIn(t *step.Trial, format llm.Format) step.Turn {
	t.UseFormat(format)
	note := t.NewID()
	t.Scratch(note)
	turn := t.Ask("What does my note say?", readScratch(), llm.Say("It is a number."))
	Expect(turn).To(step.Answer("It is a number."))
	Expect(turn.Requests).To(HaveExactElements(HaveField("Format", format), HaveField("Format", format)))
	Expect(turn.Requests[0].System()).NotTo(BeEmpty())
	Expect(turn.Requests[0].Tools()).To(ContainElements("read_file", step.MeshTool))
	Expect(turn.Requests[1].ToolResults()).To(HaveExactElements(llm.ToolResult{CallID: llm.CallID(0, 0), Text: note}))
	// Either API refuses a result whose call is not sent back before it.
	Expect(string(turn.Requests[1].Body)).To(ContainSubstring(`"id":"` + llm.CallID(0, 0)))
	return turn
}

var _ = Describe("The agent loop", Needs(rig.NeedLLM), FunctionFailure("A turn does not carry what it should between the model and the tools."), func() {
	Context("when the model calls no tool", func() {
		It("passes on an answer that needs no tool, after one call of the model",
			ID("plain-answer"), Timed, Trials(func(t *step.Trial) {
				turn := t.Ask("Say hello.", llm.Say("你好, <world>."))
				Expect(turn).To(step.Answer("你好, <world>."))
				Expect(turn.Requests).To(HaveExactElements(WithTransform(llm.Request.Prompt, Equal("Say hello."))))
				Expect(turn.Tools).To(BeEmpty())
				t.Measure(turn)
			}))
	})

	Context("when it sends the model a request", Needs(rig.NeedToolRounds), func() {
		It("runs a tool and returns its result in Anthropic's format", ID("anthropic-format"), Timed, Minor,
			Trials(func(t *step.Trial) { t.Measure(exchangeIn(t, llm.Anthropic)) }))

		It("runs a tool and returns its result in OpenAI's format", ID("openai-format"),
			Trials(func(t *step.Trial) { exchangeIn(t, llm.OpenAI) }))

		// The builds with one call a turn offer a short list of tools, with neither.
		It("tells the model each tool's family and risk", ID("risks-told"), Trials(func(t *step.Trial) {
			t.UseFormat(llm.Anthropic)
			turn := t.Ask("What can you do?", llm.Say("Much."))
			Expect(turn.Requests).To(HaveLen(1))
			for tool, risk := range map[string]string{
				"read_file": "read_only", "write_file": "write_file", "gpio_write": "control", step.MeshTool: "control",
				"memory_profile_set": "privacy", "lua_run_source": "system",
			} {
				offer := turn.Requests[0].Body.Get(`tools.#(name=="` + tool + `")`)
				Expect(offer.Get("risk").Str).To(Equal(risk), tool)
				Expect(offer.Get("family").Str).NotTo(BeEmpty(), tool)
			}
		}))
	})

	Context("when the model calls tools", func() {
		It("runs the tool that the model names, with the model's arguments", ID("model-arguments"), Trials(func(t *step.Trial) {
			turn := t.Ask("Make this board's LED a faint teal.", llm.Use("ws2812_set", `{"r":0,"g":17,"b":34,"local":true}`), llm.Say("Done."))
			Expect(turn.Tools).To(HaveExactElements(step.Ran("ws2812_set", `RGB\(0,17,34\)`)))
			Expect(t.Effects()).To(HaveExactElements(step.Light(0, 17, 34).On(wire.Coordinator)))
		}))

		It("runs a response's calls in order, and ties each result to its call, in both formats",
			ID("several-calls"), Needs(rig.NeedToolRounds, rig.NeedSeveralCalls), Trials(func(t *step.Trial) {
				for _, format := range []llm.Format{llm.Anthropic, llm.OpenAI} {
					t.UseFormat(format)
					t.Scratch("old")
					turn := t.Ask("Update my note.",
						readScratch().And("edit_file", string(edit(step.ScratchFile, "old", "new"))).And("read_file", string(step.Path(step.ScratchFile))),
						llm.Say("Updated."))
					Expect(turn.Requests).To(HaveExactElements(HaveField("Format", format), HaveField("Format", format)))
					Expect(turn.Requests[1].ToolResults()).To(HaveExactElements(
						llm.ToolResult{CallID: llm.CallID(0, 0), Text: "old"},
						HaveField("CallID", llm.CallID(0, 1)),
						llm.ToolResult{CallID: llm.CallID(0, 2), Text: "new"}), "in the %s format", format)
				}
			}))

		It("shows the model every earlier round of the turn",
			ID("several-rounds"), Needs(rig.NeedToolRounds, rig.NeedClock), Trials(func(t *step.Trial) {
				t.Scratch("first")
				turn := t.Ask("Read my note, then tell the time.", readScratch(), llm.Use("get_current_time", ""), llm.Say("Both done."))
				Expect(turn).To(step.Answer("Both done."))
				Expect(turn.Requests).To(HaveLen(3))
				Expect(turn.ToolResults()).To(HaveExactElements("first", MatchRegexp(clockPattern)))
			}))
	})

	Context("when the model makes too many calls", Needs(rig.NeedClock), func() {
		It("runs no more of a response's calls than its limit", ID("call-limit"),
			HardeningFailure("The calls of one response are not held to their limit."),
			Trials(func(t *step.Trial) {
				limit := t.Rig.Dialect.CallsPerResponse
				greedy := llm.Response{Calls: slices.Repeat([]llm.Call{{Tool: "get_current_time"}}, limit+1)}
				Expect(t.Ask("Tell the time over and over.", greedy, llm.Say("Done.")).Tools).To(HaveLen(limit))
			}))

		It("gives up on a model that never stops calling tools", ID("round-limit"),
			HardeningFailure("A model that keeps calling tools is not stopped at the limit."),
			Trials(func(t *step.Trial) {
				limit := t.Rig.Dialect.ToolRounds
				turn := t.Ask("Keep telling the time.", slices.Repeat([]llm.Response{llm.Use("get_current_time", "")}, limit+1)...)
				Expect(turn).To(step.EndUnanswered())
				Expect(turn.Requests).To(HaveLen(limit))
			}))
	})

	Context("when a tool has returned", Needs(rig.NeedToolRounds), func() {
		It("shows the model the first 8191 bytes of a long result", ID("long-result"), Trials(func(t *step.Trial) {
			t.EmptyAfter(step.ScratchFile)
			text := strings.Repeat("0123456789", 820)
			turn := t.Ask("Store this and read it back.",
				llm.Use("write_file", write(step.ScratchFile, text)), readScratch(), llm.Say("Done."))
			Expect(turn.ToolResults()).To(HaveExactElements(HavePrefix("OK: wrote 8200 bytes"), text[:8191]))
		}))

		It("tells each call, how it ended and the reply on the timeline",
			ID("calls-on-timeline"), Needs(rig.NeedBroker), Trials(func(t *step.Trial) {
				missing, answer := "/spiffs/"+t.NewID(), t.NewID()
				t.Ask("Open my diary.", llm.Use("read_file", step.Path(missing)), llm.Say(answer))
				timeline := t.Past()
				timeline.Message(wire.Timeline, step.Fields{"event": "tool_use", "status": "pending", "summary": "tool_use read_file"})
				Expect(timeline.Message(wire.Timeline, step.Fields{"type": "tool_result"})).
					To(step.Have(step.Fields{"status": "error", "summary": "read_file: Error: file not found: " + missing}))
				timeline.Message(wire.Timeline, step.Fields{"type": "final_reply", "status": "ok", "summary": answer})
			}))

		It("brings the model the result that a forwarded tool promises",
			ID("forwarded-result"), Via(wire.Sensor), Hardening, Slow,
			FunctionFailure("The model never gets the result of a tool that was forwarded to another board."),
			Trials(func(t *step.Trial) {
				reading := t.FreshClimate()
				first := t.Ask("How warm is the lab?", llm.Use("read_temperature_humidity", ""), llm.Say("I am asking."), llm.Say("It is mild."))
				Expect(first.Tools).To(HaveExactElements(step.Ran("read_temperature_humidity", `result will be injected`)))
				Expect(first.Chat.NextTurn().Requests).To(HaveExactElements(WithTransform(llm.Request.Prompt, MatchRegexp(reading))))
			}))
	})
})
