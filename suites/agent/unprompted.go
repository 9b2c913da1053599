package agent

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/chat"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	heartbeatFile = "/spiffs/HEARTBEAT.md"
	heartbeatChat = "heartbeat"
	// noMessage is how the model declines a proactive check. The check's prompt names it.
	noMessage = "PROACTIVE_NO_MESSAGE"
)

func writeTasks(t *step.Trial, tasks string) {
	Expect(tool(t, "write_file", step.Path(heartbeatFile).With("content", tasks))).To(step.Return(`OK`))
}

// proactiveCheck triggers a check, which must come to this chat, and has the model answer it.
func proactiveCheck(t *step.Trial, target *step.Chat, answer string) step.Turn {
	triggered := *target
	triggered.Say = func(string) time.Duration {
		reply := t.Console(wire.Coordinator, "proactive_trigger")
		Expect(reply).To(step.Return(``))
		return reply.From
	}
	return triggered.Ask(noMessage, llm.Say(answer))
}

// textsSent waits for a chat to be sent a text, and returns all that it has been sent until then.
func textsSent(t *step.Trial, to *step.Chat, last string) (texts []string) {
	for watch := t.Past(); !slices.Contains(texts, last); {
		texts = append(texts, watch.Event("the text "+last, func(e *event.Event) bool {
			return e.Chat != nil && e.Origin == event.Node && e.Chat.ChatID == to.ID
		}).Chat.Text)
	}
	return texts
}

