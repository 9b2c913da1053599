package network

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/build"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/internet"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// longestAPIKey is what fits on a console line.
const longestAPIKey = 230

var formats = []llm.Format{llm.Anthropic, llm.OpenAI}

// header returns the headers of the model's latest call, which must have come by the route.
func (l *lab) header(format llm.Format) http.Header {
	requests := l.web.Requests()
	if l.route == direct {
		Expect(requests).To(BeEmpty())
		return l.Rig.LLM.LastHeader()
	}
	Expect(requests).NotTo(BeEmpty(), "the model's calls %s", l.route.name)
	last := requests[len(requests)-1]
	provider := map[llm.Format]string{llm.Anthropic: "api.anthropic.com/v1/messages", llm.OpenAI: "api.openai.com/v1/chat/completions"}[format]
	if last.Host != wire.LLMHost {
		Expect(last.Host + last.URL.Path).To(Equal(provider))
		l.asked(last.Host, len(requests))
	}
	return last.Header
}

// expectCall checks a turn's format, model and key.
func (l *lab) expectCall(turn step.Turn, format llm.Format, model, key string) {
	Expect(turn).To(step.Answer("A stand-in."))
	request, header := turn.Requests[0], l.header(format)
	Expect(request.Format).To(Equal(format))
	Expect(request.Body.Text("model")).To(Equal(model))
	Expect(header.Get("Content-Type")).To(Equal("application/json"))

	limit, want := "max_tokens", []string{key, ""}
	if format == llm.OpenAI {
		limit, want = "max_completion_tokens", []string{"", "Bearer " + key}
	} else {
		Expect(header.Get("Anthropic-Version")).To(Equal("2023-06-01"))
	}
	Expect([]string{header.Get("X-Api-Key"), header.Get("Authorization")}).To(Equal(want), "the headers x-api-key and Authorization")
	Expect(request.Body.Get(limit).Int()).To(BeNumerically(">=", 1024), limit)
}

// expectSameOffer checks that the OpenAI format says of each tool what Anthropic's does.
func expectSameOffer(anthropic, openAI llm.Request) {
	Expect(anthropic.Tools()).NotTo(BeEmpty())
	Expect(openAI.Tools()).To(Equal(anthropic.Tools()))
	for i, name := range anthropic.Tools() {
		tool, wrapped := anthropic.Body.Get("tools").Get(strconv.Itoa(i)), openAI.Body.Get("tools").Get(strconv.Itoa(i))
		Expect(wrapped.Get("type").Str).To(Equal("function"), "the type of %s", name)
		Expect(wrapped.Get("function.description").Str).To(Equal(tool.Get("description").Str), "the description of %s", name)
		Expect(wrapped.Get("function.parameters").Raw).To(MatchJSON(tool.Get("input_schema").Raw), "the parameters of %s", name)
	}
	Expect(openAI.Body.Text("tool_choice")).To(BeElementOf("auto", ""))
	Expect(openAI.System()).NotTo(BeEmpty())
}

// expectCallsEchoed checks that the model is shown its own words and calls again, with the result of each under its id.
func (l *lab) expectCallsEchoed(format llm.Format) step.Turn {
	calls := llm.Say("One moment.").And("read_file", `{"path":"/spiffs/none"}`).And(timeTool, `{}`)
	l.web.Answer(chunked(l.Rig.LLM))
	turn := l.Ask("Look around.", calls, llm.Say("A stand-in."))
	Expect(turn).To(step.Answer("A stand-in."))
	second := turn.Requests[1]
	Expect(second.Messages()).To(HaveExactElements(llm.Message{Role: "user", Text: "Look around."}, llm.Message{Role: "assistant", Text: calls.Text}))
	Expect(second.ToolResults()).To(HaveExactElements(
		And(HaveField("CallID", llm.CallID(0, 0)), HaveField("Text", ContainSubstring("not found"))),
		And(HaveField("CallID", llm.CallID(0, 1)), HaveField("Text", MatchRegexp(`\d\d:\d\d`)))))

	echoed := second.Body.Get(`messages.#(role=="assistant").content.#(type=="tool_use")#|#.[id,name,input.@tostr]`)
	if format == llm.OpenAI {
		echoed = second.Body.Get(`messages.#(role=="assistant").tool_calls.#(type=="function")#|#.[id,function.name,function.arguments]`)
	}
	var want []string
	for i, call := range calls.Calls {
		want = append(want, fmt.Sprintf("[%q,%q,%q]", llm.CallID(0, i), call.Tool, call.Args))
	}
	Expect(echoed.Raw).To(MatchJSON("["+strings.Join(want, ",")+"]"), "the model's calls, as it is shown them")
	return turn
}

// inBothFormats is an answer that either reader takes.
const inBothFormats = `{"stop_reason":"end_turn","content":[{"type":"text","text":"Whole."}],` +
	`"choices":[{"finish_reason":"stop","message":{"content":"Whole."}}]}`

