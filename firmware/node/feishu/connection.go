package feishu

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/wire"
)

const (
	retryDelay       = 5 * time.Second
	defaultPing      = 120 * time.Second
	defaultReconnect = 30 * time.Second
	maxReconnect     = 10 * time.Second
	frameSize        = 1 << 20
)

// Run keeps the long connection open until ctx ends.
func (b *Bot) Run(ctx context.Context) {
	if !b.isConfigured() {
		b.log().Warnf("Feishu not configured, skipping WebSocket start")
		return
	}
	for pause := time.Duration(0); idf.Delay(ctx, pause); {
		pause = b.connect(ctx)
	}
}

// connect serves one connection, and returns how long to wait before the next.
func (b *Bot) connect(ctx context.Context) time.Duration {
	answer, err := b.call(ctx, wire.FeishuEndpointPath, "", b.signIn("AppID", "AppSecret"))
	if err != nil {
		b.log().Errorf("WS config request failed: %v", err)
		return retryDelay
	}
	endpoint, err := url.Parse(answer.Get("data.URL").Str)
	if err != nil {
		b.log().Errorf("Invalid WS config response")
		return retryDelay
	}
	conn, _, err := websocket.Dial(ctx, endpoint.String(), &websocket.DialOptions{HTTPClient: &http.Client{Transport: direct()}}) //nolint:bodyclose // Dial owns the body
	if err != nil {
		b.log().Warnf("Feishu WS start failed: %s", idf.Fail)
		return retryDelay
	}
	b.log().Infof("Feishu WS connected")

	config := answer.Get("data.ClientConfig")
	link := &connection{Conn: conn}
	link.service, _ = strconv.ParseUint(endpoint.Query().Get("service_id"), 10, 64)
	link.pingInterval.Store(int64(seconds(config.Get("PingInterval"), defaultPing)))
	b.serve(ctx, link)

	pause := defaultReconnect
	if asked := config.Get("ReconnectInterval"); asked.Exists() {
		pause = min(max(seconds(asked, 0), b.Release.FeishuMinReconnect), maxReconnect)
	}
	b.log().Warnf("Feishu WS disconnected, restarting client in %dms", pause.Milliseconds())
	return pause
}

type connection struct {
	*websocket.Conn
	service      uint64
	pingInterval atomic.Int64
}

func (b *Bot) serve(ctx context.Context, link *connection) {
	defer func() { _ = link.CloseNow() }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go link.keepAlive(ctx)
	link.SetReadLimit(frameSize)
	for {
		_, data, err := link.Read(ctx)
		if err != nil {
			return
		}
		frame, err := wire.DecodeFeishuFrame(data)
		switch kind := frame.Header("type"); {
		case err != nil:
			b.log().Warnf("WS frame parse failed")
		case kind == "pong":
			link.pingInterval.Store(int64(seconds(gjson.GetBytes(frame.Payload, "PingInterval"), time.Duration(link.pingInterval.Load()))))
		case kind == "event":
			b.receive(gjson.ParseBytes(frame.Payload))
			frame.Payload = []byte(`{"code":200}`)
			link.send(ctx, frame)
		}
	}
}

func (c *connection) keepAlive(ctx context.Context) {
	for pause := time.Duration(0); idf.Delay(ctx, pause); pause = max(time.Duration(c.pingInterval.Load()), time.Second) {
		c.send(ctx, wire.FeishuFrame{Service: c.service, Headers: []wire.FeishuHeader{{Key: "type", Value: "ping"}}})
	}
}

func (c *connection) send(ctx context.Context, frame wire.FeishuFrame) {
	_ = c.Write(ctx, websocket.MessageBinary, frame.Encode()) // the reader notices a broken connection
}
