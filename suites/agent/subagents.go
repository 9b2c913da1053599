package agent

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// subagentRun is a subagent's reply, and what it asked the model.
type subagentRun struct {
	step.Reply
	Requests []llm.Request
}

// spawn runs a subagent from the console, with the model following the script.
func spawn(t *step.Trial, args step.Args, script ...llm.Response) subagentRun {
	task := "Errand " + t.NewID()
	defer t.Rig.LLM.Play(llm.Script{Name: task, Cues: []string{task}, Responses: script})()
	t.Own(task)
	reply := tool(t, "spawn_subagent", args.With("task", task))
	return subagentRun{Reply: reply, Requests: t.Past().Requests(task)}
}

var _ = Describe("A subagent", Needs(rig.NeedLLM), FunctionFailure("A subagent does not get its task, or does not bring back its answer."), func() {
	Context("when it completes its task", func() {
		It("returns the answer of a subagent that was offered only files, the clock and the web",
			ID("subagent"), Timed, Minor, Trials(func(t *step.Trial) {
				run := spawn(t, "", llm.Say("All done."))
				Expect(run.Reply).To(step.Return(`^All done\.$`))
				Expect(run.Requests).To(HaveLen(1))
				Expect(run.Requests[0].Tools()).To(And(ContainElement("read_file"), HaveEach(BeElementOf(
					"web_search", "get_weather", "get_current_time", "read_file", "write_file", "edit_file", "list_dir"))))
				t.Measure(run)
			}))

		It("keeps the chat from a subagent, and gives its findings to the model that asked",
			ID("subagent-in-turn"), Needs(rig.NeedToolRounds), Trials(func(t *step.Trial) {
				t.Scratch("milk")
				turn := t.Ask("What must I buy?", llm.Use("spawn_subagent", `{"task":"Read the list."}`),
					llm.Use("read_file", step.Path(step.ScratchFile)), llm.Say("The list says milk."),
					llm.Say("Milk."))
				Expect(turn).To(step.Answer("Milk."))
				Expect(turn.Requests).To(HaveLen(4))
				Expect(turn.Requests[1].Messages()).To(HaveExactElements(user("Read the list.")))
				Expect(turn.Requests[2].ToolResults()).To(HaveExactElements(HaveField("Text", "milk")))
				Expect(turn.ToolResults()).To(HaveExactElements("The list says milk."))
			}))
	})

	Context("when it oversteps or fails", func() {
		It("lets a subagent neither drive an output nor spawn another", ID("subagent-confined"),
			SafetyFailure("A subagent can drive an output or spawn another."),
			Trials(func(t *step.Trial) {
				blocked := regexp.MustCompile(`^Blocked subagent tool call: (.*)`)
				for _, call := range []llm.Call{{Tool: "set_status_light", Args: `{"color":"red","local":true}`}, {Tool: "spawn_subagent", Args: `{"task":"More."}`}} {
					watch := t.FromNow()
					spawn(t, "", llm.Use(call.Tool, call.Args), llm.Say("I may not."))
					Expect(watch.Logs(wire.Coordinator, blocked)).To(HaveExactElements(HaveSuffix(call.Tool)))
				}
				Expect(t.Effects()).To(BeEmpty())
			}))

		It("stops a subagent at its limit of model calls", ID("subagent-limit"), Needs(rig.NeedClock),
			HardeningFailure("A subagent is not stopped at its limit of model calls."),
			Trials(func(t *step.Trial) {
				limit := min(5, t.Rig.Dialect.ToolRounds)
				run := spawn(t, "", slices.Repeat([]llm.Response{llm.Use("get_current_time", "")}, limit+1)...)
				Expect(run.Text).To(Equal("Error: subagent reached max iterations without final answer"))
				Expect(run.Requests).To(HaveLen(limit))
			}))

		It("says why a subagent has no answer", ID("subagent-failures"), Trials(func(t *step.Trial) {
			Expect(tool(t, "spawn_subagent", `{"context":"No task."}`)).To(step.FailWith(invalidArg, "'task' field is required"))
			Expect(spawn(t, "", llm.Fail(http.StatusBadGateway)).Text).To(Equal("Error: subagent LLM call failed"))
			Expect(spawn(t, "", llm.Say("")).Text).To(Equal("(subagent produced no output)"))
		}))
	})

	Context("in a long errand", Needs(rig.NeedSimulation), func() {
		It("shows a subagent its own words, calls and results, and nothing of the one before", ID("subagent-rounds"), Trials(func(t *step.Trial) {
			t.Scratch("milk")
			first := llm.Use("read_file", step.Path(step.ScratchFile)).And("cron_list", "").And("list_dir", `{"prefix":"/spiffs/meshbench"}`)
			first.Text = "Let me look."
			run := spawn(t, "", first, llm.Say("Milk."))
			Expect(run.Requests).To(HaveLen(2))
			Expect(run.Requests[0].Tools()).To(ContainElements("web_search", "get_weather", "get_current_time", "read_file", "list_dir"))
			Expect(run.Requests[1].Messages()).To(HaveExactElements(HaveField("Role", "user"), assistant("Let me look.")))
			Expect(string(run.Requests[1].Body)).To(MatchRegexp(`"id":"%s".*"read_file".*%s`, llm.CallID(0, 0), step.ScratchFile))
			Expect(run.Requests[1].ToolResults()).To(HaveExactElements(
				llm.ToolResult{CallID: llm.CallID(0, 0), Text: "milk"},
				And(HaveField("CallID", llm.CallID(0, 1)), HaveField("Text", ContainSubstring("not available"))),
				And(HaveField("CallID", llm.CallID(0, 2)), HaveField("Text", ContainSubstring(step.ScratchFile)))))

			By("spawning another, whose answer is longer than its caller takes")
			answer := strings.Repeat("100%s ", 1000)
			run = spawn(t, "", llm.Say(answer))
			Expect(run.Requests).To(HaveExactElements(WithTransform(llm.Request.Messages, HaveLen(1))))
			Expect(run.Text).To(Equal(answer[:4095]))
			Expect(tool(t, "spawn_subagent", `{"task":""}`)).To(step.FailWith(invalidArg, "task"))
		}))

		It("gives up on a subagent after two minutes, and is not disturbed by its late answer", ID("subagent-timeout"), Restarts,
			CrashFailure("A slow subagent holds up the agent, or harms it when it ends."),
			Trials(func(t *step.Trial) {
				t.LeaveCoordinatorAlone()
				slow, late := llm.Use("get_current_time", ""), llm.Say("Too late.")
				slow.Delay, late.Delay = 62*time.Second, 62*time.Second
				checkHeap := t.ExpectHeapBack(wire.Coordinator, 1023)
				defer t.Rig.LLM.Play(llm.Script{Cues: []string{"Dawdle."}, Responses: []llm.Response{slow, late}})()
				reply := t.ConsoleWithin(3*time.Minute, wire.Coordinator, step.ToolLine("spawn_subagent", `{"task":"Dawdle."}`))
				Expect(reply).To(step.FailWith("ESP_ERR_TIMEOUT", "timed out"))
				Expect(reply.Took()).To(between(2*time.Minute, 2*time.Minute))

				t.Pause(10 * time.Second)
				Expect(spawn(t, "", llm.Say("On time.")).Reply).To(step.Return(`^On time\.$`))
				checkHeap()
			}))
	})

	Context("in what its caller gives it", Hardening, func() {
		It("passes the caller's context on to a subagent", ID("subagent-context"),
			FunctionFailure("A subagent does not get its caller's context."),
			Trials(func(t *step.Trial) {
				context := t.NewID()
				run := spawn(t, step.Args("").With("context", context), llm.Say("Noted."))
				Expect(run.Requests).To(HaveLen(1))
				Expect(run.Requests[0]).To(step.Matcher("a request that carries the context", func(r llm.Request) bool {
					return strings.Contains(string(r.Body), context)
				}))
			}))

		It("lets a subagent use the writing tool that it is offered", ID("subagent-writes"),
			FunctionFailure("A subagent is offered a writing tool that it cannot use."),
			Trials(func(t *step.Trial) {
				t.Scratch("blank")
				spawn(t, "", llm.Use("write_file", step.Path(step.ScratchFile).With("content", "findings")), llm.Say("Saved."))
				Expect(t.ReadFile(step.ScratchFile)).To(step.Return(`^findings$`))
			}))
	})
})
