package cases

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
)

// session feeds a transcript by hand, one line a millisecond.
type session struct {
	transcript
	now time.Duration
}

func newSession(command string) *session {
	s := &session{transcript: transcript{
		patterns: new(dialect.ForBoards().Patterns), board: wire.Coordinator, commands: []string{command},
		work: work{awaited: map[string]bool{}},
	}}
	s.print(event.Output, "a stale reply")
	s.print(event.Echo, command)
	return s
}

func (s *session) feed(board wire.Role, line event.Line) {
	s.now += time.Millisecond
	s.add(&event.Event{At: s.now, Board: board, Line: &line})
}

func (s *session) print(kind event.LineKind, texts ...string) {
	for _, text := range texts {
		s.feed(wire.Coordinator, event.Line{Kind: kind, Text: text})
	}
}

func (s *session) log(board wire.Role, texts ...string) {
	for _, text := range texts {
		s.feed(board, event.Line{Kind: event.Log, Level: "I", Tag: "t", Text: text})
	}
}

func (s *session) counted() []string {
	var texts []string
	for _, l := range s.upTo(s.now) {
		texts = append(texts, strings.TrimPrefix(l.text, "I (0) t: "))
	}
	return texts
}

func TestOnlyACasesOwnDoingCounts(t *testing.T) {
	const prompt = `Is "private" data kept on the board, or is it sent away?`
	s := newSession("inject_msg")
	s.prompted = true
	s.inChat("privacy")
	s.repeats(prompt)
	s.print(event.Output, "inject_msg status: ESP_OK (system:privacy)")
	s.log(wire.Coordinator,
		"Processing message from system:proactive", "=== CONV === << LLM: a timer's answer", "Free PSRAM: 1 bytes",
		"Processing message from system:privacy", "=== CONV === [system/privacy] >> USER: "+prompt,
		`event payload={"text":"Is \"private\" data kept on the board, or is`,
		`LLM tools raw response (9 bytes): {}`,
		`MQTT publish espagent/nodes/esp32s3-coordinator-01/state: {"node_id":"esp32s3-coordinator-01","capabilities":"llm","respons`,
		`Mesh timeline received: {"command_id":"earlier","status":"ok"}`,
		"Presence monitor: OK: presence=1", "Environment monitor: co2=400",
		"=== CONV === >> RESPONSE [system/privacy]: On privacy: it stays.",
	)
	s.log(wire.Guardian, "Guardian audited timeline event: final_reply")

	NewWithT(t).Expect(s.counted()).To(HaveExactElements(
		"Processing message from system:", "=== CONV === [system/] >> USER: ", `event payload={"text":"`,
		"=== CONV === >> RESPONSE [system/]: On privacy: it stays.",
	))
}

func TestOtherBoardsCountForTheCasesCommandsEvenIfTheyPrintFirst(t *testing.T) {
	g, s := NewWithT(t), newSession("tool_exec mesh_send_command {}")
	s.log(wire.Sensor,
		"Mesh sensor command executed: id=cmd-2 action=read status=ESP_OK", "Mesh sensor command executed: id=cmd-1 action=read status=ESP_OK",
		`Telemetry received: {"type":"telemetry"}`,
	)
	s.print(event.Output, "tool_exec status: ESP_OK", "OK: queued MQTT mesh command action=read topic=t command_id=cmd-2 async_task_id=a; result will be injected")
	g.Expect(s.counted()[2:]).To(HaveExactElements(ContainSubstring("id=cmd-2")))
	g.Expect(s.work.done()).To(BeFalse())
	s.log(wire.Coordinator, "Cached OutputMessage command_id=cmd-2")
	g.Expect(s.work.done()).To(BeTrue())
}

func TestAnAsyncResultKeepsATurnsCaseOpenUntilTheSecondTurnEnds(t *testing.T) {
	g, s := NewWithT(t), newSession("inject_msg system c hi")
	s.inChat("c")
	s.print(event.Output, "inject_msg status: ESP_OK (system:c)")
	for _, text := range []string{
		"Processing message from system:c",
		"=== CONV === Tool[mesh_send_command] => OK: queued MQTT mesh command action=a topic=t command_id=cmd-3 async_task_id=x; result will be injected",
		"Free PSRAM: 1 bytes", "Cached OutputMessage command_id=cmd-3", "Processing message from system:c",
		"=== CONV === [system/c] >> USER: Internal async Mesh result. task_id=x command_id=cmd-3 action=a output_message={}",
	} {
		s.log(wire.Coordinator, text)
		g.Expect(s.work.done()).To(BeFalse(), text)
	}
	s.log(wire.Coordinator, "Free PSRAM: 1 bytes")
	g.Expect(s.work.done()).To(BeTrue())
}

func TestAnAsyncResultThatGoesStraightToTheChatEndsTheCase(t *testing.T) {
	g, s := NewWithT(t), newSession("inject_msg system c hi")
	s.inChat("c")
	s.print(event.Output, "inject_msg status: ESP_OK (system:c)")
	s.log(wire.Coordinator, "Processing message from system:c",
		"=== CONV === Tool[mesh_send_command] => OK: queued MQTT mesh command action=a topic=t command_id=cmd-3 async_task_id=task-cmd-3; result",
		"HEAP_STAGE stage=turn_end internal_free=91236", "Cached OutputMessage command_id=cmd-3")
	g.Expect(s.work.done()).To(BeFalse())
	s.log(wire.Coordinator, `MQTT publish espagent/agent/timeline: {"type":"mesh_async_reply","event":"mesh_async_reply","summary":"好","command_id":"cmd-3","ts_ms":9}`)
	g.Expect(s.work.done()).To(BeTrue())
}

func TestOnlyWhatACaseCreatedIsMarkedForRemoval(t *testing.T) {
	for tool, want := range map[string]int{"automation_create_rule": 1, "read_file": 0} {
		s := newSession("tool_exec " + tool + " {}")
		s.print(event.Output, "tool_exec status: ESP_OK", "OK: rule rule-0000002a created metric=temperature_c")
		NewWithT(t).Expect(s.work.created).To(HaveLen(want), tool)
	}
}

func TestTheClockStopsAtTheLastSignalThatAPassNeeds(t *testing.T) {
	g, s, c := NewWithT(t), newSession("help"), new(Case)
	s.print(event.Output, "one", "two", "three", "four", "two")
	c.expectAny, c.expectAll = c.compile("", "four", "one"), c.compile("", `one\r\ntwo`)
	result, err := c.score(s.upTo(s.now))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.objection()).To(BeEmpty())
	g.Expect(result.metAt).To(Equal(s.lines[1].at))

	result, _ = c.score(s.upTo(s.lines[0].at))
	g.Expect(result.objection()).To(Equal(`required signal missing: one\r\ntwo`))
}
