package channel

import (
	"cmp"
	"net/http"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/chat"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var invalidFrame = regexp.MustCompile(`^Invalid JSON from fd=`)

// newClient is a client besides the rig's own.
func newClient(t *step.Trial) *chat.Gateway {
	client := chat.NewGateway(t.Rig.Network, t.Rig.Recorder)
	DeferCleanup(client.Close)
	return client
}

// The specs that wait for a reply are Hardening, as a real release registers no client.
var _ = Describe("The WebSocket gateway", Needs(rig.NeedGateway, rig.NeedLLM), FunctionFailure("A prompt from the gateway does not reach the agent as it should."), func() {
	Context("with one client", func() {
		var c *step.Chat

		BeforeEach(EachTrial(func(t *step.Trial) { c = t.GatewayChat(t.Rig.Gateway) }))

		It("brings a Chinese prompt from the gateway to the model unchanged", ID("gateway-prompt"), Trials(func(*step.Trial) {
			const prompt = `你好，"ESPAgent"！🙂`
			turn := c.Ask(prompt, llm.Say("你好。"))
			Expect(turn).To(step.Answer("你好。"))
			Expect(turn).To(promptedWith(prompt))
		}))

		It("sends the client a notice, then the answer", ID("gateway-reply"), Hardening,
			FunctionFailure("A client of the gateway does not get its notice and its answer."),
			Trials(func(t *step.Trial) {
				const answer = "第一行\n\"第二行\""
				c.Ask("写两行。", llm.Say(answer))
				expectAnswers(t, c.ID, answer)
			}))

		It("sets the light from Chinese keywords, which the console cannot carry",
			ID("gateway-chinese-route"), Needs(rig.NeedToolRounds), Via(wire.Control), Trials(func(t *step.Trial) {
				done := t.UsingMesh("set_status_light")
				Expect(c.Ask("把状态灯设为蓝色", llm.Say("好了。")).Reply).To(HavePrefix("已通过 MQTT Mesh 下发命令"))
				Expect(c.NextTurn()).To(step.Answer("好了。"))
				done()
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 0, 255)))
			}))

		It("starts no turn for a frame that is not a message, and keeps the connection",
			ID("gateway-bad-frames"),
			HardeningFailure("A frame that is no message starts a turn, or ends the connection."),
			Trials(func(t *step.Trial) {
				By("sending frames that are not JSON, of another type, or without text")
				inChat := step.Args("").With("chat_id", c.ID)
				for _, frame := range []step.Args{
					`not JSON`, inChat.With("type", "response").With("content", "Hi."), inChat.With("type", "message").WithInt("content", 7),
				} {
					t.Must(t.Rig.Gateway.Send(t.Context(), string(frame)))
				}
				t.Past().Log(wire.Coordinator, invalidFrame)

				By("sending a message on the same connection")
				Expect(c.Ask("Still there?", llm.Say("Yes."))).To(step.Answer("Yes."))
				Expect(turnsIn(t, c)).To(Equal(1))
			}))
	})

	Context("with two clients", func() {
		It("answers each of two clients alone, and one after the other has gone",
			ID("gateway-two-clients"), Hardening,
			FunctionFailure("Two clients of the gateway do not each get their own answer."),
			Trials(func(t *step.Trial) {
				By("having each client ask in a chat of its own")
				visitor := newClient(t)
				resident, visit := t.GatewayChat(t.Rig.Gateway), t.GatewayChat(visitor)
				visit.Ask("I am Bob.", llm.Say("Hello, Bob."))
				toBob := expectAnswers(t, visit.ID, "Hello, Bob.")
				resident.Ask("I am Ada.", llm.Say("Hello, Ada."))
				expectAnswers(t, resident.ID, "Hello, Ada.")

				By("closing one of them")
				visitor.Close()
				Expect(visitor.Received()).To(Equal(toBob.Notices+len(toBob.Texts)), "a client was sent another's reply")

				resident.Ask("Has Bob left?", llm.Say("He has."))
				expectAnswers(t, resident.ID, "Hello, Ada.", "He has.")
			}))
	})

	Context("when the model or the connection fails", func() {
		It("tells the client when the model has failed", ID("gateway-apology"), Hardening,
			FunctionFailure("A client of the gateway is not told that the model failed."),
			Trials(func(t *step.Trial) {
				c := t.GatewayChat(t.Rig.Gateway)
				turn := c.Ask("Hello?", llm.Fail(http.StatusInternalServerError))
				Expect(turn).To(step.EndUnanswered())
				expectAnswers(t, c.ID, cmp.Or(turn.Reply, apology))
			}))

		It("takes up a chat again on a new connection", ID("gateway-reconnect"),
			FunctionFailure("A chat does not go on after its client reconnects."),
			Trials(func(t *step.Trial) {
				client := newClient(t)
				c := t.GatewayChat(client)
				c.Ask("我叫小明。", llm.Say("你好。"))
				client.Close()
				t.GatewayChat(client)
				Expect(c.Ask("我是谁？", llm.Say("小明。")).Requests).To(HaveExactElements(
					WithTransform(llm.Request.Messages, ContainElement(llm.Message{Role: "user", Text: "我叫小明。"}))))
			}))
	})
})
