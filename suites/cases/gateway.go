package cases

import (
	"time"

	"github.com/coder/websocket"

	"meshbench/rig/event"
	"meshbench/suites/step"
)

// sendByGateway returns when the prompt was sent. The answer is read from the
// console like any other, since a board's gateway may never deliver it.
func (p *play) sendByGateway(chat string) time.Duration {
	ctx, cancel := p.Rig.Patiently(p.Context(), 0)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, "ws://"+p.board.Gateway+"/", nil) //nolint:bodyclose // the connection owns it
	if err != nil {
		p.Faultf("the console cannot carry the prompt, and the gateway does not answer: %v", err)
	}
	p.Cleanup(func() { _ = conn.CloseNow() })

	frame := step.Args("").With("type", "message").With("content", p.prompt).With("chat_id", chat)
	p.Stimulus("gateway: a prompt")
	sent := p.Rig.Recorder.Note(event.Event{Origin: event.Harness, Chat: &event.Chat{Channel: "websocket", ChatID: chat, Text: p.prompt}})
	p.Must(conn.Write(ctx, websocket.MessageText, []byte(frame)))
	return sent
}
