// Package chat is the user's end of the agent's chat channels: a client of its
// WebSocket gateway, and a stand-in for Feishu. Both record what is said.
package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"meshbench/rig/event"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

// The channels, as the firmware names them.
const (
	GatewayChannel = "websocket"
	FeishuChannel  = "feishu"
)

const (
	maxMessageBytes = 1 << 20
	// pingPatience bounds the check of a connection, which a rebooted board may ignore.
	pingPatience = 2 * time.Second
)

// Gateway is one client of a board's WebSocket gateway, for one goroutine's use.
type Gateway struct {
	network  network.Network
	recorder *record.Recorder
	conn     *websocket.Conn
	closed   chan struct{}
	received atomic.Int64
}

type gatewayFrame struct {
	Type    string `json:"type"`
	Content string `json:"content"`
	ChatID  string `json:"chat_id,omitempty"`
}

// NewGateway returns a client that is not yet connected.
func NewGateway(on network.Network, recorder *record.Recorder) *Gateway {
	return &Gateway{network: on, recorder: recorder}
}

// Connect dials "host:port", unless the last connection still answers. A board
// has four slots for clients, and does not free that of one which leaves.
func (g *Gateway) Connect(ctx context.Context, address string) error {
	if g.conn != nil && g.answers(ctx) {
		return nil
	}
	g.Close()
	dial := func(ctx context.Context, _, address string) (net.Conn, error) { return g.network.Dial(ctx, address) }
	direct := &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial}}}
	conn, _, err := websocket.Dial(ctx, "ws://"+address+"/", direct) //nolint:bodyclose // Dial owns the body
	if err != nil {
		return fmt.Errorf("gateway: %w", err)
	}
	conn.SetReadLimit(maxMessageBytes)
	g.conn, g.closed = conn, make(chan struct{})
	go g.listen()
	return nil
}

// Say sends a prompt, and returns when it was sent. With no chat id, the board picks one.
func (g *Gateway) Say(ctx context.Context, chatID, prompt string) (time.Duration, error) {
	frame, err := json.Marshal(gatewayFrame{Type: "message", Content: prompt, ChatID: chatID})
	if err != nil {
		return 0, err
	}
	sent := note(g.recorder, event.Harness, GatewayChannel, chatID, prompt)
	return sent, g.conn.Write(ctx, websocket.MessageText, frame)
}

// Send sends a frame as it is.
func (g *Gateway) Send(ctx context.Context, frame string) error {
	note(g.recorder, event.Harness, GatewayChannel, "", frame)
	return g.conn.Write(ctx, websocket.MessageText, []byte(frame))
}

// Received counts the frames that this client has been sent.
func (g *Gateway) Received() int { return int(g.received.Load()) }

// Close drops the connection, if there is one.
func (g *Gateway) Close() {
	if g.conn != nil {
		_ = g.conn.CloseNow()
		<-g.closed
		g.conn = nil
	}
}

func (g *Gateway) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pingPatience)
	defer cancel()
	return g.conn.Ping(ctx) == nil
}

func (g *Gateway) listen() {
	defer close(g.closed)
	defer func() { _ = g.conn.CloseNow() }()
	for {
		_, data, err := g.conn.Read(context.Background())
		if err != nil {
			return
		}
		g.received.Add(1)
		var frame gatewayFrame
		if json.Unmarshal(data, &frame) != nil || frame.Type != "response" {
			frame = gatewayFrame{Content: string(data)} // kept as evidence, in no chat
		}
		note(g.recorder, event.Node, GatewayChannel, frame.ChatID, frame.Content)
	}
}

func note(recorder *record.Recorder, origin event.Origin, channel, chatID, text string) time.Duration {
	return recorder.Note(event.Event{Origin: origin, Chat: &event.Chat{Channel: channel, ChatID: chatID, Text: text}})
}
