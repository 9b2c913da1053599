package chat

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

// Feishu's own codes for a request that it refuses.
const (
	badCredentials = 10003
	badToken       = 99991663
	badParameter   = 230001
	notInChat      = 230002
)

// Feishu stands in for the parts of Feishu's open API that a bot uses. It records
// no credentials.
type Feishu struct {
	recorder *record.Recorder
	listener net.Listener
	http     *http.Server
	stop     context.CancelFunc

	mu    sync.Mutex
	terms Terms
	calls []Call
	// expiries holds when each access token runs out.
	expiries map[string]time.Duration
	// link is the newest long connection, or nil; changed is closed when it changes.
	link     *link
	changed  chan struct{}
	sequence uint64
}

// ListenFeishu serves on address, "host:port", where port 0 picks a free one.
func ListenFeishu(ctx context.Context, on network.Network, address string, recorder *record.Recorder) (*Feishu, error) {
	listener, err := on.Listen(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("stand-in for Feishu: %w", err)
	}
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	f := &Feishu{recorder: recorder, listener: listener, stop: stop, expiries: map[string]time.Duration{}, changed: make(chan struct{})}
	routes := http.NewServeMux()
	routes.Handle("POST "+wire.FeishuEndpointPath, f.api(Locate, f.endpoint))
	routes.Handle("POST "+wire.FeishuTokenPath, f.api(SignIn, f.signIn))
	routes.Handle("POST "+wire.FeishuMessagePath, f.api(Post, f.takeMessage))
	routes.HandleFunc("GET /ws", f.connect)
	f.http = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return serving }}
	go func() { _ = f.http.Serve(listener) }() // it ends only on Close
	return f, nil
}

// URL is the base that a node is given in place of Feishu's.
func (f *Feishu) URL() string { return "http://" + f.listener.Addr().String() }

// Close stops serving, and drops the long connections.
func (f *Feishu) Close() error {
	f.stop()
	return f.http.Close()
}

// api serves JSON requests with answer, which is called under the lock.
func (f *Feishu) api(kind CallKind, answer func(r *http.Request, body gjson.Result) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessageBytes))
		if err != nil {
			http.Error(w, "POST at most 1 MiB", http.StatusBadRequest)
			return
		}
		var reply string
		f.mu.Lock()
		if !f.terms.Down {
			reply = answer(r, gjson.ParseBytes(body))
		}
		f.noteCall(kind, gjson.Get(reply, "code").Raw == "0")
		f.mu.Unlock()
		if reply == "" {
			panic(http.ErrAbortHandler) // which hangs up
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, reply)
	}
}

func refusal(code int, why string) string {
	return fmt.Sprintf(`{"code":%d,"msg":%s}`, code, quote(why))
}

func quote(text string) string { return string(gjson.AppendJSONString(nil, text)) }

func (f *Feishu) endpoint(r *http.Request, body gjson.Result) string {
	if !f.terms.admit(body.Get("AppID").Str, body.Get("AppSecret").Str) {
		return refusal(badCredentials, "AppID or AppSecret is not valid")
	}
	return fmt.Sprintf(`{"code":0,"msg":"ok","data":{"URL":%s,"ClientConfig":%s}}`,
		quote(fmt.Sprintf("ws://%s/ws?device_id=1&service_id=%d", r.Host, serviceID)), f.terms.clientConfig())
}

func (f *Feishu) signIn(_ *http.Request, body gjson.Result) string {
	if !f.terms.admit(body.Get("app_id").Str, body.Get("app_secret").Str) {
		return refusal(badCredentials, "app_id or app_secret is not valid")
	}
	token, life := "t-"+f.recorder.Token("feishu"), cmp.Or(f.terms.TokenLife, usualTokenLife)
	f.expiries[token] = f.recorder.Now() + life
	return fmt.Sprintf(`{"code":0,"msg":"ok","tenant_access_token":%s,"expire":%.0f}`, quote(token), life.Seconds())
}

func (f *Feishu) takeMessage(r *http.Request, body gjson.Result) string {
	receiver, content := body.Get("receive_id").Str, body.Get("content").Str
	text, kind := gjson.Get(content, "text"), "chat_id"
	if strings.HasPrefix(receiver, "ou_") {
		kind = "open_id"
	}
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case !isBearer || f.expiries[token] <= f.recorder.Now():
		return refusal(badToken, "the access token is not valid")
	case r.URL.Query().Get("receive_id_type") != kind:
		return refusal(badParameter, "receive_id_type does not fit receive_id")
	case body.Get("msg_type").Str != "text" || text.Type != gjson.String:
		return refusal(badParameter, "content is not a text message")
	case f.terms.Barred:
		return refusal(notInChat, "the bot is not in the chat")
	}
	note(f.recorder, event.Node, FeishuChannel, receiver, text.Str)
	return fmt.Sprintf(`{"code":0,"msg":"success","data":{"message_id":"om_%s","body":{"content":%s}}}`, f.recorder.Token("message"), quote(content))
}
