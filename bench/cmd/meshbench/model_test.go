package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/reports/report"
)

const modelKey = "sk-test-0123456789"

// modelServer answers in the words of the two real APIs. Its tool call is the
// one given for the nth conversation.
func modelServer(t *testing.T, call func(n int32) string) *httptest.Server {
	t.Helper()
	var conversations atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		anthropic := strings.HasSuffix(r.URL.Path, "/v1/messages")
		followsUp := strings.Contains(string(body), "command_id=")
		switch {
		case !strings.Contains(string(body), `"model":"small-1"`):
			http.Error(w, "no such model", http.StatusNotFound)
		case anthropic && r.Header.Get("x-api-key") != modelKey, !anthropic && r.Header.Get("Authorization") != "Bearer "+modelKey:
			http.Error(w, "bad key "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		case anthropic && followsUp:
			fmt.Fprint(w, `{"type":"message","role":"assistant","content":[{"type":"text","text":"Done."}],"stop_reason":"end_turn","usage":{"input_tokens":100,"output_tokens":2}}`)
		case anthropic:
			fmt.Fprintf(w, `{"type":"message","role":"assistant","content":[{"type":"tool_use","id":"toolu_01","name":"mesh_send_command","input":%s}],"stop_reason":"tool_use","usage":{"input_tokens":100,"output_tokens":30}}`, call(conversations.Add(1)))
		case followsUp:
			fmt.Fprint(w, `{"choices":[{"index":0,"message":{"role":"assistant","content":"Done."},"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":2}}`)
		default:
			fmt.Fprintf(w, `{"choices":[{"index":0,"message":{"role":"assistant","content":null,"tool_calls":[{"id":"call_1","type":"function","function":{"name":"mesh_send_command","arguments":%q}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":100,"completion_tokens":30}}`, call(conversations.Add(1)))
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func live(url, task string, more ...string) []string {
	return append([]string{"run", "--llm", "live", "--llm-url", url, "--llm-model", "small-1", "--only", task}, more...)
}

func TestALiveModelIsScoredAndCanBePlayedAgain(t *testing.T) {
	t.Setenv("MESHBENCH_LLM_KEY", modelKey)
	const task = "model/light-blue-zh"
	for _, path := range []string{"/v1/chat/completions", "/v1/messages"} {
		g, out := NewWithT(t), t.TempDir()
		server := modelServer(t, func(n int32) string {
			return []string{
				`{"action":"set_status_light","args":{"color":"red"}}`,
				`{"action":"gpio_write","args":{"pin":7,"state":1}}`,
				`{"action":"set_status_light","args":{"color":"blue"}}`,
				`{"action":"set_status_light","args":{"color":"blue"},"async":false}`,
			}[n-1]
		})
		exit := benchtest.Expect(t, 1, live(server.URL+path, task, "--rounds", "4", "--out", out)...)
		g.Expect(exit.Out).To(And(ContainSubstring("pass^1 over 1 task is 50%"), ContainSubstring("900 input and 130 output tokens")))
		r := readReport(t, out)
		g.Expect(metric(t, r, task+"/tool-choice").Samples()).To(Equal([]float64{1, 0, 1, 1}))
		g.Expect(metric(t, r, task+"/arguments").Samples()).To(Equal([]float64{0, 0, 1, 1}))
		g.Expect(metric(t, r, task+"/firmware/total").Samples()).To(HaveLen(2))
		g.Expect(benchtest.Expect(t, 0, "logs", out, "--source", "control").Out).NotTo(ContainSubstring("gpio_write"))

		server.Close()
		again := t.TempDir()
		benchtest.Expect(t, 1, "run", "--llm", out, "--only", task, "--rounds", "4", "--out", again)
		g.Expect(metric(t, readReport(t, again), task+"/end-state").Samples()).To(Equal([]float64{0, 0, 1, 1}))
	}
}

func TestAModelMayCallAToolThatTheCoordinatorForwards(t *testing.T) {
	t.Setenv("MESHBENCH_LLM_KEY", modelKey)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, stop := `{"type":"tool_use","id":"toolu_01","name":"set_status_light","input":{"color":"blue"}}`, "tool_use"
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "command_id=") {
			content, stop = `{"type":"text","text":"Done."}`, "end_turn"
		}
		fmt.Fprintf(w, `{"type":"message","role":"assistant","content":[%s],"stop_reason":%q}`, content, stop)
	}))
	defer server.Close()
	// Only the first brings the result back to the chat.
	for _, release := range []string{"ideal", "ref"} {
		benchtest.Expect(t, 0, live(server.URL+"/v1/messages", "model/light-blue-zh", "--firmware", release, "--known", "ref", "--rounds", "1", "--out", t.TempDir())...)
	}
}

func TestAnEndpointThatRefusesIsNoVerdictAndLeaksNoKey(t *testing.T) {
	const wrongKey = "sk-wrong-9876543210"
	t.Setenv("MESHBENCH_LLM_KEY", wrongKey)
	g, out := NewWithT(t), t.TempDir()
	exit := benchtest.Expect(t, 3, live(modelServer(t, nil).URL+"/chat/completions", "model/no-tool-en", "--rounds", "1", "--out", out)...)
	g.Expect(readReport(t, out).Scenarios[0]).To(And(HaveField("Status", report.Error), HaveField("Reason", ContainSubstring("401"))))
	g.Expect(exit.Out + benchtest.Expect(t, 0, "logs", out).Out).NotTo(ContainSubstring(wrongKey))

	benchtest.Expect(t, 2, "run", "--llm", "live")
	benchtest.Expect(t, 2, live("http://127.0.0.1:1/v1", "model/no-tool-en")...)
}

func TestAnEndpointsMishapsAreRetriedOrNamed(t *testing.T) {
	const task, pauseMS = "model/light-blue-en", 2000
	for name, c := range map[string]struct {
		status int
		body   string
		exit   int
		reason string
	}{
		"too many requests": {http.StatusTooManyRequests, "slow down", 0, ""},
		"a server's error":  {http.StatusServiceUnavailable, "overloaded", 0, ""},
		"an error in a 200": {http.StatusOK, `{"error":{"message":"out of credit"}}`, 3, "out of credit"},
		"a cut answer":      {http.StatusOK, `{"choices":[{"message":{"content":"I will"},"finish_reason":"length"}]}`, 1, "cut at its length limit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("MESHBENCH_LLM_KEY", modelKey)
			g, out := NewWithT(t), t.TempDir()
			sound := modelServer(t, func(int32) string { return `{"action":"set_status_light","args":{"color":"blue"}}` })
			var called atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if called.Swap(true) {
					sound.Config.Handler.ServeHTTP(w, r)
					return
				}
				w.Header().Set("Retry-After", fmt.Sprint(pauseMS/1000))
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}))
			defer server.Close()

			benchtest.Expect(t, c.exit, live(server.URL+"/chat/completions", task, "--rounds", "1", "--out", out)...)
			r := readReport(t, out)
			g.Expect(r.Scenarios[0].Reason).To(ContainSubstring(c.reason))
			if c.exit == 0 {
				g.Expect(metric(t, r, task+"/model-time").Samples()).To(HaveEach(BeNumerically("<", pauseMS)))
				g.Expect(metric(t, r, task+"/firmware/total").Samples()).To(HaveEach(BeNumerically("<", pauseMS)))
			}
		})
	}
}
