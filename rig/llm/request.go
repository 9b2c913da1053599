package llm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// Format is one of the two APIs that the firmware speaks, named as its
// set_model_provider command names them.
type Format string

// The two formats.
const (
	Anthropic Format = "anthropic"
	OpenAI    Format = "openai"
)

func formatOf(path string) Format {
	if strings.HasSuffix(path, wire.OpenAIPath) {
		return OpenAI
	}
	return Anthropic
}

// Request is what the agent asked of the model, read alike from either format.
type Request struct {
	Format Format
	Body   event.Payload
}

// RequestIn reads a recorded request.
func RequestIn(recorded *event.LLM) Request {
	return Request{Format: formatOf(recorded.Path), Body: recorded.Body}
}

// Message is a plain text in the conversation.
type Message struct{ Role, Text string }

// ToolResult is a tool's text on its way back to the model.
type ToolResult struct{ CallID, Text string }

// System is the system prompt.
func (r Request) System() string {
	if r.Format == OpenAI {
		return r.Body.Text(`messages.#(role=="system").content`)
	}
	return r.Body.Text("system")
}

// chatID is the chat that the system prompt names, or "" if that was cut off.
func (r Request) chatID() string {
	_, rest, _ := strings.Cut(r.System(), "- source_chat_id: ")
	if id, _, whole := strings.Cut(rest, "\n"); whole {
		return id
	}
	return ""
}

// Tools names the tools that the model is offered.
func (r Request) Tools() []string {
	path := "tools.#.name"
	if r.Format == OpenAI {
		path = "tools.#.function.name"
	}
	var names []string
	for _, name := range r.Body.Get(path).Array() {
		names = append(names, name.Str)
	}
	return names
}

// Messages returns the user's and the assistant's plain texts, oldest first.
func (r Request) Messages() []Message {
	var messages []Message
	for _, message := range r.Body.Get("messages").Array() {
		role := message.Get("role").Str
		if text := textOf(message.Get("content")); text != "" && (role == "user" || role == "assistant") {
			messages = append(messages, Message{Role: role, Text: text})
		}
	}
	return messages
}

// Prompt is the last thing that the user said.
func (r Request) Prompt() string {
	for _, message := range slices.Backward(r.Messages()) {
		if message.Role == "user" {
			return message.Text
		}
	}
	return ""
}

// ToolResults returns the results of this turn's tool calls so far, in order.
func (r Request) ToolResults() []ToolResult {
	var results []ToolResult
	for _, message := range r.Body.Get("messages").Array() {
		content := message.Get("content")
		if r.Format == OpenAI && message.Get("role").Str == "tool" {
			results = append(results, ToolResult{CallID: message.Get("tool_call_id").Str, Text: textOf(content)})
		}
		if r.Format == Anthropic && content.IsArray() {
			for _, block := range content.Get(`#(type=="tool_result")#`).Array() {
				results = append(results, ToolResult{CallID: block.Get("tool_use_id").Str, Text: textOf(block.Get("content"))})
			}
		}
	}
	return results
}

// GomegaString keeps a failure message to the part of a request that changes.
func (r Request) GomegaString() string {
	return fmt.Sprintf("%s request with messages %q and tool results %q", r.Format, r.Messages(), r.ToolResults())
}

// textOf reads content that is a string or a list of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Get(`#(type=="text")#.text`).Array() {
		text.WriteString(part.Str)
	}
	return text.String()
}
