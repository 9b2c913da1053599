package agent

import (
	"net/http"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// ofAgent picks a list's events that are the agent's. The message bus adds its own
// from other tasks, so those fall anywhere among them.
const ofAgent = `#(event!%"message.*")#|`

// toolTurn runs a turn with one tool call, and returns its chat's id.
func toolTurn(t *step.Trial) string {
	return t.Ask("What is the date?", llm.Use("get_current_time", ""), llm.Say("Today.")).Chat.ID
}

var _ = Describe("The trace of a turn", Needs(rig.NeedLLM, rig.NeedTraces), FunctionFailure("The trace of a turn is incomplete or wrong."), func() {
	It("traces a turn's call, result and reply in order, and shows the latest on request",
		ID("trace"), Needs(rig.NeedToolRounds, rig.NeedClock), Trials(func(t *step.Trial) {
			id := toolTurn(t)
			Expect(t.Console(wire.Coordinator, "trace_show", id)).To(step.Have(step.Fields{
				ofAgent + "#.event":    `["tool_use","tool_result","final_reply"]`,
				ofAgent + "0.raw.tool": "get_current_time",
				ofAgent + "2.raw_text": "Today.",
			}))
			Expect(t.Console(wire.Coordinator, "trace_show", id, "1")).To(Or(
				step.Have(step.Fields{"#.event": `["final_reply"]`}), step.Have(step.Fields{"#.event": `["message.outbound"]`})))
		}))

	It("traces a turn that failed, and keeps the trace when the chat is cleared",
		ID("trace-of-error"), Trials(func(t *step.Trial) {
			chat := t.Chat(step.SystemChannel)
			Expect(t.Console(wire.Coordinator, "trace_show", chat.ID)).To(step.FailWith(notFound, "[]"))
			chat.Ask("Hello?", llm.Fail(http.StatusServiceUnavailable))
			console(t, "session_clear", chat.ID)
			Expect(t.Console(wire.Coordinator, "trace_show", chat.ID)).
				To(step.Have(step.Fields{ofAgent + "#.event": `["final_error"]`}))
		}))

	It("indexes the trace files, for as many as its reply holds",
		ID("trace-index"), Needs(rig.NeedClock), Trials(func(t *step.Trial) {
			file := wire.TraceFile(toolTurn(t))
			Expect(t.ReadFile(file)).To(step.Return(`tool_use`))
			index := t.Console(wire.Coordinator, "trace_index")
			Expect(index).To(step.Return(`^\{"schema":"espagent.trace_index.v1".*"file":"[^"]*trace_[0-9a-f]{16}\.jsonl"`))
			if strings.HasSuffix(index.Text, "]}") {
				Expect(index.Text).To(ContainSubstring(path.Base(file)))
			}
		}))

	It("groups a turn's own events under one task", ID("task-tree"), Needs(rig.NeedClock), Trials(func(t *step.Trial) {
		const events = "tasks.0.events." + ofAgent
		id := toolTurn(t)
		Expect(t.Console(wire.Coordinator, "task_tree", id)).To(step.Have(step.Fields{
			"chat_id": id, "tasks.#.task_key": `["local"]`,
			events + "#.event": `["tool_use","tool_result","final_reply"]`, events + "0.summary": "tool_use get_current_time",
		}))
		Expect(t.Console(wire.Coordinator, "task_tree", t.NewID())).To(step.Have(step.Fields{"tasks.#": "0"}))
	}))
})
