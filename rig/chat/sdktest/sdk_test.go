// Package sdktest runs Feishu's own SDK against the stand-in. It is a module of its own,
// since the SDK takes over a minute to compile: see `make test-feishu`.
package sdktest

import (
	"context"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	lark "github.com/larksuite/oapi-sdk-go/v3"
	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher"
	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"
	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"

	"meshbench/rig/chat"
	"meshbench/rig/event"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

func standIn(t *testing.T) (*chat.Feishu, *record.Cursor) {
	t.Helper()
	recorder := record.New()
	feishu, err := chat.ListenFeishu(t.Context(), network.TCP{}, "127.0.0.1:0", recorder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = feishu.Close(), recorder.Close() })
	return feishu, new(recorder.Cursor())
}

func TestFeishusOwnSDKHearsEventsAcrossAReconnect(t *testing.T) {
	feishu, _ := standIn(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	heard := make(chan []string, 1)
	events := dispatcher.NewEventDispatcher("", "").OnP2MessageReceiveV1(func(_ context.Context, e *larkim.P2MessageReceiveV1) error {
		m := e.Event.Message
		heard <- []string{*m.MessageId, *e.Event.Sender.SenderId.OpenId, *m.ChatType, *m.ChatId, *m.MessageType, *m.Content}
		return nil
	})
	bot := larkws.NewClient("cli_test", "secret", larkws.WithDomain(feishu.URL()), larkws.WithEventHandler(events), larkws.WithLogLevel(larkcore.LogLevelError))
	go func() { _ = bot.Start(ctx) }()

	expectHeard := func(m chat.Message, want ...string) {
		t.Helper()
		if _, err := feishu.Deliver(ctx, m); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, <-heard); diff != "" {
			t.Error(diff)
		}
	}
	expectHeard(chat.Message{ID: "om_1", Sender: "ou_a", Text: `打开"灯"`}, "om_1", "ou_a", "p2p", "oc_direct", "text", `{"text":"打开\"灯\""}`)
	feishu.Drop()
	expectHeard(chat.Message{ID: "om_2", Sender: "ou_b", Group: "oc_lab", Text: "hi"}, "om_2", "ou_b", "group", "oc_lab", "text", `{"text":"hi"}`)
}

func TestFeishusOwnSDKSignsInAndSends(t *testing.T) {
	feishu, recorded := standIn(t)
	// The SDK keeps tokens by app id for the life of the process.
	client := lark.NewClient("cli_"+feishu.URL(), "secret", lark.WithOpenBaseUrl(feishu.URL()))
	body := larkim.NewCreateMessageReqBodyBuilder().ReceiveId("oc_lab").MsgType(larkim.MsgTypeText).Content(`{"text":"温度正常"}`).Build()
	response, err := client.Im.Message.Create(t.Context(), larkim.NewCreateMessageReqBuilder().ReceiveIdType("chat_id").Body(body).Build())
	if err != nil || !response.Success() || *response.Data.MessageId == "" {
		t.Fatalf("got %+v, %v", response, err)
	}
	events, err := recorded.Rest()
	if err != nil || len(events) != 1 {
		t.Fatalf("recorded %v, %v", events, err)
	}
	if diff := cmp.Diff(&event.Chat{Channel: "feishu", ChatID: "oc_lab", Text: "温度正常"}, events[0].Chat); diff != "" {
		t.Error(diff)
	}
}
