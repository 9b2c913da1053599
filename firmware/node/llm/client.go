package llm

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"meshbench/firmware/node/idf"
)

const (
	maxTokens    = 4096
	timeout      = 120 * time.Second
	responseSize = 1 << 20
	previewSize  = 160
	errorSize    = 500
	callIDSize   = 63
	toolNameSize = 31
)

// Settings are what the console can change between two calls.
type Settings struct{ Provider, Model, Key string }

// The settings of a board that has stored none.
const (
	DefaultProvider = "anthropic"
	DefaultModel    = "claude-opus-4-5"
)

// format is one vendor's way to spell a conversation and a reply.
type format interface {
	path() string
	authorize(header http.Header, key string)
	encode(model string, c Conversation) []byte
	decode(response gjson.Result) Reply
}

// Client makes one request per call, on a new connection, and never retries.
type Client struct {
	Log idf.Log
	// URL is the base that the format's path is added to.
	URL      string
	Settings func() Settings
	// MaxCalls is how many tool calls of a reply are kept.
	MaxCalls int
}

// Chat sends the conversation and returns the model's reply.
func (c *Client) Chat(ctx context.Context, conversation Conversation) (Reply, idf.Err) {
	settings := c.Settings()
	if settings.Key == "" {
		return Reply{}, idf.ErrInvalidState
	}
	var vendor format = anthropic{}
	if settings.Provider == "openai" {
		vendor = openAI{}
	}

	request := vendor.encode(settings.Model, conversation)
	c.Log.Infof("Calling LLM API with tools (provider: %s, model: %s, body: %d bytes)", settings.Provider, settings.Model, len(request))
	c.preview("LLM tools request", request)
	status, response, err := c.post(ctx, vendor, settings, request)
	if err != nil {
		c.Log.Errorf("HTTP request failed: %s", idf.ErrHTTPConnect)
		return Reply{}, idf.ErrHTTPConnect
	}
	c.preview("LLM tools raw response", response)
	switch {
	case status != http.StatusOK:
		c.Log.Errorf("API error %d: %s", status, idf.Cut(string(response), errorSize))
		return Reply{}, idf.Fail
	case !gjson.ValidBytes(response):
		c.Log.Errorf("Failed to parse API response JSON")
		return Reply{}, idf.Fail
	}
	return c.accept(vendor.decode(gjson.ParseBytes(response))), idf.OK
}

func (c *Client) post(ctx context.Context, vendor format, settings Settings, body []byte) (int, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(c.URL, "/")+vendor.path(), bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	vendor.authorize(request.Header, settings.Key)

	// A bare transport follows no redirect, which could carry the key elsewhere.
	transport := http.Transport{DisableKeepAlives: true, DisableCompression: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, responseSize))
	return response.StatusCode, answer, err
}

// accept cuts a reply to what the firmware's buffers hold.
func (c *Client) accept(reply Reply) Reply {
	reply.Calls = reply.Calls[:min(len(reply.Calls), c.MaxCalls)]
	for i, call := range reply.Calls {
		reply.Calls[i].ID, reply.Calls[i].Name = idf.Cut(call.ID, callIDSize), idf.Cut(call.Name, toolNameSize)
	}
	stop := "end_turn"
	if reply.WantsTools {
		stop = "tool_use"
	}
	c.Log.Infof("Response: %d bytes text, %d tool calls, stop=%s", len(reply.Text), len(reply.Calls), stop)
	return reply
}

func (c *Client) preview(label string, body []byte) {
	shown, more := body, ""
	if len(body) > previewSize {
		shown, more = body[:previewSize], " ..."
	}
	c.Log.Infof("%s (%d bytes): %s%s", label, len(body), bytes.ReplaceAll(shown, []byte("\n"), []byte(" ")), more)
}
