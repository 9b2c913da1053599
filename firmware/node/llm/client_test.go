package llm_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/llm"
)

func clientOf(t *testing.T, settings llm.Settings, model http.HandlerFunc) *llm.Client {
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	return &llm.Client{Log: idf.Boot(io.Discard).Log("llm"), URL: server.URL, MaxCalls: 4, Settings: func() llm.Settings { return settings }}
}

func TestBothFormatsOnTheWire(t *testing.T) {
	call := llm.Call{ID: "c1", Name: "gpio_read", Input: `{"pin":4}`}
	reply := llm.Reply{Text: "Looking.", Calls: []llm.Call{call}, WantsTools: true}
	conversation := llm.Conversation{
		System: "Be <brief>.", Said: []llm.PlainMessage{{Role: llm.User, Content: "引脚?"}},
		Rounds: []llm.Round{{Reply: reply, Results: []string{"OK"}}},
		Tools:  []llm.Tool{{Name: "gpio_read", Description: "Read.", Family: "gpio", Risk: "read_only", Schema: json.RawMessage(`{}`)}},
	}
	for _, c := range []struct{ provider, head, request, response string }{{
		provider: "anthropic", head: "/v1/messages  k 2023-06-01",
		request: `{"model":"m","max_tokens":4096,"system":"Be <brief>.","messages":[{"role":"user","content":"引脚?"},` +
			`{"role":"assistant","content":[{"type":"text","text":"Looking."},{"type":"tool_use","id":"c1","name":"gpio_read","input":{"pin":4}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"OK"}]}],` +
			`"tools":[{"name":"gpio_read","description":"Read.","family":"gpio","risk":"read_only","input_schema":{}}]}`,
		response: `{"stop_reason":"tool_use","content":[{"type":"text","text":"Looking."},{"type":"tool_use","id":"c1","name":"gpio_read","input":{"pin": 4}}]}`,
	}, {
		provider: "openai", head: "/chat/completions Bearer k  ",
		request: `{"model":"m","max_completion_tokens":4096,"messages":[{"role":"system","content":"Be <brief>."},{"role":"user","content":"引脚?"},` +
			`{"role":"assistant","content":"Looking.","tool_calls":[{"id":"c1","type":"function","function":{"name":"gpio_read","arguments":"{\"pin\":4}"}}]},` +
			`{"role":"tool","tool_call_id":"c1","content":"OK"}],` +
			`"tools":[{"type":"function","function":{"name":"gpio_read","description":"Read.","parameters":{}}}],"tool_choice":"auto"}`,
		response: `{"choices":[{"message":{"content":"Looking.","tool_calls":[{"id":"c1","function":{"name":"gpio_read","arguments":"{\"pin\":4}"}}]}}]}`,
	}} {
		t.Run(c.provider, func(t *testing.T) {
			client := clientOf(t, llm.Settings{Provider: c.provider, Model: "m", Key: "k"}, func(w http.ResponseWriter, r *http.Request) {
				head := r.URL.Path + " " + r.Header.Get("Authorization") + " " + r.Header.Get("x-api-key") + " " + r.Header.Get("anthropic-version")
				body, _ := io.ReadAll(r.Body)
				if diff := cmp.Diff([]string{c.head, c.request}, []string{head, string(body)}); diff != "" {
					t.Error(diff)
				}
				fmt.Fprint(w, c.response)
			})
			got, status := client.Chat(t.Context(), conversation)
			if diff := cmp.Diff(reply, got); status != idf.OK || diff != "" {
				t.Error(status, diff)
			}
		})
	}
}

func TestNoRequestWithoutAKey(t *testing.T) {
	client := clientOf(t, llm.Settings{}, func(http.ResponseWriter, *http.Request) { t.Error("the model was called") })
	if _, status := client.Chat(t.Context(), llm.Conversation{}); status != idf.ErrInvalidState {
		t.Errorf("got %s", status)
	}
}
