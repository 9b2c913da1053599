// Package llm calls a language model over HTTP, in Anthropic's format or OpenAI's.
package llm

import (
	"bytes"
	"encoding/json"
)

// The speakers of a conversation.
const (
	User      = "user"
	Assistant = "assistant"
)

// Conversation is all that one request tells the model.
type Conversation struct {
	System string
	// Said is the chat so far, ending with the prompt.
	Said []PlainMessage
	// Rounds is what the model has done about the prompt.
	Rounds []Round
	Tools  []Tool
}

// PlainMessage is one plain message.
type PlainMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Round is a reply that called tools, with one result for each call.
type Round struct {
	Reply   Reply
	Results []string
}

// Reply is the model's answer.
type Reply struct {
	Text  string
	Calls []Call
	// WantsTools is false for a final answer, whose calls are to be ignored.
	WantsTools bool
}

// Call is the model's request to run a tool.
type Call struct {
	ID, Name string
	// Input should be a JSON object, but is whatever the model sent.
	Input string
}

// Tool is an entry in the list offered to the model, as Anthropic's format has it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Family      string          `json:"family,omitempty"`
	Risk        string          `json:"risk,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

// input is the call's arguments as they are echoed to the model.
func (c Call) input() json.RawMessage {
	if !json.Valid([]byte(c.Input)) {
		return json.RawMessage("{}")
	}
	return json.RawMessage(c.Input)
}

// encode writes JSON as cJSON does, leaving <, > and & alone.
func encode[T string | []anthropicBlock | anthropicRequest | openAIRequest](value T) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // these types hold only text and valid JSON
	return bytes.TrimSpace(text.Bytes())
}
