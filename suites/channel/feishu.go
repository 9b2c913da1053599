package channel

import (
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

// reconnectDelay is the longest that a board leaves its connection down: 10 s,
// and 30 s more in releases that put off dialling after a call of the model.
const reconnectDelay = 40 * time.Second

// feishuChat is a Feishu chat.
type feishuChat struct {
	*step.Chat
	// last is the message that was sent last, and the template for the next.
	last chat.Message
}

func deliver(t *step.Trial, m chat.Message) time.Duration {
	t.Stimulus("a Feishu message")
	ctx, cancel := t.Rig.Patiently(t.Context(), reconnectDelay)
	defer cancel()
	sent, err := t.Rig.Feishu.Deliver(ctx, m)
	if err != nil {
		t.Failf("Expected a Feishu message to be taken, but %v", err)
	}
	return sent
}

// openFeishuChat begins a chat with a new user, in a group unless that is "".
func openFeishuChat(t *step.Trial, group string) *feishuChat {
	c := &feishuChat{Chat: t.Chat(chat.FeishuChannel), last: chat.Message{Sender: "ou_" + t.NewID(), Group: group}}
	c.ID = c.last.ChatID()
	c.Say = func(prompt string) time.Duration {
		c.last.ID, c.last.Text = "om_"+t.NewID(), prompt
		if group != "" {
			c.last.Text = "@_user_1 " + prompt
		}
		return deliver(t, c.last)
	}
	return c
}

var _ = Describe("The Feishu channel", Needs(rig.NeedFeishu), FunctionFailure("A Feishu message is not handled or answered as it should be."), func() {
	Context("when a user writes to the agent", Needs(rig.NeedLLM), func() {
		It("answers a direct Feishu message in Chinese, to its sender",
			ID("feishu-direct"), Timed, Minor, Trials(func(t *step.Trial) {
				c := openFeishuChat(t, "")
				turn := c.Ask("你是谁？", llm.Say(`我是 "ESPAgent"。`))
				Expect(turn).To(promptedWith("你是谁？"))
				t.Measure(turn.Through(expectAnswers(t, c.ID, `我是 "ESPAgent"。`)))
			}))

		It("answers in the group where it was mentioned, and hides the mention from the model",
			ID("feishu-group"), Trials(func(t *step.Trial) {
				c := openFeishuChat(t, "oc_"+t.NewID())
				Expect(c.Ask("大家好", llm.Say("你们好"))).To(promptedWith("大家好"))
				expectAnswers(t, c.ID, "你们好")
			}))

		It("reads the Sensor for a Chinese request, and sends the summary to the same user",
			ID("feishu-reading"), Needs(rig.NeedToolRounds), Via(wire.Sensor), Thorough, Trials(func(t *step.Trial) {
				reading, c := t.FreshClimate(), openFeishuChat(t, "")
				defer t.UsingMesh(step.ReadClimate().Action)()
				first := c.Ask("读取湿度", llm.Say("湿度正常。"))
				Expect(append(first.Requests, c.NextTurn().Requests...)).
					To(HaveExactElements(WithTransform(llm.Request.Prompt, MatchRegexp(reading))))
				Expect(awaitMessages(t, c.ID, 2).Texts).To(HaveExactElements(HavePrefix("已通过 MQTT Mesh 下发命令"), "湿度正常。"))
			}))
	})

	Context("when an event is repeated, or has no text", Needs(rig.NeedLLM), func() {
		var c *feishuChat

		BeforeEach(EachTrial(func(t *step.Trial) { c = openFeishuChat(t, "") }))

		It("acknowledges a repeated event without a second turn, but answers the same words sent anew",
			ID("feishu-duplicate"), Trials(func(t *step.Trial) {
				By("sending two messages")
				c.Ask("在吗？", llm.Say("在。"))
				repeated := c.last
				c.Ask("真的？", llm.Say("真的。"))

				By("repeating the first one's event")
				deliver(t, repeated)

				By("sending its words as a new message")
				Expect(c.Ask("在吗？", llm.Say("还在。"))).To(step.Answer("还在。"))
				c.Ask("再见", llm.Say("再见。"))
				expectAnswers(t, c.ID, "在。", "真的。", "还在。", "再见。")
			}))

		It("acknowledges a picture or a bare mention, and starts no turn", ID("feishu-not-text"), Trials(func(t *step.Trial) {
			deliver(t, chat.Message{ID: "om_" + t.NewID(), Sender: c.ID, Kind: "image", Text: "a caption"})
			deliver(t, chat.Message{ID: "om_" + t.NewID(), Sender: c.ID, Text: "@_user_1 "})
			Expect(c.Ask("看到了吗？", llm.Say("没有。"))).To(step.Answer("没有。"))
			Expect(turnsIn(t, c.Chat)).To(Equal(1))
		}))

		It("dials again when its connection is cut, and still knows an event that Feishu then repeats",
			ID("feishu-reconnect"), Slow, Trials(func(t *step.Trial) {
				c.Ask("第一句", llm.Say("一"))
				t.Rig.Feishu.Drop()
				deliver(t, c.last)
				c.Ask("第二句", llm.Say("二"))
				expectAnswers(t, c.ID, "一", "二")
			}))
	})

	Context("when an answer is long", Needs(rig.NeedLLM), func() {
		It("sends a long answer in pieces of 4096 bytes", ID("feishu-long-reply"), Trials(func(t *step.Trial) {
			c, answer := openFeishuChat(t, ""), strings.Repeat("0123456789", 410)
			c.Ask("Count.", llm.Say(answer))
			expectAnswers(t, c.ID, answer[:4096], answer[4096:])
		}))

		It("does not cut a character in two between pieces",
			ID("feishu-long-chinese-reply"), Hardening,
			FunctionFailure("A long answer is split in the middle of a character."),
			Trials(func(t *step.Trial) {
				c, answer := openFeishuChat(t, ""), strings.Repeat("温", 1400)
				c.Ask("说很多。", llm.Say(answer))
				pieces := awaitMessages(t, c.ID, 2).Texts
				// Each piece is shown by itself, so halves that would fit together are damage too.
				for _, piece := range pieces {
					Expect(strings.Trim(piece, "温")).To(BeEmpty(), "A character was damaged")
				}
				Expect(strings.Join(pieces, "")).To(HaveLen(len(answer)))
			}))
	})

	Context("as the mesh and the console see it", func() {
		It("tells the mesh of each message that comes in",
			ID("feishu-announced"), Needs(rig.NeedLLM, rig.NeedCoordinator, rig.NeedBroker), Hardening,
			FunctionFailure("The mesh is not told of a message that came in from Feishu."),
			Trials(func(t *step.Trial) {
				c := openFeishuChat(t, "")
				c.Ask("你好", llm.Say("你好。"))
				Expect(t.Past().Message(wire.Dispatch, step.Fields{"event": "feishu_inbound", "message_id": c.last.ID})).
					To(step.Have(step.Fields{"chat_id": c.ID, "text_preview": "你好", "text_len": "6"}))
			}))

		It("sends a Feishu message from the console", ID("feishu-send"), Trials(func(t *step.Trial) {
			group := "oc_" + t.NewID()
			Expect(t.Console(wire.Coordinator, "feishu_send", group, "The bench is up.")).To(step.Return(``))
			Expect(awaitMessages(t, group, 1).Texts).To(HaveExactElements("The bench is up."))
		}))
	})
})
