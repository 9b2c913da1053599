package agent

import (
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// palette is the colours that a prompt can name.
var palette = []struct {
	english, chinese string
	shown            step.Effect
}{
	{"blue", "蓝", step.Light(0, 0, 255)}, {"GREEN", "绿", step.Light(0, 255, 0)}, {"Red", "红", step.Light(255, 0, 0)},
	{"white", "白", step.Light(255, 255, 255)}, {"yellow", "黄", step.Light(255, 180, 0)}, {"purple", "紫", step.Light(180, 0, 255)},
	{"cyan", "青", step.Light(0, 180, 255)}, {"orange", "橙", step.Light(255, 96, 0)}, {"off", "关闭", step.Light(0, 0, 0)},
}

// expectRouted asks for one command, which the model must hear of only from its result.
func expectRouted(t *step.Trial, chat *step.Chat, prompt, action string) {
	defer t.UsingMesh(action)()
	Expect(chat.Ask(prompt, llm.Say("Done.")).Reply).To(ContainSubstring("action="+action), "for %q", prompt)
	Expect(chat.NextTurn()).To(step.Answer("Done."), "for %q", prompt)
}

// startSequence asks for a sequence of colours, and returns the id of its workflow.
func startSequence(t *step.Trial, chat *step.Chat, prompt string) string {
	turn := chat.Ask(prompt)
	Expect(turn.Requests).To(BeEmpty(), "for %q", prompt)
	Expect(turn.Reply).To(MatchRegexp(automationID.String()), "for %q", prompt)
	return removeAfter(t, turn.Reply)
}

var loggedWorkflow = regexp.MustCompile(`\{.*"steps":.*\}`)

var _ = Describe("The words that the routes listen for", Needs(rig.NeedLLM, rig.NeedGateway, rig.NeedSimulation), Via(wire.Sensor, wire.Control),
	FunctionFailure("A prompt's keywords do not lead to the command that they name."), func() {
		var chat *step.Chat

		BeforeEach(EachTrial(func(t *step.Trial) { chat = t.GatewayChat(t.Rig.Gateway) }))

		It("routes each colour and the words for the climate, in English or Chinese", ID("route-words"), Lasts(2*time.Minute), Trials(func(t *step.Trial) {
			expectLit := func(prompt string, want step.Effect) {
				expectRouted(t, chat, prompt, "set_status_light")
				Expect(t.Effects()).To(HaveExactElements(want), "for %q", prompt)
			}
			for i, colour := range palette {
				expectLit([]string{"Light: " + colour.english, "灯：" + colour.chinese}[i%2], colour.shown)
			}
			expectLit("关灯", step.Light(0, 0, 0))

			By("naming one colour in the words of a sequence, and two without them")
			expectLit("First make the LED red, and then keep it red.", step.Light(255, 0, 0))
			expectLit("Make the LED blue, not red.", step.Light(0, 0, 255))

			for _, prompt := range []string{"Temp?", "室温"} {
				expectRouted(t, chat, prompt, step.ReadClimate().Action)
			}
			Expect(turnStarts(t, chat.Channel, chat.ID)).To(HaveLen(2*(len(palette)+5)), "each result must come back on the prompt's channel")
		}))

		It("leaves to the model a request that is local in other words, or lacks a colour or a light", ID("route-near-misses"), Restarts,
			SafetyFailure("A keyword route acts on a prompt that it should leave to the model."),
			Trials(func(t *step.Trial) {
				t.LeaveCoordinatorAlone()
				for _, prompt := range []string{
					"Coordinator LED red", "本地湿度", "协调器红灯", "Local LED red, then blue",
					"Paint it red, then blue", "Dim the LED, then wait", "湿度和天气", "灯的光照是红的",
				} {
					Expect(chat.Ask(prompt, llm.Say("Let me think."))).To(step.Answer("Let me think."), "for %q", prompt)
				}
				Expect(t.Ask("LED red, then blue", llm.Say("Let me think."))).To(step.Answer("Let me think."), "from the system")
				Expect(t.Effects()).To(BeEmpty())
			}))

		It("shows the colours of a sequence in the prompt's order, with its delay between them",
			ID("route-sequence-words"), Trials(func(t *step.Trial) {
				// play returns the time before each colour, from the workflow's start or its last step.
				play := func(prompt string, want ...step.Effect) (waits []time.Duration) {
					defer t.UsingMesh("set_status_light")()
					t.Drain()
					mesh := t.FromNow().Within(10 * time.Second)
					id := startSequence(t, chat, prompt)
					last := mesh.Message(wire.Timeline, step.Fields{"command_id": id})
					for range want {
						waits = append(waits, stamp(mesh.Message(wire.RoleCommand(wire.Control), step.Fields{"action": "set_status_light"}))-stamp(last))
						last = mesh.Message(wire.Timeline, stepEnded)
					}
					Expect(listAutomations(t)).NotTo(ContainSubstring(id), "for %q", prompt)
					Expect(t.Effects()).To(HaveExactElements(want), "for %q", prompt)
					return waits
				}

				red, purple, off := step.Light(255, 0, 0), step.Light(180, 0, 255), step.Light(0, 0, 0)
				Expect(play("LED 7: red, red, next violet, red", red, purple, red)).To(HaveExactElements(about(0), about(time.Second), about(time.Second)))
				Expect(play("7号红灯两秒熄灭", red, off)).To(HaveExactElements(about(0), about(2*time.Second)))
			}))

		// These are too long to sit out, so they are read from the workflow that the board logs.
		It("reads a sequence's colours and its delay, each up to its limit, and says so when there is no room for it",
			ID("route-delays"), Restarts, Trials(func(t *step.Trial) {
				t.LeaveCoordinatorAlone()
				planned := func(prompt string) event.Payload {
					watch := t.FromNow()
					remove(t, startSequence(t, chat, prompt))
					logged := watch.Logs(wire.Coordinator, loggedWorkflow)
					if len(logged) == 0 {
						t.Skip("a Coordinator that logs the workflows that it creates")
					}
					return event.Payload(loggedWorkflow.FindString(logged[0]))
				}
				for _, row := range []struct {
					prompt string
					want   time.Duration
				}{
					{"LED red, wait 0s, blue", time.Second}, {"LED 7 red, blue after 600 Seconds", 10 * time.Minute}, {"LED sequence: red 601s blue", 10 * time.Minute},
					{"LED workflow: red 0 min blue", time.Minute}, {"LED first red 30M blue", 30 * time.Minute}, {"红灯31分钟蓝", 30 * time.Minute},
					{"红灯等待2分蓝", 2 * time.Minute}, {"红灯45秒蓝", 45 * time.Second}, {"红灯十秒蓝", 10 * time.Second},
					{"红灯一秒蓝", time.Second}, {"红灯二秒蓝", 2 * time.Second}, {"红灯三秒蓝", 3 * time.Second},
					{"先红灯蓝", time.Second}, {"红灯后蓝", time.Second}, {"红灯切换蓝", time.Second}, {"红灯变成蓝", time.Second},
				} {
					delay := planned(row.prompt).Get("steps.1.delay_ms").Int()
					Expect(time.Duration(delay)*time.Millisecond).To(Equal(row.want), "for %q", row.prompt)
				}

				By("naming all nine colours, in each language")
				var english, chinese, names []string
				for _, i := range t.Rand.Perm(len(palette)) {
					english, chinese = append(english, palette[i].english), append(chinese, palette[i].chinese)
					names = append(names, step.Quote(strings.ToLower(palette[i].english)))
				}
				for _, prompt := range []string{"LED: " + strings.Join(english, " then "), "灯：" + strings.Join(chinese, "再")} {
					Expect(planned(prompt).Get("steps.#.args.color").Raw).To(Equal("["+strings.Join(names[:capacity], ",")+"]"), "for %q", prompt)
				}

				By("filling the table of workflows")
				for range capacity {
					createWorkflow(t, pending())
				}
				Expect(chat.Ask("LED red, then blue").Reply).To(And(ContainSubstring("失败"), ContainSubstring("limit")))
			}))

		It("says that a routed command failed if the Guardian is silent", ID("route-blocked"), Restarts,
			FunctionFailure("The agent reports a command as sent that never was."),
			Trials(func(t *step.Trial) {
				t.PowerOff(wire.Guardian)
				// The model is not called, but its delay allows for the wait for the Guardian.
				turn := chat.Ask("Make the LED green.", llm.Response{Delay: time.Minute})
				Expect(turn.Reply).To(And(ContainSubstring("失败"), ContainSubstring("Guardian")))
				Expect(t.Effects()).To(BeEmpty())
			}))
	})
