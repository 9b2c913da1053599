package channel

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("The WebSocket gateway, at its limits", Needs(rig.NeedGateway, rig.NeedLLM, rig.NeedSimulation), func() {
	It("takes a long prompt from each of four clients, and frees the frames that it passes over", ID("gateway-four-clients"),
		FunctionFailure("A long prompt, or one from a fourth client, does not reach the agent whole."),
		Trials(func(t *step.Trial) {
			client := t.Rig.Gateway
			chats := []*step.Chat{t.GatewayChat(client), t.GatewayChat(newClient(t)), t.GatewayChat(newClient(t)), t.GatewayChat(newClient(t))}
			for i, c := range chats {
				prompt := step.Numbered(1000*i + 126)
				Expect(c.Ask(prompt, llm.Say("Heard."))).To(promptedWith(prompt))
			}

			checkHeap, watch := t.ExpectNoLeak(wire.Coordinator), t.FromNow()
			long := step.Args("").With("chat_id", chats[0].ID).With("content", step.Numbered(1000))
			for _, frame := range []string{"", string(long), string(long.With("type", "messages")), step.Numbered(1000)[1:]} {
				t.Must(client.Send(t.Context(), frame))
			}
			watch.Log(wire.Coordinator, invalidFrame)
			checkHeap()
			Expect(chats[0].Ask("Still there?", llm.Say("Yes."))).To(step.Answer("Yes."))
			Expect(turnsIn(t, chats[0])).To(Equal(2))
		}))
})
