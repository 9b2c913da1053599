// Package bus carries prompts from the chat channels to the agent, and its
// replies back.
package bus

import (
	"context"
	"time"

	"meshbench/firmware/node/idf"
)

// The channels that a reply can be delivered on.
const (
	System    = "system"
	WebSocket = "websocket"
	Feishu    = "feishu"
)

const (
	depth       = 16
	patience    = time.Second
	channelSize = 15
	chatIDSize  = 95
)

// Chat addresses one conversation.
type Chat struct{ Channel, ID string }

// NewChat cuts an address to the sizes that a message holds.
func NewChat(channel, id string) Chat {
	return Chat{Channel: idf.Cut(channel, channelSize), ID: idf.Cut(id, chatIDSize)}
}

// String is the address as the log prints it.
func (c Chat) String() string { return c.Channel + ":" + c.ID }

// Message is a prompt or a reply.
type Message struct {
	Chat Chat
	Text string
	// MeshResult marks a prompt that reports an asynchronous command's outcome.
	MeshResult bool
}

// Queue holds the messages that travel one way.
type Queue chan Message

// NewQueue returns an empty queue.
func NewQueue() Queue { return make(Queue, depth) }

// Push adds a message, and fails if the queue stays full for a second.
func (q Queue) Push(message Message) idf.Err {
	select {
	case q <- message:
		return idf.OK
	case <-time.After(patience):
		return idf.ErrNoMem
	}
}

// Drain hands messages to handle, one at a time, until ctx ends.
func (q Queue) Drain(ctx context.Context, handle func(context.Context, Message)) {
	for {
		select {
		case message := <-q:
			handle(ctx, message)
		case <-ctx.Done():
			return
		}
	}
}

type chatKey struct{}

// WithChat marks work as done on behalf of a chat.
func WithChat(ctx context.Context, chat Chat) context.Context {
	return context.WithValue(ctx, chatKey{}, chat)
}

// ChatOf returns the chat that work is done for, if any.
func ChatOf(ctx context.Context) (Chat, bool) {
	chat, ok := ctx.Value(chatKey{}).(Chat)
	return chat, ok
}
