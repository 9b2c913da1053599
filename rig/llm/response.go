package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Response is what the scripted model does when it is called.
type Response struct {
	Text  string `yaml:"say"`
	Calls []Call `yaml:"calls"`

	// Status, if set, is an HTTP error to send instead.
	Status int `yaml:"status"`
	// Body, if set, is sent as it is, whichever format was asked for.
	Body string `yaml:"body"`
	// Cut drops the connection halfway through the body.
	Cut bool `yaml:"cut"`
	// Delay is how long the model thinks.
	Delay time.Duration `yaml:"delay"`

	// From, if set, makes the response when the call comes, and may take up to Within.
	From   func(context.Context, Request) Response `yaml:"-" json:"-"`
	Within time.Duration                           `yaml:"-" json:"-"`
}

// Call asks the agent to run a tool.
type Call struct {
	Tool string `yaml:"tool"`
	// Args is JSON text. In the OpenAI format it need not be well formed.
	Args string `yaml:"args"`
}

// Say is a final answer.
func Say(text string) Response { return Response{Text: text} }

// Use is a response that calls one tool.
func Use[JSON ~string](tool string, args JSON) Response { return Response{}.And(tool, string(args)) }

// And adds another tool call to the same response.
func (r Response) And(tool, args string) Response {
	r.Calls = append(slices.Clip(r.Calls), Call{Tool: tool, Args: args})
	return r
}

// Fail is an HTTP error.
func Fail(status int) Response { return Response{Status: status} }

// CallID is the id that the server gives to a response's i-th tool call.
func CallID(response, i int) string { return fmt.Sprintf("call_%02d_%d", response, i) }

// encode renders the response, which is the script's n-th.
func (r Response) encode(format Format, n int) (status int, body []byte, err error) {
	switch {
	case r.Body != "":
		return cmp.Or(r.Status, http.StatusOK), []byte(r.Body), nil
	case r.Status != 0:
		return r.Status, []byte(`{"error":{"type":"api_error","message":"scripted failure"}}`), nil
	case format == OpenAI:
		body, err = json.Marshal(r.asCompletion(n))
	default:
		body, err = json.Marshal(r.asMessage(n))
	}
	return http.StatusOK, body, err
}

type anthropicMessage struct {
	Type       string           `json:"type"`
	Role       string           `json:"role"`
	Content    []anthropicBlock `json:"content"`
	StopReason string           `json:"stop_reason"`
}

type anthropicBlock struct {
	Type  string          `json:"type"`
	Text  string          `json:"text,omitempty"`
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

func (r Response) asMessage(n int) anthropicMessage {
	message := anthropicMessage{Type: "message", Role: "assistant", Content: []anthropicBlock{}, StopReason: "end_turn"}
	if r.Text != "" {
		message.Content = append(message.Content, anthropicBlock{Type: "text", Text: r.Text})
	}
	for i, call := range r.Calls {
		message.StopReason = "tool_use"
		message.Content = append(message.Content, anthropicBlock{
			Type: "tool_use", ID: CallID(n, i), Name: call.Tool, Input: json.RawMessage(cmp.Or(call.Args, "{}")),
		})
	}
	return message
}

type openAICompletion struct {
	Object  string          `json:"object"`
	Choices [1]openAIChoice `json:"choices"`
}

type openAIChoice struct {
	Message struct {
		Role      string       `json:"role"`
		Content   string       `json:"content"`
		ToolCalls []openAICall `json:"tool_calls,omitempty"`
	} `json:"message"`
	FinishReason string `json:"finish_reason"`
}

type openAICall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func (r Response) asCompletion(n int) openAICompletion {
	choice := openAIChoice{FinishReason: "stop"}
	choice.Message.Role, choice.Message.Content = "assistant", r.Text
	for i, call := range r.Calls {
		encoded := openAICall{ID: CallID(n, i), Type: "function"}
		encoded.Function.Name, encoded.Function.Arguments = call.Tool, cmp.Or(call.Args, "{}")
		choice.Message.ToolCalls = append(choice.Message.ToolCalls, encoded)
		choice.FinishReason = "tool_calls"
	}
	return openAICompletion{Object: "chat.completion", Choices: [1]openAIChoice{choice}}
}
