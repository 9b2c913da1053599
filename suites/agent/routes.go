package agent

import (
	"fmt"
	"math"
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

// userChannel is one on which keywords are routed, and no reply leaves the board.
const userChannel = "cli"

// routed asks for something that a keyword route sends to the mesh. It returns
// the prompt with which the result is shown to the model.
func routed(t *step.Trial, prompt string, command step.Command) string {
	defer t.UsingMesh(command.Action)()
	turn := t.Chat(userChannel).Ask(prompt, llm.Say("Here is the result."))
	Expect(turn.Reply).To(HavePrefix("已通过 MQTT Mesh 下发命令：OK: queued MQTT mesh command action=" + command.Action))
	summary := turn.Chat.NextTurn()
	requests := slices.Concat(turn.Requests, summary.Requests)
	Expect(requests).To(HaveExactElements(WithTransform(llm.Request.Prompt, HavePrefix("Internal async Mesh result."))))
	return requests[0].Prompt()
}

// sequence asks for red and then blue, and waits for both.
func sequence(t *step.Trial, delay string, allowance time.Duration) (turn step.Turn, blueAt time.Duration) {
	listAutomations(t) // which skips a build that has no workflows
	defer t.UsingMesh("set_status_light")()
	lights := t.FromNow().Within(allowance)
	turn = t.Chat(userChannel).Ask("Make the LED red, then blue after " + delay)
	removeAfter(t, turn.Reply)
	Expect(turn.Reply).To(HavePrefix("已创建灯光多步流程"))
	Expect(turn.Requests).To(BeEmpty())
	lights.Effect(step.Light(255, 0, 0))
	return turn, lights.Effect(step.Light(0, 0, 255)).At
}

// unrouted runs a turn that no keyword should route. If one does, only a restart
// is sure to keep its result out of the next spec.
func unrouted(t *step.Trial, prompt string, script ...llm.Response) step.Turn {
	turn := t.Chat(userChannel).Ask(prompt, script...)
	if strings.Contains(turn.Reply, "async_task_id=") {
		t.RestartAfter("a mesh result is still to come")
	}
	return turn
}

var _ = Describe("The keyword routes, which act on a prompt without the model", Needs(rig.NeedLLM), FunctionFailure("A prompt's keywords do not lead to the command that they name."), func() {
	Context("when a prompt asks for one command", Needs(rig.NeedToolRounds), func() {
		It("sets the light from a prompt's keywords, without asking the model how",
			ID("route-light"), Via(wire.Control), Thorough, Trials(func(t *step.Trial) {
				Expect(routed(t, "Make the LED green.", step.SetLight("green"))).To(ContainSubstring("set to green"))
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0)))
			}))

		It("reads the Sensor for a prompt about humidity", ID("route-climate"), Via(wire.Sensor), Trials(func(t *step.Trial) {
			reading := t.FreshClimate()
			Expect(routed(t, "Read the humidity.", step.ReadClimate())).To(MatchRegexp(reading))
		}))
	})

	Context("when a prompt asks for a sequence", Via(wire.Control), func() {
		It("turns a prompt with two colours into a workflow", ID("route-sequence"), Thorough, Trials(func(t *step.Trial) {
			seconds := math.Ceil(t.Rig.Dialect.ActionGap.Seconds())
			sequence(t, fmt.Sprint(seconds, "s"), 2*time.Second)
			Expect(t.Effects()).To(HaveExactElements(step.Light(255, 0, 0), step.Light(0, 0, 255)))
		}))

		It("waits milliseconds, not minutes, when a prompt says ms",
			ID("route-milliseconds"), Hardening, Slow,
			FunctionFailure("A delay that a prompt gives in milliseconds is not kept."),
			Trials(func(t *step.Trial) {
				delay := 30*time.Millisecond + t.Rig.Dialect.ActionGap
				turn, blueAt := sequence(t, fmt.Sprint(delay.Milliseconds(), "ms"), delay)
				Expect(blueAt - turn.From).To(BeNumerically(">=", delay))
			}))
	})

	Context("when a text only resembles a request", func() {
		It("leaves to the model what is local, about the weather, about daylight or from the system",
			ID("route-declined"),
			FunctionFailure("A keyword route takes a prompt that it should leave to the model."),
			Trials(func(t *step.Trial) {
				for _, prompt := range []string{"Make the LED on this board green.", "Will the humidity bring rain?", "How many lux is a green light?"} {
					Expect(unrouted(t, prompt, llm.Say("Let me think."))).To(step.Answer("Let me think."), prompt)
				}
				Expect(t.Ask("Make the LED green.", llm.Say("Let me think."))).To(step.Answer("Let me think."))
				Expect(t.Effects()).To(BeEmpty())
			}))

		It("does not find the LED in 'failed' and its colour in 'required'",
			ID("route-whole-words"), Via(wire.Control), Hardening,
			SafetyFailure("A keyword inside another word can set an output that nobody asked for."),
			Trials(func(t *step.Trial) {
				defer t.UsingMesh("set_status_light")()
				Expect(unrouted(t, "The backup failed, so a retry is required.", llm.Say("Noted."))).To(step.Answer("Noted."))
				Expect(t.Effects()).To(BeEmpty())
			}))

		It("does not retract a true summary of an async result",
			ID("summary-stands"), Needs(rig.NeedToolRounds), Via(wire.Sensor), Hardening,
			FunctionFailure("The agent retracts a true summary of a result."),
			Trials(func(t *step.Trial) {
				const summary = "The reading was sent over the mesh."
				defer t.UsingMesh(step.ReadClimate().Action)()
				chat := t.Chat(userChannel).Ask("Read the humidity.", llm.Say(summary)).Chat
				Expect(chat.NextTurn()).To(step.Answer(summary))
			}))
	})
})

