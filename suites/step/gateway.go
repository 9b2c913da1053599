package step

import (
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/chat"
)

// GatewayChat opens a chat through a client of the gateway.
func (t *Trial) GatewayChat(client *chat.Gateway) *Chat {
	ctx, cancel := t.Rig.Patiently(t.Context(), 0)
	defer cancel()
	if err := client.Connect(ctx, t.Board(wire.Coordinator).Gateway); err != nil {
		t.Failf("Expected the gateway to take a client, but %v", err)
	}
	c := t.Chat(chat.GatewayChannel)
	c.Say = func(prompt string) time.Duration {
		t.Stimulus("a prompt on the gateway")
		sent, err := client.Say(t.Context(), c.ID, prompt)
		if err != nil {
			t.Failf("Expected the gateway to take a prompt, but %v", err)
		}
		return sent
	}
	return c
}
