package channel

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/encoding/protowire"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/chat"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// picture is a message that a board acknowledges, and starts no turn for.
func picture(t *step.Trial) chat.Message {
	return chat.Message{ID: "om_" + t.NewID(), Sender: "ou_" + t.ID, Kind: "image"}
}

// unknownFields is protobuf with a field of each wire type, under numbers that a frame does not use.
func unknownFields() (data []byte) {
	data = protowire.AppendVarint(protowire.AppendTag(data, 20, protowire.VarintType), 1<<40)
	data = protowire.AppendFixed64(protowire.AppendTag(data, 21, protowire.Fixed64Type), 1<<64-1)
	data = protowire.AppendString(protowire.AppendTag(data, 22, protowire.BytesType), "json")
	return protowire.AppendFixed32(protowire.AppendTag(data, 23, protowire.Fixed32Type), 1<<32-1)
}

func promptedWith(prompt string) OmegaMatcher {
	return HaveField("Requests", HaveExactElements(WithTransform(llm.Request.Prompt, Equal(prompt))))
}

var _ = Describe("Feishu's events", Needs(rig.NeedFeishu, rig.NeedLLM, rig.NeedWholeFirmware), Slow, FunctionFailure("A Feishu event is misread, or is answered though it should not be."), func() {
	It("passes over what is no new message, and knows a repeat after 63 others", ID("feishu-other-events"), Trials(func(t *step.Trial) {
		c := openFeishuChat(t, "")
		c.Ask("First.", llm.Say("One."))
		first := c.last
		checkHeap := t.ExpectNoLeak(wire.Coordinator)

		By("sending frames that are cut short, empty or of another type")
		framed := func(kind, payload string) []byte {
			return wire.FeishuFrame{Method: 1, Headers: []wire.FeishuHeader{{Key: "type", Value: kind}}, Payload: []byte(payload)}.Encode()
		}
		message := step.Args(`{"event":{"message":{}}}`).With("event.message.chat_id", c.ID)
		saying := func(content string) string { return string(message.With("event.message.content", content)) }
		whole := framed("event", saying(`{"text":"Hello."}`))
		for _, data := range [][]byte{
			whole[:len(whole)-1], whole[:12], {0x08, 0x80}, unknownFields()[:12], wire.FeishuFrame{}.Encode(),
			framed("card", saying(`{"text":"Hello."}`)), framed("event", ""), framed("event", "not JSON"), framed("event", "{}"),
			framed("event", string(message)), framed("event", saying("not JSON")), framed("event", saying(`{"text":7}`)),
		} {
			Expect(t.Rig.Feishu.Send(t.Context(), data)).To(BeTrue(), "the connection must stay up")
		}

		By("sending 63 pictures, and the first message again")
		for range 63 {
			deliver(t, picture(t))
		}
		deliver(t, first)
		deliver(t, chat.Message{ID: "om_" + t.NewID(), Sender: c.ID, Text: "Recalled.", Event: "im.message.recalled_v1"})
		checkHeap()

		By("sending two more, with fields that the board does not know, and each again")
		c.last.Extra = unknownFields()
		c.Ask("Second.", llm.Say("Two."))
		second := c.last
		c.Ask("Third.", llm.Say("Three."))
		deliver(t, second)
		deliver(t, c.last)
		c.Ask("Last.", llm.Say("Four."))
		expectAnswers(t, c.ID, "One.", "Two.", "Three.", "Four.")
		Expect(turnsIn(t, c.Chat)).To(Equal(4))
	}))

	It("carries long texts whole both ways, and tells the mesh only how they begin", ID("feishu-long-texts"),
		Needs(rig.NeedCoordinator, rig.NeedBroker), Trials(func(t *step.Trial) {
			const preview, piece = 128, 4096
			c, coordinator := openFeishuChat(t, "oc_"+t.NewID()), t.Board(wire.Coordinator).Identity()
			var pieces []string
			// The longest prompt comes in three parts of the board's buffer.
			for _, size := range []struct{ prompt, answer int }{{preview, piece}, {preview + 1, 2*piece + 1}, {5000, 1}} {
				By(fmt.Sprintf("asking in %d bytes, for an answer of %d", size.prompt, size.answer))
				prompt, answer := step.Numbered(size.prompt), step.Numbered(size.answer)
				Expect(c.Ask(prompt, llm.Say(answer))).To(promptedWith(prompt))
				for part := range slices.Chunk([]byte(answer), piece) {
					pieces = append(pieces, string(part))
				}
				expectAnswers(t, c.ID, pieces...)

				shown := prompt[:preview]
				if len(prompt) > preview {
					shown += "..."
				}
				for _, topic := range []wire.Topic{t.EventsOf(wire.Coordinator), wire.Dispatch, wire.Timeline} {
					Expect(t.Past().Message(topic, step.Fields{"event": "feishu_inbound", "message_id": c.last.ID})).To(step.Have(step.Fields{
						"node_id": coordinator.NodeID, "role": string(coordinator.Role), "channel": chat.FeishuChannel,
						"chat_id": c.ID, "sender_id": c.last.Sender, "text_preview": shown, "text_len": fmt.Sprint(size.prompt),
					}), string(topic))
				}
			}

			By("putting space between the mention and the words")
			say := c.Say
			c.Say = func(prompt string) time.Duration { return say(" \n" + prompt) }
			Expect(c.Ask("Ask @_user_1 too.", llm.Say("I will."))).To(promptedWith("Ask @_user_1 too."))
		}))
})
