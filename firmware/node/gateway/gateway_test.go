package gateway_test

import (
	"io"
	"net"
	"testing"

	"github.com/coder/websocket"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/gateway"
	"meshbench/firmware/node/idf"
)

func TestFourClientsGetTheirOwnRepliesAndAFifthNone(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &gateway.Server{Log: idf.Boot(io.Discard).Log("ws"), Prompts: bus.NewQueue()}
	go server.Serve(t.Context(), listener)
	dial := func() *websocket.Conn {
		conn, _, err := websocket.Dial(t.Context(), "ws://"+listener.Addr().String(), nil)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.CloseNow() })
		return conn
	}

	clients := map[string]*websocket.Conn{}
	for range 4 {
		conn := dial()
		if err := conn.Write(t.Context(), websocket.MessageText, []byte(`{"type":"message","content":"你好"}`)); err != nil {
			t.Fatal(err)
		}
		clients[(<-server.Prompts).Chat.ID] = conn
	}
	if _, _, err := dial().Read(t.Context()); err == nil || len(clients) != 4 {
		t.Fatalf("%d chats, and a fifth client got %v", len(clients), err)
	}
	for chatID, conn := range clients {
		server.Send(t.Context(), chatID, "好")
		if _, frame, err := conn.Read(t.Context()); string(frame) != `{"type":"response","content":"好","chat_id":"`+chatID+`"}` {
			t.Errorf("%s got %s, %v", chatID, frame, err)
		}
	}
}