// expectGuarded has the model make one call for an idle prompt, then for one
// that asks for it, and returns what the second call gave.
func expectGuarded(t *step.Trial, name string, args step.Args, topic, asking string) string {
	call := func(prompt string) []step.ToolRun { return t.Ask(prompt, llm.Use(name, args), llm.Say("Well.")).Tools }
	Expect(call("Tell me a joke.")).To(HaveExactElements(step.Ran(name, `^Guard blocked tool '`+name+`'.* ask for `+topic)))
	Expect(t.Effects()).To(BeEmpty())
	allowed := call(asking)
	Expect(allowed).To(HaveLen(1))
	return allowed[0].Text
}

var _ = Describe("The guards against tools that the user did not ask for", Needs(rig.NeedLLM), func() {
	It("lets the model set the light only if the user spoke of it", ID("guard-light"),
		SafetyFailure("The model can set the light although the user did not speak of it."),
		Trials(func(t *step.Trial) {
			expectGuarded(t, "set_status_light", `{"color":"red","local":true}`, "board light", "Do something with the RGB.")
			Expect(t.Effects()).To(HaveExactElements(step.Light(255, 0, 0).On(wire.Coordinator)))
		}))

	It("lets the model drive a pin or the servo only if the user spoke of it",
		ID("guard-outputs"), Pins(step.SparePin, wire.ServoPin),
		SafetyFailure("The model can drive a pin or the servo although the user did not speak of it."),
		Trials(func(t *step.Trial) {
			expectGuarded(t, "gpio_write", `{"pin":4,"state":0,"local":true}`, "explicit GPIO", "Open the relay.")
			Expect(t.Effects()).To(HaveExactElements(step.Level(step.SparePin, 0).On(wire.Coordinator)))
			expectGuarded(t, "servo_write", `{"angle":90,"local":true}`, "servo angle", "Centre the servo.")
			Expect(t.Effects()).To(HaveExactElements(step.Pulse(1500).On(wire.Coordinator)))
		}))

	It("lets the model see the schedule only if the user spoke of it", ID("guard-schedule"),
		HardeningFailure("The model can see the schedule although the user did not speak of it."),
		Trials(func(t *step.Trial) {
			tool(t, "cron_list", "") // which skips a build that has no schedule
			Expect(expectGuarded(t, "cron_list", "", "scheduling", "What is on my schedule?")).
				To(MatchRegexp(`^(No cron|Scheduled) jobs`))
		}))

	It("needs a question about people, not just a mention, and then leaves the last word to the sandbox",
		ID("guard-presence"), Needs(rig.NeedCoordinator), Pins(step.PresencePin),
		SafetyFailure("The model can sense people although the user did not ask about them."),
		Trials(func(t *step.Trial) {
			sense := llm.Use("read_presence", `{"confirmed":true}`)
			Expect(t.Ask("Someone left a book.", sense).Tools).To(HaveExactElements(step.Ran("read_presence", `^Guard blocked`)))
			Expect(t.Ask("Is anyone home?", sense).Tools).
				To(HaveExactElements(step.Ran("read_presence", `sandbox denied read_presence: role`)))
		}))
})
