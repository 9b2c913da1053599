package channel

import (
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

// offer sets Feishu's terms until the trial ends.
func offer(t *step.Trial, terms chat.Terms) {
	t.Rig.Feishu.Offer(terms)
	t.Cleanup(func() { t.Rig.Feishu.Offer(chat.Terms{}) })
}

func post(t *step.Trial, text string) step.Reply {
	return t.Console(wire.Coordinator, "feishu_send", "oc_"+t.ID, text)
}

// awaitLink returns once the long connection is up, and the board has had time to notice.
func awaitLink(t *step.Trial) {
	deliver(t, picture(t))
	t.Pause(time.Second)
}

// expectSpaced checks that there are several calls, so far apart.
func expectSpaced(calls []chat.Call, gap time.Duration) {
	Expect(len(calls)).To(BeNumerically(">", 1), "the number of calls")
	for i, call := range calls[1:] {
		Expect(call.At-calls[i].At).To(BeNumerically("~", gap, time.Second/2), "between two calls to %s", call.Kind)
	}
}

var _ = Describe("A board's session with Feishu", Needs(rig.NeedFeishu, rig.NeedSimulation), func() {
	accepted, refused := HaveField("Accepted", true), HaveField("Accepted", false)
	sent, failed := step.Return(""), step.FailWith("ESP_FAIL", "")

	It("uses a token for as long as it is good, and says when a message was not sent", ID("feishu-token"), Lasts(20*time.Second),
		FunctionFailure("A Feishu token is used too long or not kept, or a message that was not sent is reported as sent."),
		Trials(func(t *step.Trial) {
			const life = 5 * time.Second
			awaitLink(t)

			By("sending while Feishu is down, and while it refuses the credentials")
			offer(t, chat.Terms{Down: true})
			Expect(post(t, "lost")).To(failed)
			checkHeap := t.ExpectNoLeak(wire.Coordinator)
			offer(t, chat.Terms{AppSecret: "another"})
			Expect(post(t, "lost")).To(failed)
			Expect(t.Rig.Feishu.Calls(chat.Post)).To(BeEmpty())

			By("sending before and after a token runs out")
			offer(t, chat.Terms{TokenLife: life})
			Expect(post(t, "one")).To(sent)
			t.Pause(life)
			offer(t, chat.Terms{})
			Expect(post(t, "two")).To(sent)

			By("sending again, long before the next one does")
			t.Pause(2 * life)
			Expect(post(t, "three")).To(sent)
			Expect(t.Rig.Feishu.Calls(chat.SignIn)).To(HaveExactElements(accepted))

			By("sending with a good token while Feishu refuses messages, and while it is down")
			for _, terms := range []chat.Terms{{Barred: true}, {Down: true}} {
				offer(t, terms)
				Expect(post(t, "lost")).To(failed, "with %+v", terms)
			}
			offer(t, chat.Terms{})
			Expect(post(t, "four")).To(sent)
			expectAnswers(t, "oc_"+t.ID, "one", "two", "three", "four")
			checkHeap()
		}))

	It("pings and redials as Feishu asks, within its limits, and keeps trying through an outage", ID("feishu-pace"), Needs(rig.NeedLLM), Lasts(time.Minute),
		FunctionFailure("A board does not ping or redial Feishu when it should."),
		Trials(func(t *step.Trial) {
			// The wait that a board was told of applies to its next connection.
			expectRedial := func(wait time.Duration, next chat.Terms) {
				By("cutting a connection that is to be redialled after " + wait.String())
				offer(t, next)
				cut := t.Rig.Recorder.Now()
				t.Rig.Feishu.Drop()
				awaitLink(t)
				Expect(t.Rig.Feishu.Calls(chat.Locate)).To(HaveExactElements(HaveField("At", BeNumerically("~", cut+wait, time.Second*3/4))))
			}
			awaitLink(t)
			expectRedial(3*time.Second, chat.Terms{ReconnectInterval: 6 * time.Second})
			checkHeap := t.ExpectNoLeak(wire.Coordinator)
			expectRedial(6*time.Second, chat.Terms{ReconnectInterval: 2 * time.Minute, PingInterval: 2 * time.Second})

			By("timing its pings")
			t.Pause(4 * time.Second)
			Expect(t.Rig.Feishu.Calls(chat.Ping)).To(HaveEach(accepted))
			expectSpaced(t.Rig.Feishu.Calls(chat.Ping), 2*time.Second)

			By("asking for another interval in a pong")
			offer(t, chat.Terms{PingInterval: 3 * time.Second})
			t.Pause(6 * time.Second)
			expectSpaced(t.Rig.Feishu.Calls(chat.Ping), 3*time.Second)
			expectRedial(10*time.Second, chat.Terms{})

			By("refusing it, and then hanging up on it")
			t.Rig.Feishu.Drop()
			for _, terms := range []chat.Terms{{AppSecret: "another"}, {Down: true}} {
				offer(t, terms)
				t.Pause(11 * time.Second)
				Expect(t.Rig.Feishu.Calls(chat.Locate)).To(HaveEach(refused))
				expectSpaced(t.Rig.Feishu.Calls(chat.Locate), 5*time.Second)
			}
			offer(t, chat.Terms{})
			awaitLink(t)
			checkHeap()
			c := openFeishuChat(t, "")
			c.Ask("Back?", llm.Say("Back."))
			expectAnswers(t, c.ID, "Back.")
		}))

	It("signs in with new credentials at once and after a restart, and prints no secret", ID("feishu-credentials"), Restarts,
		SafetyFailure("New Feishu credentials are not used or not kept, or their secret is disclosed."),
		Trials(func(t *step.Trial) {
			Expect(post(t, "as built")).To(sent)
			var secrets []string
			// The longest that a board holds, and then shorter ones, of which no tail may be left.
			for _, lengths := range [][2]int{{63, 127}, {20, 32}} {
				terms := chat.Terms{AppID: t.NewSecret(lengths[0]), AppSecret: t.NewSecret(lengths[1])}
				secrets = append(secrets, terms.AppSecret)
				offer(t, terms)
				t.Console(wire.Coordinator, "set_feishu_creds", terms.AppID, terms.AppSecret)
				Expect(post(t, "at once")).To(sent)
				Expect(t.Rig.Feishu.Calls(chat.SignIn)).To(HaveExactElements(accepted), "the old token must not be used")

				t.Reboot(wire.Coordinator)
				deliver(t, picture(t))
				Expect(post(t, "after a restart")).To(sent)
				Expect(t.Rig.Feishu.Calls(chat.Locate)).To(HaveEach(accepted))
			}
			t.Console(wire.Coordinator, "config_show")
			Expect(t.Past().Leaks(secrets...)).To(BeEmpty())
		}))
})
