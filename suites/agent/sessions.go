package agent

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// asStored is a history as its file holds it.
func asStored(messages ...llm.Message) (lines string) {
	for _, m := range messages {
		lines += step.Args("").With("role", m.Role).With("content", m.Text).String() + "\n"
	}
	return lines
}

// legacyFile is where earlier firmware kept a chat's history.
func legacyFile(chatID string) string { return wire.SessionFolder + "/session_" + chatID + ".jsonl" }

// traceOf is a trace of events whose summaries count from 1.
func traceOf(events int) (lines string) {
	for i := range events {
		lines += fmt.Sprintf(`{"summary":"%d"}`+"\n", i+1)
	}
	return lines
}

var _ = Describe("A chat's files", Needs(rig.NeedLLM, rig.NeedSimulation), func() {
	It("recalls the end of a history past damaged lines and under its old name, and lists and clears both", ID("history-files"),
		FunctionFailure("A stored history is not recalled, listed or cleared as it should be."),
		Trials(func(t *step.Trial) {
			var said []llm.Message
			for i := range 23 {
				said = append(said, user(fmt.Sprint("Question ", i)), assistant(fmt.Sprintf("Answer \"%d\"\n温度", i)))
			}
			said[45].Text = strings.Repeat("x", 1990)
			long, old := t.Chat(step.SystemChannel), t.Chat(step.SystemChannel)
			old.ID = "aZ09_-.zA" + old.ID
			t.Flash(wire.HistoryFile(long.ID), asStored(said[:40]...)+"\n{\"role\":\"us\n"+asStored(said[40:]...))
			t.Flash(legacyFile(old.ID), asStored(said[0])+`{"role":"user"}`+"\n"+`{"content":"no role"}`+"\n"+asStored(said[1]))
			Expect(historyOf(t, long)).To(Equal(said[len(said)-t.Rig.Dialect.HistoryMessages:]))
			check := t.ExpectNoLeak(wire.Coordinator)
			Expect(historyOf(t, old)).To(Equal(said[:2]))
			historyOf(t, long)
			check()

			listed := func() []string {
				watch := t.FromNow()
				text := console(t, "session_list") + strings.Join(watch.Logs(wire.Coordinator, regexp.MustCompile(`\.jsonl`)), "\n")
				return regexp.MustCompile(`[\w.-]+\.jsonl`).FindAllString(text, -1)
			}
			longFile := path.Base(wire.HistoryFile(long.ID))
			Expect(listed()).To(ConsistOf(longFile, path.Base(wire.HistoryFile(old.ID)), path.Base(legacyFile(old.ID))))
			console(t, "session_clear", old.ID)
			Expect(listed()).To(ConsistOf(longFile))
			console(t, "session_clear", long.ID)
			Expect(listed()).To(BeEmpty())

			By("clearing a history that has only its old name")
			t.Flash(legacyFile(old.ID), asStored(said[0]))
			Expect(console(t, "session_clear", old.ID)).To(ContainSubstring("cleared"))

			By("using an id that is no safe name for a file")
			old.ID = "a/b"
			t.Flash(legacyFile(old.ID), asStored(said[0]))
			Expect(console(t, "session_clear", old.ID)).To(ContainSubstring("not found"))
			Expect(historyOf(t, old)).To(BeEmpty())
		}))

	It("recalls an answer of over 2 KiB", ID("history-long-answer"), Hardening,
		FunctionFailure("The agent forgets a long answer that it has just given."),
		Trials(func(t *step.Trial) {
			chat := t.Ask("Tell me all.", llm.Say(strings.Repeat("Water them. ", 180))).Chat
			Expect(historyOf(t, chat)).To(ContainElement(HaveField("Role", "assistant")), "the answer was forgotten")
		}))

	It("shows as many of a trace's latest events as asked, and groups them by trace and by command", ID("trace-files"), Needs(rig.NeedTraces),
		FunctionFailure("A stored trace is shown wrongly."),
		Trials(func(t *step.Trial) {
			const events = 40
			id := t.NewID()
			trace := traceOf(events-1) + "damaged\n" + fmt.Sprintf(`{"summary":"%d"}`+"\n", events)
			t.Flash(wire.TraceFile(id), trace)
			t.Flash(wire.HistoryFile(id), asStored(user("No trace.")))
			show := func(words ...string) step.Reply {
				return t.Console(wire.Coordinator, words[0], slices.Insert(words[1:], 0, id)...)
			}
			for _, c := range []struct {
				line, list string
				count      int
			}{
				{"trace_show", "", 16}, {"trace_show 0", "", 16}, {"trace_show 1", "", 1}, {"trace_show 32", "", 32}, {"trace_show 99", "", 32},
				{"task_tree", "tasks.0.events.", 32}, {"task_tree 0", "tasks.0.events.", 32}, {"task_tree 3", "tasks.0.events.", 3}, {"task_tree 99", "tasks.0.events.", 32},
			} {
				Expect(show(strings.Fields(c.line)...)).To(step.Have(step.Fields{
					c.list + "#": fmt.Sprint(c.count), c.list + "0.summary": fmt.Sprint(events - c.count + 1), fmt.Sprint(c.list, c.count-1, ".summary"): fmt.Sprint(events),
				}), c.line)
			}
			Expect(t.Console(wire.Coordinator, "trace_index")).To(step.Have(step.Fields{
				"items.#.file": fmt.Sprintf("[%q]", path.Base(wire.TraceFile(id))), "items.0.size_bytes": fmt.Sprint(len(trace)),
			}))

			t.Flash(wire.TraceFile(id), `{"summary":"a","ts":7,"raw":{"trace_id":"T","command_id":"C1","event":"sent","action":"read","status":"ok"}}
{"summary":"b","raw":{"command_id":"C2"}}
{"summary":"c","event":"own"}
{"summary":"d","raw":{"trace_id":"T","command_id":"C3"}}
{"summary":"e","raw":{"trace_id":"T2"}}
`)
			Expect(show("task_tree")).To(step.Have(step.Fields{
				"tasks.#.task_key": `["T","C2","local","T2"]`, "tasks.#.events.#.summary": `[["a","d"],["b"],["c"],["e"]]`,
				"tasks.#.trace_id": `["T","T2"]`, "tasks.#.command_id": `["C1","C2"]`, "tasks.2.events.0.event": "own",
				"tasks.0.events.0.[event,action,status,ts]": `["sent","read","ok",7]`,
			}))

			By("tracing a message as it comes in and goes out")
			chat := t.Ask("Hello.", llm.Say("Good day.")).Chat
			t.Drain()
			id = chat.ID
			Expect(show("trace_show")).To(step.Have(step.Fields{
				`#(event=="message.inbound").[summary,raw.source,raw.channel,raw.payload]`: `["Hello.","message_bus","system","Hello."]`,
				`#(event=="message.outbound").raw.schema`:                                  "espagent.event.v1",
			}))
		}))
})
