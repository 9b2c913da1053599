package llm

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
)

type openAI struct{}

type openAIRequest struct {
	Model      string          `json:"model"`
	MaxTokens  int             `json:"max_completion_tokens"`
	Messages   []openAIMessage `json:"messages"`
	Tools      []openAIEntry   `json:"tools,omitempty"`
	ToolChoice string          `json:"tool_choice,omitempty"`
}

type openAIMessage struct {
	Role       string        `json:"role"`
	ToolCallID string        `json:"tool_call_id,omitempty"`
	Content    string        `json:"content"`
	ToolCalls  []openAIEntry `json:"tool_calls,omitempty"`
}

// openAIEntry is a tool on offer, or a call of one.
type openAIEntry struct {
	ID       string         `json:"id,omitempty"`
	Type     string         `json:"type"`
	Function openAIFunction `json:"function"`
}

type openAIFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

func (openAI) path() string { return wire.OpenAIPath }

func (openAI) authorize(header http.Header, key string) { header.Set("Authorization", "Bearer "+key) }

func (openAI) encode(model string, c Conversation) []byte {
	request := openAIRequest{Model: model, MaxTokens: maxTokens, Messages: []openAIMessage{{Role: "system", Content: c.System}}}
	for _, said := range c.Said {
		request.Messages = append(request.Messages, openAIMessage{Role: said.Role, Content: said.Content})
	}
	for _, round := range c.Rounds {
		request.Messages = append(request.Messages, openAIRound(round)...)
	}
	for _, t := range c.Tools {
		function := openAIFunction{Name: t.Name, Description: t.Description, Parameters: t.Schema}
		request.Tools = append(request.Tools, openAIEntry{Type: "function", Function: function})
		request.ToolChoice = "auto"
	}
	return encode(request)
}

func openAIRound(round Round) []openAIMessage {
	messages := []openAIMessage{{Role: Assistant, Content: round.Reply.Text}}
	for i, call := range round.Reply.Calls {
		function := openAIFunction{Name: call.Name, Arguments: string(call.input())}
		messages[0].ToolCalls = append(messages[0].ToolCalls, openAIEntry{ID: call.ID, Type: "function", Function: function})
		messages = append(messages, openAIMessage{Role: "tool", ToolCallID: call.ID, Content: round.Results[i]})
	}
	return messages
}

func (openAI) decode(response gjson.Result) Reply {
	choice := response.Get("choices.0")
	reply := Reply{Text: choice.Get("message.content").Str}
	for _, call := range choice.Get("message.tool_calls").Array() {
		reply.Calls = append(reply.Calls, Call{
			ID: call.Get("id").Str, Name: call.Get("function.name").Str, Input: cmp.Or(call.Get("function.arguments").Str, "{}"),
		})
	}
	reply.WantsTools = len(reply.Calls) > 0 || choice.Get("finish_reason").Str == "tool_calls"
	return reply
}
