package agent

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/chat"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// busDepth is how many prompts can wait for the agent.
const busDepth = 16

var _ = Describe("One turn among others", Needs(rig.NeedLLM, rig.NeedSimulation), func() {
	It("gives a failed turn its own search's result, and the next one nothing of it", ID("turn-leftovers"), Restarts,
		SafetyFailure("A chat can be sent text from another chat's turn."),
		Trials(func(t *step.Trial) {
			// reply runs a turn that fails after the script, in a new chat, and returns what that chat is told.
			reply := func(script ...llm.Response) string {
				t.Drain()
				mesh, to := t.FromNow(), t.Chat(chat.FeishuChannel)
				to.Ask("Find out.", append(script, llm.Fail(http.StatusBadGateway))...)
				said := mesh.Message(wire.Timeline, step.Fields{"type": "error", "phase": "final", "status": "error"}).Text("summary")
				Expect(textsSent(t, to, said)).To(HaveLen(2), "a notice, and the reply")
				return said
			}
			t.LeaveCoordinatorAlone()
			t.Scratch("a private note")
			apology := reply()

			By("failing a turn that has searched the web's stand-in and read a file")
			t.Internet().Answer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, `{"results":[{"title":"Finding","url":"https://hit.example","content":"Text"}]}`)
			}))
			console(t, "set_tavily_key", "key-"+t.NewID())
			read := llm.Use("read_file", step.Path(step.ScratchFile))
			Expect(reply(llm.Use("web_search", `{"query":"news"}`), read)).To(And(ContainSubstring("Finding"), Not(ContainSubstring("private"))))

			By("failing a turn that has only read the file")
			Expect(reply(read)).To(Equal(apology))
		}))

	It("queues sixteen prompts behind a slow turn, refuses more, and answers each in order", ID("prompts-queued"), Restarts,
		FunctionFailure("A prompt that was accepted is lost or out of order, or one that was dropped is reported as queued."),
		Trials(func(t *step.Trial) {
			const thinking = 8 * time.Second
			t.LeaveCoordinatorAlone()
			writeTasks(t, "water")
			t.Console(wire.Coordinator, "proactive_set_target", chat.FeishuChannel, "ada")
			defer t.Rig.LLM.Play(llm.Script{Cues: []string{"Prompt 0"}, Responses: []llm.Response{{Text: "At last.", Delay: thinking}}})()

			queue, watch := t.Chat(step.SystemChannel), t.FromNow().Within(thinking)
			var prompts []string
			for i := range 1 + busDepth {
				prompts = append(prompts, fmt.Sprint("Prompt ", i))
				queue.Say(prompts[i])
			}
			Expect(t.Console(wire.Coordinator, "inject_msg", queue.Channel, queue.ID, "One too many").Status).To(Equal(noRoom))
			Expect(t.Console(wire.Coordinator, "proactive_trigger").Status).To(Equal(noRoom))
			Expect(console(t, "heartbeat_trigger")).NotTo(ContainSubstring("prompted"))

			for range prompts {
				watch.Log(wire.Coordinator, t.Rig.Dialect.Patterns.TurnEnded)
			}
			Expect(queue.Ask("And now?", llm.Say("Yes."))).To(step.Answer("Yes."))
			Expect(promptsSeen(t)).To(Equal(append(prompts, "And now?")))
		}))

	It("sends an async result to the chat that the model names, or else to its own", ID("result-destination"), Via(wire.Sensor),
		SafetyFailure("The result of a command can go to the wrong chat."),
		Trials(func(t *step.Trial) {
			ada, bob := t.Chat(userChannel), t.Chat(chat.FeishuChannel)
			read := func() step.Args { return t.Named(step.ReadClimate()).Async() }
			ada.Ask("Is it warm?", llm.Use(step.MeshTool, read()), llm.Say("I am asking."), llm.Say("It is."))
			ada.NextTurn()
			ada.Ask("Tell Bob.", llm.Use(step.MeshTool, read().With("reply_channel", bob.Channel).With("reply_chat_id", bob.ID)), llm.Say("I will."))
			textsSent(t, bob, llm.Unscripted)
			Expect(turnStarts(t, ada.Channel, ada.ID)).To(HaveLen(3))
			Expect(t.ReadFile(wire.TraceFile(bob.ID)).Text).To(ContainSubstring("async_result_input"))
		}))

	It("tells the model which chat it is in, and which of its questions is open", ID("turn-context"), Hardening,
		FunctionFailure("The model is not told the context of its turn."),
		Trials(func(t *step.Trial) {
			asked := t.Ask("Paint it.", llm.Say("Which\n\tcolour?")).Chat
			system := onlyRequest(t, asked.Ask("Mauve.", llm.Say("Done."))).System()
			Expect(strings.Contains(system, asked.ID) && strings.Contains(system, "Which colour?")).To(BeTrue(), "the model was not told")
			system = onlyRequest(t, asked.Ask("Thanks.", llm.Say("Welcome."))).System()
			Expect(strings.Contains(system, "Which colour?")).To(BeFalse(), "a question that was answered is still open")
		}))
})

