// Package gateway is the WebSocket chat channel.
package gateway

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

const (
	maxClients  = 4
	frameSize   = 256 << 10
	previewSize = 40
	patience    = 5 * time.Second
)

// Server takes prompts from clients, and sends each reply to the newest client
// in its chat.
type Server struct {
	Log     idf.Log
	Prompts bus.Queue
	// LosesReplies registers no client.
	LosesReplies bool

	mu       sync.Mutex
	accepted int
	clients  []*client
}

type client struct {
	conn   *websocket.Conn
	number int
	chatID string
}

// Serve accepts clients until ctx ends, then closes the listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	server := http.Server{
		Handler: http.HandlerFunc(s.talk), ReadHeaderTimeout: patience,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_ = server.Serve(listener) // it ends when it is closed
}

// Send delivers a reply.
func (s *Server) Send(ctx context.Context, chatID, text string) idf.Err {
	c := s.clientIn(chatID)
	if c == nil {
		s.Log.Warnf("No WS client with chat_id=%s", chatID)
		return idf.ErrNotFound
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	frame := tool.Args(`{"type":"response"}`).WithText("content", text).WithText("chat_id", chatID)
	if c.conn.Write(ctx, websocket.MessageText, []byte(frame)) != nil {
		s.Log.Warnf("Failed to send to %s: %s", chatID, idf.Fail)
		return idf.Fail
	}
	return idf.OK
}

func (s *Server) talk(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(frameSize)
	c, ok := s.admit(conn)
	if !ok {
		s.Log.Warnf("Max clients reached, rejecting fd=%d", c.number)
		return
	}
	defer s.release(c)
	for {
		_, frame, err := conn.Read(r.Context())
		if err != nil {
			return
		}
		s.receive(c, string(frame))
	}
}

func (s *Server) receive(c *client, frame string) {
	if !gjson.Valid(frame) {
		s.Log.Warnf("Invalid JSON from fd=%d", c.number)
		return
	}
	content := gjson.Get(frame, "content")
	if gjson.Get(frame, "type").Str != "message" || content.Type != gjson.String {
		return
	}
	chat := s.join(c, gjson.Get(frame, "chat_id").Str)
	s.Log.Infof("WS message from %s: %s...", chat.ID, idf.Cut(content.Str, previewSize))
	s.Prompts.Push(bus.Message{Chat: chat, Text: content.Str})
}

func (s *Server) admit(conn *websocket.Conn) (*client, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accepted++
	c := &client{conn: conn, number: s.accepted, chatID: "ws_unknown"}
	if s.LosesReplies {
		return c, true
	}
	if len(s.clients) >= maxClients {
		return c, false
	}
	c.chatID = fmt.Sprintf("ws_%d", c.number)
	s.clients = append(s.clients, c)
	s.Log.Infof("Client connected: %s (fd=%d)", c.chatID, c.number)
	return c, true
}

func (s *Server) release(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.clients, c); i >= 0 {
		s.clients = slices.Delete(s.clients, i, i+1)
		s.Log.Infof("Client disconnected: %s", c.chatID)
	}
}

// join moves a client to the chat that it names, if it names one.
func (s *Server) join(c *client, chatID string) bus.Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	if chatID == "" {
		return bus.NewChat(bus.WebSocket, c.chatID)
	}
	chat := bus.NewChat(bus.WebSocket, chatID)
	if !s.LosesReplies {
		c.chatID = chat.ID
	}
	return chat
}

func (s *Server) clientIn(chatID string) *client {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range slices.Backward(s.clients) {
		if c.chatID == chatID {
			return c
		}
	}
	return nil
}
