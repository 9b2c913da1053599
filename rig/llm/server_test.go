package llm_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

// FuzzRequest checks that whatever a board posts is recorded as it came, can be
// read, and gets a sound answer in the format of its path.
func FuzzRequest(f *testing.F) {
	const (
		anthropic = `{"system":"- source_chat_id: c1\n","tools":[{"name":"t"}],"messages":[{"role":"user","content":"cue"},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"OK"}]}]}`
		openAI = `{"tools":[{"function":{"name":"t"}}],"messages":[{"role":"system","content":"s"},{"role":"user","content":"cue"},` +
			`{"role":"tool","tool_call_id":"a","content":"OK"}]}`
	)
	for _, body := range []string{anthropic, openAI, anthropic[:90], `{"messages":7,"tools":{"a":1}}`, "\xff", ""} {
		f.Add([]byte(body))
	}
	recorder := record.New()
	server, err := llm.Listen(f.Context(), network.TCP{}, "127.0.0.1:0", recorder)
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Cleanup(func() { _, _ = server.Close(), recorder.Close() })

	f.Fuzz(func(t *testing.T, body []byte) {
		g := NewWithT(t)
		for _, path := range []string{"/v1/messages", "/chat/completions"} {
			stop := server.Play(llm.Script{Name: "s", Cues: []string{"cue"}, Responses: []llm.Response{llm.Use("t", `{"a":1}`)}})
			cursor, response := recorder.Cursor(), httptest.NewRecorder()
			server.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, bytes.NewReader(body)))
			stop()

			asked, err := cursor.Next(t.Context())
			g.Expect(err).NotTo(HaveOccurred())
			request := llm.RequestIn(asked.LLM)
			g.Expect(request.Body).To(Equal(event.Payload(body)))
			g.Expect(func() { request.Tools(); request.ToolResults() }).NotTo(Panic())

			want := llm.Answer{Text: llm.Unscripted}
			if asked.LLM.Script != "" {
				want = llm.Answer{Calls: []llm.Call{{Tool: "t", Args: `{"a":1}`}}}
			}
			answer, sound := llm.ReadAnswer(event.Payload(response.Body.String()))
			g.Expect(sound).To(BeTrue())
			g.Expect(answer).To(Equal(want))
		}
	})
}