func (l *lab) modelSetting() setting {
	ask := func() step.Turn {
		l.web.Answer(l.Rig.LLM)
		return l.Ask("Who are you?", llm.Say("A stand-in."))
	}
	// built is the first request, made with the build's own settings.
	var built llm.Request
	change := func(format llm.Format, model string, keyLength int) func() {
		key := l.setKey("set_api_key", keyLength)
		set(l.Trial, "set_model", model)
		set(l.Trial, "set_model_provider", string(format))
		return func() { l.expectCall(ask(), format, model, key) }
	}
	other := func(format llm.Format) llm.Format { return formats[1-slices.Index(formats, format)] }
	return setting{
		name: "model, its provider and its key",
		expectBuilt: func() {
			turn := ask()
			Expect(turn.Requests).NotTo(BeEmpty(), "the calls of the model")
			built = cmp.Or(built, turn.Requests[0])
			l.expectCall(turn, built.Format, built.Body.Text("model"), build.APIKey)
		},
		changes: [2]func() func(){
			func() func() { return change(built.Format, strings.Repeat("m", 63), longestAPIKey) },
			func() func() {
				set(l.Trial, "set_api_key", "")
				Expect(ask()).To(And(step.EndUnanswered(), HaveField("Requests", BeEmpty())), "a turn without a key")
				return change(other(built.Format), "m1", 20)
			},
		},
	}
}

var _ = Describe("The model's API", Needs(rig.NeedSimulation, rig.NeedLLM), FunctionFailure("The model is called wrongly, or its answer is misread."), func() {
	It("is called in either format by each route, and read whole", ID("model-requests"), Needs(rig.NeedToolRounds, rig.NeedSeveralCalls), Trials(func(t *step.Trial) {
		l := online(t)
		key := l.setKey("set_api_key", longestAPIKey)
		set(t, "set_model", "stand-in")
		offers := map[llm.Format]llm.Request{}
		for i, format := range formats {
			t.UseFormat(format)
			for _, r := range []route{direct, routes[1+i]} {
				l.take(r)
				l.row("calling " + string(format))
				turn := l.expectCallsEchoed(format)
				l.expectCall(turn, format, "stand-in", key)
				offers[format] = turn.Requests[0]
			}
		}
		expectSameOffer(offers[llm.Anthropic], offers[llm.OpenAI])

		// The first fills the firmware's buffer to the byte, and the second takes it over twice that.
		for i, size := range []int{32 << 10, 70 << 10} {
			l.take(clients[i])
			name := l.row(fmt.Sprintf("answering with %d bytes", size))
			l.web.Answer(t.Rig.LLM)
			Expect(t.Ask("Say much.", llm.Response{Body: padded(inBothFormats, size)})).To(step.Answer("Whole."), name)
		}

		By("failing behind the proxy")
		expectHeapBack := t.ExpectNoLeak(wire.Coordinator)
		for _, failure := range []http.HandlerFunc{answer(http.StatusInternalServerError, inBothFormats), cutChunk, hangUp} {
			l.web.Answer(failure)
			Expect(t.Ask("Are you there?")).To(step.EndUnanswered())
			Expect(l.web.Requests()).NotTo(BeEmpty())
		}
		l.setProxy(internet.ProxyHost, deadPort, "http")
		Expect(t.Ask("Are you there?", llm.Say("Not by the proxy."))).To(step.EndUnanswered())
		expectHeapBack()
	}))

	It("is given a minute to think, and is given up if it stays silent", ID("model-timeouts"), Lasts(6*time.Minute),
		FunctionFailure("A model that thinks for long is given up, or a silent one holds the agent up."),
		Trials(func(t *step.Trial) {
			l := online(t)
			l.web.Answer(t.Rig.LLM)
			for _, r := range clients {
				l.take(r)
				name := l.row("thinking")
				Expect(t.Ask("Think hard.", llm.Response{Text: "Yes.", Delay: time.Minute})).To(step.Answer("Yes."), name)
				silence := llm.Response{Within: 3 * time.Minute, From: func(ctx context.Context, _ llm.Request) llm.Response {
					<-ctx.Done()
					return llm.Say("Too late.")
				}}
				Expect(t.Ask("Think harder.", silence)).NotTo(step.Answer("Too late."), name)
			}
		}))

	It("is the one that the firmware was built for, behind a proxy too", ID("proxy-model-host"), Hardening,
		SafetyFailure("Behind a proxy, the key and the chat go to another provider than the one that was set."),
		Trials(func(t *step.Trial) {
			l := online(t)
			l.take(viaConnect)
			t.UseFormat(llm.OpenAI)
			l.web.Answer(t.Rig.LLM)
			t.Ask("Who are you?", llm.Say("A stand-in."))
			Expect(l.web.Requests()).To(HaveLen(1))
			Expect(l.web.Requests()[0].Host).To(Equal(wire.LLMHost), "the host that got the key")
		}))
})
