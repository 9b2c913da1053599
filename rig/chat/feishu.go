package chat

import (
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
)

// Feishu stands in for the parts of Feishu's open API that a bot uses. It takes
// any credentials that are not empty, and records none.
type Feishu struct {
	recorder *record.Recorder
	listener net.Listener
	http     *http.Server
	stop     context.CancelFunc
	token    string

	mu sync.Mutex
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
	f := &Feishu{recorder: recorder, listener: listener, stop: stop, token: "t-" + recorder.Token("feishu"), changed: make(chan struct{})}
	routes := http.NewServeMux()
	routes.Handle("POST "+wire.FeishuEndpointPath, api(f.endpoint))
	routes.Handle("POST "+wire.FeishuTokenPath, api(f.signIn))
	routes.Handle("POST "+wire.FeishuMessagePath, api(f.takeMessage))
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

// api answers a JSON request with JSON.
type api func(r *http.Request, body gjson.Result) string

func (a api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessageBytes))
	if err != nil {
		http.Error(w, "POST at most 1 MiB", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, a(r, gjson.ParseBytes(body)))
}

func refusal(code int, why string) string {
	return fmt.Sprintf(`{"code":%d,"msg":%s}`, code, quote(why))
}

func quote(text string) string { return string(gjson.AppendJSONString(nil, text)) }

func (f *Feishu) endpoint(r *http.Request, body gjson.Result) string {
	if body.Get("AppID").Str == "" || body.Get("AppSecret").Str == "" {
		return refusal(badCredentials, "AppID and AppSecret are required")
	}
	return fmt.Sprintf(`{"code":0,"msg":"ok","data":{"URL":%s,"ClientConfig":%s}}`,
		quote(fmt.Sprintf("ws://%s/ws?device_id=1&service_id=%d", r.Host, serviceID)), clientConfig)
}

func (f *Feishu) signIn(_ *http.Request, body gjson.Result) string {
	if body.Get("app_id").Str == "" || body.Get("app_secret").Str == "" {
		return refusal(badCredentials, "app_id and app_secret are required")
	}
	return fmt.Sprintf(`{"code":0,"msg":"ok","tenant_access_token":%s,"expire":7200}`, quote(f.token))
}

func (f *Feishu) takeMessage(r *http.Request, body gjson.Result) string {
	receiver, text := body.Get("receive_id").Str, gjson.Get(body.Get("content").Str, "text")
	kind := "chat_id"
	if strings.HasPrefix(receiver, "ou_") {
		kind = "open_id"
	}
	switch {
	case r.Header.Get("Authorization") != "Bearer "+f.token:
		return refusal(badToken, "the access token is not valid")
	case r.URL.Query().Get("receive_id_type") != kind:
		return refusal(badParameter, "receive_id_type does not fit receive_id")
	case body.Get("msg_type").Str != "text" || text.Type != gjson.String:
		return refusal(badParameter, "content is not a text message")
	}
	note(f.recorder, event.Node, FeishuChannel, receiver, text.Str)
	return fmt.Sprintf(`{"code":0,"msg":"success","data":{"message_id":"om_%s"}}`, f.recorder.Token("message"))
}
