package step

import (
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/rig/llm"
)

func TestPlainLeavesNoGoInWhatMatchersSay(t *testing.T) {
	for _, c := range []struct {
		actual  any
		matcher types.GomegaMatcher
		want    string
	}{
		{2, Equal(1), "Expected 2 to equal 1"},
		{"", ContainSubstring("<b>: x"), "Expected nothing to contain substring <b>: x"},
		{2 * time.Second, BeNumerically("<", time.Second), "Expected 2s to be < 1s"},
		{errors.New("no port"), Succeed(), "Expected success, but got an error: no port"},
		{[]Effect(nil), HaveExactElements(Light(0, 255, 0)), "Expected an empty list to be exactly [ control pin 48 light 0,255,0, ]"},
		{[]Effect{Level(4, 1)}, ContainElement(Level(4, 0)), "Expected [ control pin 4 level 1, ] to contain element matching control pin 4 level 0"},
		{[]string{"a"}, ContainElement(ContainSubstring("b")), `Expected ["a"] to contain element matching (contain substring "b")`},
		{[]string{"a"}, HaveExactElements(HavePrefix("b"), MatchRegexp("c")), `Expected ["a"] to be exactly [(have prefix "b"), (match regexp "c")]`},
		{[]string{"a"}, HaveExactElements(WithTransform(OutcomeIn, And(BeBlocked("no"), HaveField("Text", Not(BeEmpty()))))),
			`Expected ["a"] to be exactly [ all of (a command that was blocked by the Guardian for the reason "no"), (have field "Text" (not (be empty))), ]`},
		{"a", Or(ContainSubstring("b"), Equal("c")), "Expected a to be one of: (b) (c)"},
		{[]ToolRun(nil), HaveExactElements(Ran("gpio", "OK")), "Expected an empty list to be exactly [ a call of gpio with a result matching /OK/, ]"},
		{Reply{Status: "ESP_FAIL"}, Or(Return("a"), Return("b")),
			`Expected status ESP_FAIL, text "" to be one of: (status ESP_OK and text matching /a/) (status ESP_OK and text matching /b/)`},
		{Reply{Text: "{}"}, Have(Fields{"state": "stopped"}), `Expected JSON with state:stopped but got status , text "{}"`},
		{llm.Request{Format: llm.OpenAI, Body: `{"messages":[{"role":"user","content":"Hi"}]}`}, Matcher("none", func(llm.Request) bool { return false }),
			`Expected none but got openai request with messages [("user": "Hi")] and tool results []`},
		{strings.Repeat("x", 5000), BeEmpty(), "Expected " + strings.Repeat("x", 4000) + "... to be empty"},
	} {
		var raw string
		NewGomega(func(message string, _ ...int) { raw = message }).Expect(c.actual).To(c.matcher)
		if got := strings.Join(strings.Fields(Plain(raw)), " "); got != c.want {
			t.Errorf("got  %s\nwant %s\nfrom %s", got, c.want, raw)
		}
	}
}
