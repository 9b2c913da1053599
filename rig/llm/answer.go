package llm

import (
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/rig/event"
)

// Answer is a model's response, read alike from either format.
type Answer struct {
	Text                      string
	Calls                     []Call
	InputTokens, OutputTokens int
	// Cut is set if the model stopped at its length limit.
	Cut bool
}

// ReadAnswer reads the body of a response. It reports false for one that is in neither format.
func ReadAnswer(body event.Payload) (answer Answer, ok bool) {
	usage := func(anthropic, openAI string) int {
		return int(body.Get("usage."+anthropic).Int() + body.Get("usage."+openAI).Int())
	}
	answer.InputTokens, answer.OutputTokens = usage("input_tokens", "prompt_tokens"), usage("output_tokens", "completion_tokens")

	message, blocks := body.Get("choices.0.message"), body.Get("content")
	answer.Text = textOf(message.Get("content")) + textOf(blocks)
	for _, call := range message.Get("tool_calls").Array() {
		answer.Calls = append(answer.Calls, Call{Tool: call.Get("function.name").Str, Args: call.Get("function.arguments").String()})
	}
	for _, block := range blocks.Get(`#(type=="tool_use")#`).Array() {
		answer.Calls = append(answer.Calls, Call{Tool: block.Get("name").Str, Args: gjson.Get(block.Raw, "input|@ugly").Raw})
	}
	answer.Cut = body.Text("stop_reason") == "max_tokens" || body.Text("choices.0.finish_reason") == "length"
	answer.Text = strings.TrimSpace(answer.Text)
	return answer, body.Valid() && (message.IsObject() || blocks.IsArray())
}

// Response is the scripted response that does the same.
func (a Answer) Response() Response { return Response{Text: a.Text, Calls: a.Calls} }