var _ = Describe("What a turn reports", Needs(rig.NeedLLM, rig.NeedSimulation), func() {
	It("retracts each wording of a dispatch that this turn did not make, and no other", ID("claim-words"), Via(wire.Sensor, wire.Control),
		Pins(step.SparePin, wire.ServoPin), Restarts,
		FunctionFailure("A false claim of a dispatch stands, or an honest answer is retracted."),
		Trials(func(t *step.Trial) {
			const claim = "It was sent by MQTT."
			By("claiming what a forwarding tool did")
			for _, call := range []llm.Call{
				{Tool: "read_temperature_humidity"}, {Tool: "set_status_light", Args: `{"color":"red"}`}, {Tool: "ws2812_set", Args: `{"r":1,"g":2,"b":3}`},
				{Tool: "gpio_write", Args: `{"pin":4,"state":0}`}, {Tool: "servo_write", Args: `{"angle":90}`},
			} {
				t.Drain()
				turn := t.Ask("LED, relay and servo.", llm.Use(call.Tool, call.Args).And("get_current_time", ""), llm.Say(claim))
				Expect(turn).To(step.Answer(claim), "after %s", call.Tool)
			}

			By("claiming it with no such call")
			t.LeaveCoordinatorAlone()
			retracted := func(turn step.Turn, claim string) {
				Expect(turn.Answered && turn.Reply != claim).To(BeTrue(), "%q must be retracted, but got %s", claim, turn.GomegaString())
			}
			retracted(t.Ask("The relay.", llm.Use("get_current_time", ""), llm.Say(claim)), claim)
			prompts := []string{"The humidity.", "The LED.", "The relay.", "The servo."}
			for i, claim := range []string{
				claim, "Queued for control_agent.", "Published to sensor_agent.",
				"Mesh 已发送", "Mesh 已发出", "Mesh 已下发", "Mesh 已发布", "已通过 Mesh", "发送到 Mesh", "下发到 Mesh",
			} {
				retracted(t.Ask(prompts[i%len(prompts)], llm.Say(claim)), claim)
			}
			Expect(t.Ask("The relay.", llm.Say("I sent a letter."))).To(step.Answer("I sent a letter."))
		}))

	It("publishes each call's target, outcome and text, cut only between characters", ID("calls-published"), Via(wire.Control),
		FunctionFailure("The mesh is told something else of a turn than what happened."),
		Trials(func(t *step.Trial) {
			output := func(action string) step.Fields { return step.Fields{"type": "output", "action": action} }
			c := t.Named(step.SetLight("blue"))
			c.Role, c.Node = wire.Control, t.Board(wire.Control).Identity().NodeID
			thinkingAloud := llm.Use("servo_write", `{"angle":90}`)
			thinkingAloud.Text = "Let me try."
			turn := t.Chat(userChannel).Ask("Surprise me.",
				thinkingAloud, llm.Use("read_file", step.Path("/spiffs/none")), llm.Use(step.MeshTool, c.Sync()), llm.Say("There."))
			Expect(turn.Requests[1].Messages()).To(HaveExactElements(user("Surprise me."), assistant("Let me try.")))
			Expect(string(turn.Requests[1].Body)).To(MatchRegexp(`angle\\?":90`), "the call's arguments must be sent back")

			mesh := t.Past()
			mesh.Message(wire.Timeline, step.Fields{"type": "tool_use", "phase": "reasoning"})
			Expect(mesh.Message(wire.Timeline, step.Fields{"type": "tool_result"})).To(step.Have(step.Fields{"phase": "result", "status": "blocked"}))
			Expect(mesh.Message(wire.Timeline, output("read_file"))).To(step.Have(step.Fields{"status": "error", "result.text": turn.ToolResults()[1]}))
			Expect(mesh.Message(wire.Timeline, step.Fields{"type": "tool_use", "command_id": c.ID})).
				To(step.Have(step.Fields{"target_role": string(c.Role), "target_node": c.Node, "action": c.Action}))
			Expect(mesh.Message(wire.Timeline, step.Fields{"type": "tool_result", "command_id": c.ID})).To(step.Have(step.Fields{"status": "ok"}))
			Expect(mesh.Message(wire.Timeline, output("final_reply"))).
				To(step.Have(step.Fields{"status": "ok", "recipient": userChannel, "result.text": "There."}))
			Expect(t.ReadFile(wire.TraceFile(turn.Chat.ID)).Text).To(ContainSubstring("Guard blocked"))

			By("failing a turn")
			t.Drain() // a board drops what it cannot publish at once
			t.Ask("Hello?", llm.Fail(http.StatusBadGateway))
			Expect(mesh.Message(wire.Timeline, output("final_reply"))).To(step.Have(step.Fields{"status": "error", "recipient": step.SystemChannel}))

			By("tracing long arguments whose characters take two, three and four bytes")
			var calls []llm.Call
			characters := []string{"é", "温", "🙂"}
			for _, character := range characters {
				calls = append(calls, llm.Call{Tool: "list_dir", Args: step.Args("").With("prefix", "x"+strings.Repeat(character, 300)).String()})
			}
			trace := t.ReadFile(wire.TraceFile(t.Ask("Look.", inRounds(t, calls)...).Chat.ID)).Text
			for _, character := range characters {
				Expect(trace).To(MatchRegexp(`x(%s){100,}"`, character))
			}
		}))
})
