package llm

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
)

type anthropic struct{}

type anthropicRequest struct {
	Model     string             `json:"model"`
	MaxTokens int                `json:"max_tokens"`
	System    string             `json:"system"`
	Messages  []anthropicMessage `json:"messages"`
	Tools     []Tool             `json:"tools,omitempty"`
}

type anthropicMessage struct {
	Role string `json:"role"`
	// Content is a string or a list of blocks.
	Content json.RawMessage `json:"content"`
}

type anthropicBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   *string         `json:"content,omitempty"`
}

func (anthropic) path() string { return wire.AnthropicPath }

func (anthropic) authorize(header http.Header, key string) {
	header.Set("x-api-key", key)
	header.Set("anthropic-version", "2023-06-01")
}

func (anthropic) encode(model string, c Conversation) []byte {
	request := anthropicRequest{Model: model, MaxTokens: maxTokens, System: c.System, Tools: c.Tools}
	for _, said := range c.Said {
		request.Messages = append(request.Messages, anthropicMessage{said.Role, encode(said.Content)})
	}
	for _, round := range c.Rounds {
		var asked, answered []anthropicBlock
		if round.Reply.Text != "" {
			asked = append(asked, anthropicBlock{Type: "text", Text: round.Reply.Text})
		}
		for i, call := range round.Reply.Calls {
			asked = append(asked, anthropicBlock{Type: "tool_use", ID: call.ID, Name: call.Name, Input: call.input()})
			answered = append(answered, anthropicBlock{Type: "tool_result", ToolUseID: call.ID, Content: &round.Results[i]})
		}
		request.Messages = append(request.Messages,
			anthropicMessage{Assistant, encode(asked)}, anthropicMessage{User, encode(answered)})
	}
	return encode(request)
}

func (anthropic) decode(response gjson.Result) Reply {
	reply := Reply{WantsTools: response.Get("stop_reason").Str == "tool_use"}
	for _, block := range response.Get("content").Array() {
		switch block.Get("type").Str {
		case "text":
			reply.Text += block.Get("text").Str
		case "tool_use":
			reply.Calls = append(reply.Calls, Call{
				ID: block.Get("id").Str, Name: block.Get("name").Str, Input: cmp.Or(block.Get("input|@ugly").Raw, "{}"),
			})
		}
	}
	return reply
}
