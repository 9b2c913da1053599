package chat

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

const serviceID = 7

// Message is something that a Feishu user sends to the bot.
type Message struct {
	ID string
	// Sender is an open id, which starts "ou_". Group starts "oc_", and is empty
	// for a direct message.
	Sender, Group string
	// Kind is Feishu's message_type, which is "text" if empty.
	Kind, Text string
	// Event is the event's type, if it is not that of a new message.
	Event string
	// Extra is protobuf that goes before the frame's own fields, as a later Feishu might add.
	Extra []byte
}

// ChatID is where the bot is expected to reply.
func (m Message) ChatID() string { return cmp.Or(m.Group, m.Sender) }

func (m Message) payload() []byte {
	chatType := "group"
	if m.Group == "" {
		chatType = "p2p"
	}
	return fmt.Appendf(nil, `{"schema":"2.0","header":{"event_id":%[1]s,"event_type":%[7]s},`+
		`"event":{"sender":{"sender_id":{"open_id":%[2]s},"sender_type":"user"},`+
		`"message":{"message_id":%[1]s,"chat_id":%[3]s,"chat_type":"%[4]s","message_type":%[5]s,"content":%[6]s}}}`,
		quote(m.ID), quote(m.Sender), quote(cmp.Or(m.Group, "oc_direct")), chatType, quote(cmp.Or(m.Kind, "text")),
		quote(`{"text":`+quote(m.Text)+`}`), quote(cmp.Or(m.Event, "im.message.receive_v1")))
}

// link is one long connection.
type link struct {
	conn *websocket.Conn
	acks chan wire.FeishuFrame
}

// Deliver sends a message, and waits for the bot to acknowledge it. Like Feishu,
// it waits for a connection, and sends again if that is replaced first. It
// returns when the message was last sent. Only one call may be under way.
func (f *Feishu) Deliver(ctx context.Context, m Message) (sent time.Duration, err error) {
	for missing := "connect"; ; {
		current, changed, sequence := f.attempt()
		// A log id takes all 64 bits.
		frame := wire.FeishuFrame{Sequence: sequence, LogID: ^sequence, Service: serviceID, Method: 1, Payload: m.payload(), Headers: []wire.FeishuHeader{
			{Key: "type", Value: "event"}, {Key: "message_id", Value: m.ID}, {Key: "sum", Value: "1"}, {Key: "seq", Value: "0"},
		}}
		var acks <-chan wire.FeishuFrame
		if current != nil {
			missing = "acknowledge it"
			acks, sent = current.acks, note(f.recorder, event.Harness, FeishuChannel, m.ChatID(), m.Text)
			current.send(ctx, slices.Concat(m.Extra, frame.Encode()))
		}
		if awaitAck(ctx, acks, changed, frame) {
			return sent, nil
		}
		if ctx.Err() != nil {
			return sent, fmt.Errorf("the bot did not %s: %w", missing, context.Cause(ctx))
		}
	}
}

func awaitAck(ctx context.Context, acks <-chan wire.FeishuFrame, changed <-chan struct{}, frame wire.FeishuFrame) bool {
	for {
		select {
		case ack := <-acks:
			if acknowledges(ack, frame) {
				return true
			}
		case <-changed:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// acknowledges reports whether a frame is another one sent back, with success for its payload.
func acknowledges(ack, frame wire.FeishuFrame) bool {
	return ack.Sequence == frame.Sequence && ack.LogID == frame.LogID && ack.Service == frame.Service && ack.Method == frame.Method &&
		ack.Header("message_id") == frame.Header("message_id") && gjson.GetBytes(ack.Payload, "code").Int() == http.StatusOK
}

// Send puts any bytes on the long connection, as one message, and reports whether there is one.
func (f *Feishu) Send(ctx context.Context, data []byte) bool {
	current, _, _ := f.attempt()
	if current != nil {
		current.send(ctx, data)
	}
	return current != nil
}

// Drop cuts the long connection, as a network fault would.
func (f *Feishu) Drop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replace(nil)
}

func (f *Feishu) attempt() (current *link, changed <-chan struct{}, sequence uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sequence++
	return f.link, f.changed, f.sequence
}

// replace closes the last connection, which a board that rebooted leaves open.
func (f *Feishu) replace(next *link) {
	if f.link != nil {
		_ = f.link.conn.CloseNow()
	}
	close(f.changed)
	f.link, f.changed = next, make(chan struct{})
}

func (f *Feishu) connect(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	const lateAcks = 16
	l := &link{conn: conn, acks: make(chan wire.FeishuFrame, lateAcks)}
	f.mu.Lock()
	f.replace(l)
	f.mu.Unlock()

	f.listen(r.Context(), l)

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.link == l {
		f.replace(nil)
	}
}

func (f *Feishu) listen(ctx context.Context, l *link) {
	for {
		_, data, err := l.conn.Read(ctx)
		if err != nil {
			return
		}
		frame, err := wire.DecodeFeishuFrame(data)
		switch {
		case err != nil:
			return
		case frame.Header("type") == "ping":
			l.send(ctx, f.pong(frame).Encode())
		case len(l.acks) < cap(l.acks):
			l.acks <- frame
		}
	}
}

func (f *Feishu) pong(ping wire.FeishuFrame) wire.FeishuFrame {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.noteCall(Ping, ping.Service == serviceID && ping.Method == 0)
	return wire.FeishuFrame{Service: serviceID, Headers: []wire.FeishuHeader{{Key: "type", Value: "pong"}}, Payload: []byte(f.terms.clientConfig())}
}

func (l *link) send(ctx context.Context, data []byte) {
	_ = l.conn.Write(ctx, websocket.MessageBinary, data) // listen notices a broken connection
}
