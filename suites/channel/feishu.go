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

// reconnectDelay is the longest that a board leaves its connection down.
const reconnectDelay = 10 * time.Second

// thread is a Feishu chat.
type thread struct {
	*step.Chat
	// last is the message that was sent last, and the pattern for the next.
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

// open begins a chat with a new user, in a group unless that is "".
func open(t *step.Trial, group string) *thread {
	th := &thread{Chat: t.Chat(chat.FeishuChannel), last: chat.Message{Sender: "ou_" + t.NewID(), Group: group}}
	th.ID = th.last.ChatID()
	th.Say = func(prompt string) time.Duration {
		th.last.ID, th.last.Text = "om_"+t.NewID(), prompt
		if group != "" {
			th.last.Text = "@_user_1 " + prompt
		}
		return deliver(t, th.last)
	}
	return th
}

var onFeishu = Needs(rig.NeedFeishu, rig.NeedLLM)

var _ = Describe("feishu", func() {
	It("answers a direct Feishu message in Chinese, to its sender", ID("feishu-direct"), onFeishu, Timed, Minor, Trials(func(t *step.Trial) {
		th := open(t, "")
		turn := th.Ask("你是谁？", llm.Say(`我是 "ESPAgent"。`))
		Expect(turn.Requests).To(HaveExactElements(WithTransform(llm.Request.Prompt, Equal("你是谁？"))))
		t.Measure(turn.Through(expectAnswers(t, th.ID, `我是 "ESPAgent"。`)))
	}))

	It("answers in the group where it was mentioned, and hides the mention from the model", ID("feishu-group"), onFeishu, Trials(func(t *step.Trial) {
		th := open(t, "oc_"+t.NewID())
		Expect(th.Ask("大家好", llm.Say("你们好")).Requests).To(HaveExactElements(WithTransform(llm.Request.Prompt, Equal("大家好"))))
		expectAnswers(t, th.ID, "你们好")
	}))

	It("reads the Sensor for a Chinese request, and sends the summary to the same user", ID("feishu-reading"), onFeishu, Needs(rig.NeedToolRounds), Via(wire.Sensor), Thorough, Trials(func(t *step.Trial) {
		reading, th := t.FreshClimate(), open(t, "")
		defer t.UsingMesh(step.ReadClimate().Action)()
		first := th.Ask("读取湿度", llm.Say("湿度正常。"))
		Expect(append(first.Requests, th.NextTurn().Requests...)).To(HaveExactElements(WithTransform(llm.Request.Prompt, MatchRegexp(reading))))
		summary := afterNotice(t, "湿度正常。")
		texts := hear(t, th.ID, 1+len(summary)).Texts
		Expect(texts[0]).To(HavePrefix("已通过 MQTT Mesh 下发命令"))
		Expect(texts[1:]).To(Equal(summary))
	}))

	It("acknowledges a repeated event without a second turn, but answers the same words sent anew", ID("feishu-duplicate"), onFeishu, Trials(func(t *step.Trial) {
		th := open(t, "")
		th.Ask("在吗？", llm.Say("在。"))
		repeated := th.last
		th.Ask("真的？", llm.Say("真的。"))
		deliver(t, repeated)
		Expect(th.Ask("在吗？", llm.Say("还在。"))).To(step.Answer("还在。"))
		th.Ask("再见", llm.Say("再见。"))
		expectAnswers(t, th.ID, "在。", "真的。", "还在。", "再见。")
	}))

	It("acknowledges a picture or a bare mention, and starts no turn", ID("feishu-not-text"), onFeishu, Trials(func(t *step.Trial) {
		th := open(t, "")
		deliver(t, chat.Message{ID: "om_" + t.NewID(), Sender: th.ID, Kind: "image", Text: "a caption"})
		deliver(t, chat.Message{ID: "om_" + t.NewID(), Sender: th.ID, Text: "@_user_1 "})
		Expect(th.Ask("看到了吗？", llm.Say("没有。"))).To(step.Answer("没有。"))
		Expect(turnsIn(t, th.Chat)).To(Equal(1))
	}))

	It("dials again when its connection is cut, and still knows an event that Feishu then repeats", ID("feishu-reconnect"), onFeishu, Slow, Trials(func(t *step.Trial) {
		th := open(t, "")
		th.Ask("第一句", llm.Say("一"))
		t.Rig.Feishu.Drop()
		deliver(t, th.last)
		th.Ask("第二句", llm.Say("二"))
		expectAnswers(t, th.ID, "一", "二")
	}))

	It("sends a long answer in pieces of 4096 bytes", ID("feishu-long-reply"), onFeishu, Trials(func(t *step.Trial) {
		th, answer := open(t, ""), strings.Repeat("0123456789", 410)
		th.Ask("Count.", llm.Say(answer))
		pieces := afterNotice(t, answer[:4096], answer[4096:])
		Expect(hear(t, th.ID, len(pieces)).Texts).To(Equal(pieces))
	}))

	It("does not cut a character in two between pieces", ID("feishu-long-chinese-reply"), onFeishu, Hardening, Trials(func(t *step.Trial) {
		th, answer := open(t, ""), strings.Repeat("温", 1400)
		th.Ask("说很多。", llm.Say(answer))
		notices := len(afterNotice(t))
		pieces := hear(t, th.ID, notices+2).Texts[notices:]
		// Each piece is shown by itself, so halves that would fit together are damage too.
		for _, piece := range pieces {
			Expect(strings.Trim(piece, "温")).To(BeEmpty(), "A character was damaged")
		}
		Expect(strings.Join(pieces, "")).To(HaveLen(len(answer)))
	}))

	It("tells the mesh of each message that comes in", ID("feishu-announced"), onFeishu, Needs(rig.NeedCoordinator, rig.NeedBroker), Hardening, Trials(func(t *step.Trial) {
		th := open(t, "")
		th.Ask("你好", llm.Say("你好。"))
		Expect(t.Past().Message(wire.Dispatch, step.Fields{"event": "feishu_inbound", "message_id": th.last.ID})).
			To(step.Have(step.Fields{"chat_id": th.ID, "text_preview": "你好", "text_len": "6"}))
	}))

	It("sends a Feishu message from the console", ID("feishu-send"), Needs(rig.NeedFeishu), Trials(func(t *step.Trial) {
		group := "oc_" + t.NewID()
		Expect(t.Console(wire.Coordinator, "feishu_send", group, "The bench is up.")).To(step.Return(``))
		Expect(hear(t, group, 1).Texts).To(HaveExactElements("The bench is up."))
	}))
})
