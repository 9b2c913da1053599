// Package channel is the suite for the ways in which users reach the agent: the
// WebSocket gateway, and Feishu's long connection.
package channel

import (
	"regexp"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/llm"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// What the agent says in its own words.
const (
	notice  = "ESPAgent is processing your request..."
	apology = "抱歉，我这次处理请求时遇到了错误。"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("channel", "channel", "gateway", "frames", "feishu", "events", "session")
}

var _ = Describe("Any chat channel", Needs(rig.NeedLLM, rig.NeedNotice), FunctionFailure("A chat does not get exactly one notice that the agent is working."), func() {
	It("sends a chat one notice, however often the model is called", ID("working-notice"), Trials(func(t *step.Trial) {
		chat, dispatched := t.Chat("cli"), t.Rig.Dialect.Patterns.Dispatched
		chat.Ask("Look for my notes.", llm.Use("list_dir", `{"prefix":"/spiffs/none"}`), llm.Say("None."))
		// Texts are sent in order, so the answer to a later prompt comes after all of these.
		later := t.Chat(step.SystemChannel)
		later.Ask("Thanks.", llm.Say("Welcome."))
		var sentTo []string
		for watch := t.Past(); !slices.Contains(sentTo, later.ID); {
			sentTo = append(sentTo, watch.Log(wire.Coordinator, dispatched)[1])
		}
		Expect(slices.DeleteFunc(sentTo, func(id string) bool { return id != chat.ID })).To(HaveLen(2), "the notice and the answer")
	}))
})

// received is what a chat has been sent, up to the time of its last message.
type received struct {
	step.Interval
	Texts []string
	// Notices counts those that Texts leaves out.
	Notices int
}

// awaitMessages waits until a chat has been sent that many messages in this trial.
// A notice before a message is left out, since releases give one only on some
// channels and for some prompts.
func awaitMessages(t *step.Trial, chatID string, count int) received {
	var h received
	var waiting bool
	for watch := t.Past(); len(h.Texts) < count; {
		e := watch.Event("a message in chat "+chatID, func(e *event.Event) bool {
			if e.Chat != nil {
				return e.Origin == event.Node && e.Chat.ChatID == chatID
			}
			return e.Line != nil && e.Line.Text == "No WS client with chat_id="+chatID
		})
		if e.Chat == nil {
			t.Failf("Expected a message in the chat, but the board logged %q", e.Line.Text)
		}
		if waiting = !waiting && e.Chat.Text == notice; waiting {
			h.Notices++
			continue
		}
		h.Texts, h.To = append(h.Texts, e.Chat.Text), e.At
	}
	return h
}

// expectAnswers waits for a chat's turns, and checks that each sent its one answer.
func expectAnswers(t *step.Trial, chatID string, answers ...string) received {
	h := awaitMessages(t, chatID, len(answers))
	Expect(h.Texts).To(Equal(answers))
	return h
}

// turnsIn counts the turns that have begun in a chat.
func turnsIn(t *step.Trial, chat *step.Chat) int {
	return len(t.Past().Logs(wire.Coordinator, regexp.MustCompile(`^Processing message from `+chat.Channel+`:`+chat.ID+`$`)))
}
