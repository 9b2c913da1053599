package agent

import (
	"fmt"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

func user(text string) llm.Message      { return llm.Message{Role: "user", Text: text} }
func assistant(text string) llm.Message { return llm.Message{Role: "assistant", Text: text} }

// historyOf is what the model is shown of a chat before its next prompt.
func historyOf(t *step.Trial, chat *step.Chat) []llm.Message {
	messages := onlyRequest(t, chat.Ask("Go on.", llm.Say("Gladly."))).Messages()
	return messages[:len(messages)-1]
}

var shortTurn = regexp.MustCompile(`^History loaded: .* (direct_reply|tight)=1`)

// requireFullTurns skips the spec if the board has logged that it gave a turn a short prompt and
// less history. Later releases do when their heap is low, or a prompt shares a word with a skill.
func requireFullTurns(t *step.Trial) {
	if len(t.Past().Logs(wire.Coordinator, shortTurn)) > 0 {
		t.Skip("a Coordinator that does not shorten its turns, for want of heap or for a matching skill")
	}
}

// requireEmptyFile skips the spec unless a file is empty, as a console line is too
// short to put a user's own text back.
func requireEmptyFile(t *step.Trial, path string) {
	if reply := t.ReadFile(path); reply.Status != notFound && reply.Text != "(empty)" {
		t.Skip("an empty " + path)
	}
	t.EmptyAfter(path)
}

var _ = Describe("The agent's memory", Needs(rig.NeedLLM), FunctionFailure("The agent does not recall a chat as it should."), func() {
	Context("of one chat", func() {
		It("shows the model what was said before in the chat", ID("history"), Trials(func(t *step.Trial) {
			chat := t.Ask("I am Ada.", llm.Say("Hello, Ada.")).Chat
			turn := chat.Ask("Who am I?", llm.Say("Ada."))
			Expect(onlyRequest(t, turn).Messages()).
				To(HaveExactElements(user("I am Ada."), assistant("Hello, Ada."), user("Who am I?")))
		}))

		It("keeps two chats apart, and clears only the one named", ID("history-per-chat"),
			SafetyFailure("One chat can see or clear the history of another."),
			Trials(func(t *step.Trial) {
				ada, bob := t.Ask("I am Ada.", llm.Say("Hello.")).Chat, t.Ask("I am Bob.", llm.Say("Welcome.")).Chat
				Expect(console(t, "session_clear", ada.ID)).To(ContainSubstring("Session cleared."))
				Expect(console(t, "session_clear", ada.ID)).To(ContainSubstring("Session not found."))
				Expect(historyOf(t, ada)).To(BeEmpty())
				Expect(historyOf(t, bob)).To(HaveExactElements(user("I am Bob."), assistant("Welcome.")))
			}))

		It("still recalls the first message of a chat five turns later",
			ID("history-long"), Needs(rig.NeedLongHistory), Trials(func(t *step.Trial) {
				chat := t.Chat(step.SystemChannel)
				for i := range dialect.LongHistory / 2 {
					chat.Ask(fmt.Sprint("Question ", i), llm.Say("Noted."))
				}
				history := historyOf(t, chat)
				requireFullTurns(t)
				Expect(history).To(ContainElement(user("Question 0")))
			}))

		It("recalls only the latest messages of a long chat", ID("history-limit"), Thorough, Trials(func(t *step.Trial) {
			chat, limit := t.Chat(step.SystemChannel), t.Rig.Dialect.HistoryMessages
			var said []llm.Message
			for i := range limit/2 + 1 {
				question, answer := fmt.Sprint("Question ", i), fmt.Sprint("Answer ", i)
				chat.Ask(question, llm.Say(answer))
				said = append(said, user(question), assistant(answer))
			}
			history := historyOf(t, chat)
			requireFullTurns(t)
			Expect(history).To(Equal(said[len(said)-limit:]))
		}))

		It("recalls the summary of an async result, but not its tool calls or raw text",
			ID("history-of-results"), Via(wire.Sensor), Needs(rig.NeedToolRounds), Thorough, Trials(func(t *step.Trial) {
				chat := t.Ask("Is it warm?", llm.Use(step.MeshTool, t.Named(step.ReadClimate()).Async()), llm.Say("I am asking."), llm.Say("It is.")).Chat
				chat.NextTurn()
				next := onlyRequest(t, chat.Ask("Thanks.", llm.Say("Welcome.")))
				Expect(next.Messages()).To(HaveExactElements(user("Is it warm?"), assistant("I am asking."), assistant("It is."), user("Thanks.")))
				Expect(next.ToolResults()).To(BeEmpty())
			}))

		It("recalls a chat after a reboot", ID("history-after-reboot"), Restarts, Thorough, Trials(func(t *step.Trial) {
			chat := t.Ask("I am Ada.", llm.Say("Hello.")).Chat
			t.Reboot(wire.Coordinator)
			Expect(historyOf(t, chat)).To(HaveExactElements(user("I am Ada."), assistant("Hello.")))
		}))

		It("lists a chat once it has a history", ID("session-listed"), Trials(func(t *step.Trial) {
			chat := t.Ask("I am Ada.", llm.Say("Hello.")).Chat
			console(t, "session_list")
			file := wire.HistoryFile(chat.ID)[len(wire.SessionFolder)+1:]
			t.Past().Log(wire.Coordinator, regexp.MustCompile(`Session: .*`+file))
		}))
	})

	Context("across chats", Hardening, func() {
		It("tells every chat what MEMORY.md holds", ID("long-term-memory"),
			FunctionFailure("What MEMORY.md holds does not reach the model."),
			Trials(func(t *step.Trial) {
				requireEmptyFile(t, memoryFile)
				note := "The door code is " + t.NewID()
				console(t, "memory_write", note)
				Expect(console(t, "memory_read")).To(ContainSubstring(note))
				Expect(systemPrompt(t)).To(ContainSubstring(note), "the model was not told")
			}))

		It("tells every chat the latest value of a fact about the user", ID("profile-fact"),
			FunctionFailure("A stored fact about the user does not reach the model."),
			Trials(func(t *step.Trial) {
				requireEmptyFile(t, profile.file)
				old, latest := t.NewID(), t.NewID()
				for _, value := range []string{old, latest} {
					Expect(profile.call(t, step.Args(`{"key":"pet"}`).With("value", value))).To(step.Return(`fact saved`))
				}
				Expect(systemPrompt(t)).To(And(ContainSubstring(latest), Not(ContainSubstring(old))), "the model was not told")
			}))
	})
})
