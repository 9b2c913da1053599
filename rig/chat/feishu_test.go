package chat_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig/chat"
	"meshbench/rig/event"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

// standIn serves a stand-in, and returns what lists the messages that bots have sent to it.
func standIn(t *testing.T) (feishu *chat.Feishu, received func() []event.Chat) {
	t.Helper()
	recorder := record.New()
	cursor := recorder.Cursor()
	feishu, err := chat.ListenFeishu(t.Context(), network.TCP{}, "127.0.0.1:0", recorder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = feishu.Close(), recorder.Close() })
	return feishu, func() (messages []event.Chat) {
		events, err := cursor.Rest()
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range events {
			if e.Origin == event.Node {
				messages = append(messages, *e.Chat)
			}
		}
		return messages
	}
}

func post(t *testing.T, url, token, body string) gjson.Result {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return gjson.ParseBytes(answer)
}

func TestFeishuTakesOnlyWellFormedMessages(t *testing.T) {
	feishu, received := standIn(t)
	signIn := feishu.URL() + "/open-apis/auth/v3/tenant_access_token/internal"
	if answer := post(t, signIn, "", `{"app_id":"cli_a"}`); answer.Get("code").Int() == 0 {
		t.Errorf("signed in without a secret: %s", answer)
	}
	token := post(t, signIn, "", `{"app_id":"cli_a","app_secret":"s"}`).Get("tenant_access_token").Str

	const hello = `{"receive_id":"ou_1","msg_type":"text","content":"{\"text\":\"你好\"}"}`
	for _, c := range []struct {
		name, token, idType, body string
		taken                     bool
	}{
		{"wrong token", "t-stale", "open_id", hello, false},
		{"a user taken for a group", token, "chat_id", hello, false},
		{"content that is not JSON in a string", token, "open_id", `{"receive_id":"ou_1","msg_type":"text","content":{"text":"a"}}`, false},
		{"well formed", token, "open_id", hello, true},
	} {
		answer := post(t, feishu.URL()+"/open-apis/im/v1/messages?receive_id_type="+c.idType, c.token, c.body)
		if taken := answer.Get("code").Raw == "0"; taken != c.taken {
			t.Errorf("%s: got %s", c.name, answer)
		}
	}
	if diff := cmp.Diff([]event.Chat{{Channel: "feishu", ChatID: "ou_1", Text: "你好"}}, received()); diff != "" {
		t.Error(diff)
	}
}

func TestFeishuSaysWhyAMessageWasNotTaken(t *testing.T) {
	feishu, _ := standIn(t)
	message := chat.Message{ID: "om_1", Sender: "ou_1", Text: "hello"}
	ended, end := context.WithCancel(t.Context())
	end()
	if _, err := feishu.Deliver(ended, message); err == nil || !strings.Contains(err.Error(), "did not connect") {
		t.Errorf("with no bot: %v", err)
	}

	url := post(t, feishu.URL()+"/callback/ws/endpoint", "", `{"AppID":"cli_a","AppSecret":"s"}`).Get("data.URL").Str
	silent, _, err := websocket.Dial(t.Context(), url, nil) //nolint:bodyclose // Dial owns the body
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.CloseNow() }()
	ctx, giveUp := context.WithTimeout(t.Context(), time.Minute)
	go func() {
		defer giveUp()
		_, _, _ = silent.Read(ctx)
	}()
	if _, err := feishu.Deliver(ctx, message); err == nil || !strings.Contains(err.Error(), "did not acknowledge") {
		t.Errorf("with a bot that only reads: %v", err)
	}
}

func TestFeishuKeepsToItsTerms(t *testing.T) {
	const login, hello = `{"app_id":"cli_a","app_secret":"s"}`, `{"receive_id":"ou_1","msg_type":"text","content":"{\"text\":\"a\"}"}`
	for name, c := range map[string]struct {
		terms            chat.Terms
		signedIn, posted bool
	}{
		"its own credentials":   {chat.Terms{AppID: "cli_a", AppSecret: "s"}, true, true},
		"another secret":        {chat.Terms{AppID: "cli_a", AppSecret: "t"}, false, false},
		"another app":           {chat.Terms{AppID: "cli_b", AppSecret: "s"}, false, false},
		"a token that ran out":  {chat.Terms{TokenLife: -time.Second}, true, false},
		"a chat without a seat": {chat.Terms{Barred: true}, true, false},
	} {
		feishu, received := standIn(t)
		feishu.Offer(c.terms)
		token := post(t, feishu.URL()+wire.FeishuTokenPath, "", login).Get("tenant_access_token").Str
		post(t, feishu.URL()+wire.FeishuMessagePath+"?receive_id_type=open_id", token, hello)
		got := []bool{feishu.Calls(chat.SignIn)[0].Accepted, feishu.Calls(chat.Post)[0].Accepted, len(received()) == 1}
		if diff := cmp.Diff([]bool{c.signedIn, c.posted, c.posted}, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