var _ = Describe("A turn that no user began", Needs(rig.NeedLLM, rig.NeedSimulation), func() {
	It("prompts the agent at a heartbeat only if HEARTBEAT.md has an open task", ID("heartbeat-tasks"), Restarts,
		FunctionFailure("A heartbeat misses an open task, or calls the model for none."),
		Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			Expect(console(t, "heartbeat_trigger")).To(ContainSubstring("no actionable"), "with no file")
			// In all, there are more rows than files that can be open at once.
			for _, done := range []string{"", " \t\n\r\n", "# Tasks\n  ## Today", "- [x] a", "* [x] b", "- [X] a\n", "\t* [X] b\n"} {
				writeTasks(t, done)
				Expect(console(t, "heartbeat_trigger")).To(ContainSubstring("no actionable"), "for %q", done)
			}

			heartbeat := t.Chat(step.SystemChannel)
			heartbeat.ID = heartbeatChat
			open := []string{"- [ ] water", "* [ ] water", "Water bed #2.", "- [x water", "# Tasks\n\n- [x] sow\n  - water\n- [x] weed\n"}
			for _, tasks := range open {
				writeTasks(t, tasks)
				heartbeat.Say = func(string) time.Duration {
					reply := t.Console(wire.Coordinator, "heartbeat_trigger")
					Expect(reply.Text).To(ContainSubstring("prompted"), "for %q", tasks)
					return reply.From
				}
				Expect(heartbeat.Ask(heartbeatFile, llm.Say("HEARTBEAT_OK")).Requests).To(HaveLen(1))
			}
			Expect(turnStarts(t, step.SystemChannel, heartbeatChat)).To(HaveLen(len(open)))
		}))

	It("aims proactive checks at the last user who wrote, and remembers that user after a reboot",
		ID("proactive-target"), Restarts,
		SafetyFailure("A proactive message can go to the wrong chat."),
		Trials(func(t *step.Trial) {
			target := func() string { return console(t, "proactive_status") }
			t.Ask("Hello.", llm.Say("Hello."))
			t.Chat(userChannel).Ask("Hello.", llm.Say("Hello."))
			Expect(target()).To(And(ContainSubstring("running=yes"), ContainSubstring("target=(none)")), "neither the system nor the console is a user")
			Expect(t.Console(wire.Coordinator, "proactive_trigger").Status).To(Equal("ESP_ERR_INVALID_STATE"))

			By("naming targets at the console")
			Expect(console(t, "proactive_set_target", "feishu")).To(ContainSubstring("Usage"))
			Expect(t.Console(wire.Coordinator, "proactive_set_target", "feishu", "").Status).To(Equal(invalidArg))
			for _, to := range [][2]string{{"websocket", "a-long-name"}, {"websocket", "a"}, {"feishu", "a"}} {
				Expect(t.Console(wire.Coordinator, "proactive_set_target", to[0], to[1])).To(step.Return(``))
				Expect(target()).To(MatchRegexp(`target=%s:%s(\s|$)`, to[0], to[1]))
			}

			By("having one user ask for a slow reading, and another write before it is back")
			ada, bob := t.Chat(chat.FeishuChannel), t.Chat(chat.FeishuChannel)
			unanswered := step.Command{Action: step.ReadClimate().Action, Role: wire.Sensor, Node: "nobody", TTLMS: 4000}
			ada.Ask("Is it warm?", llm.Use(step.MeshTool, t.Named(unanswered).Async()), llm.Say("I am asking."), llm.Say("Nobody knows."))
			bob.Ask("Hello.", llm.Say("Hello."))
			ada.NextTurn()
			Expect(target()).To(ContainSubstring("target=feishu:" + bob.ID))

			t.Reboot(wire.Coordinator)
			proactiveCheck(t, bob, "Take a coat.")
			textsSent(t, bob, "Take a coat.")
		}))

	It("sends what a proactive check has to say, with no notice, and nothing if it declines", ID("proactive-message"), Restarts,
		FunctionFailure("A proactive check sends what it should keep to itself, or the other way round."),
		Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			ada := t.Chat(chat.FeishuChannel)
			t.Console(wire.Coordinator, "proactive_set_target", ada.Channel, ada.ID)
			for _, declined := range []string{noMessage, " \t\r\n" + noMessage + " \t\r\n"} {
				Expect(proactiveCheck(t, ada, declined)).To(step.EndUnanswered(), "for %q", declined)
			}
			said := []string{"PROACTIVE", noMessage + " is wrong: it rains.", "Take a coat."}
			for _, text := range said {
				proactiveCheck(t, ada, text)
			}
			Expect(textsSent(t, ada, "Take a coat.")).To(Equal(said))

			By("asking the agent to say the same word in an ordinary turn")
			turn := ada.Ask("Say the word.", llm.Say(noMessage))
			Expect(turn).To(step.Answer(noMessage))
			Expect(onlyRequest(t, turn).Messages()).
				To(HaveExactElements(assistant(said[0]), assistant(said[1]), assistant(said[2]), user("Say the word.")))
		}))

	It("beats every half hour, and checks on the user after ten minutes and then hourly",
		ID("unprompted-periods"), Restarts, Lasts(71*time.Minute),
		FunctionFailure("Heartbeats or proactive checks do not come at their periods."),
		Trials(func(t *step.Trial) {
			t.LeaveCoordinatorAlone()
			writeTasks(t, "- [ ] water")
			t.Console(wire.Coordinator, "proactive_set_target", chat.FeishuChannel, "ada")
			Expect(console(t, "proactive_status")).To(ContainSubstring("interval_s=3600"))
			start := t.Rig.Recorder.Now()
			t.Pause(71 * time.Minute)

			// The timers began during the boot.
			first := func(d time.Duration) OmegaMatcher { return between(d-t.Rig.Dialect.BootPatience, d) }
			Expect(gaps(slices.Insert(turnStarts(t, step.SystemChannel, heartbeatChat), 0, start))).
				To(HaveExactElements(first(30*time.Minute), between(30*time.Minute, 30*time.Minute)))
			Expect(gaps(slices.Insert(turnStarts(t, chat.FeishuChannel, "ada"), 0, start))).
				To(HaveExactElements(first(10*time.Minute), between(time.Hour, time.Hour)))
		}))
})
