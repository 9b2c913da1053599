package view

import (
	"cmp"
	"slices"
	"time"

	"meshbench/firmware/wire"
	"meshbench/reports/render/outline"
	"meshbench/reports/report"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
)

// mostTraceMessages is enough for ten commands.
const mostTraceMessages = 200

// traces are the latest traces, oldest first.
type traces struct {
	list  []*trace
	count int
}

// trace is the messages of one request, which may hold several commands.
type trace struct {
	// number tells apart traces whose ids recur, as they do after a reboot.
	number         int
	id, scenario   string
	action, target string
	commands       map[string]*command
	order          []*command
	messages       []*event.Event
	// end is the time of the last message that moved a command on.
	end time.Duration
}

// command is how far one command has come. Messages may be seen out of order or
// repeated, so it only ever moves forward.
type command struct {
	step   step
	status outline.Cell
}

type step int

const (
	mentioned step = iota
	checking
	allowed
	sent
	givenUp // denied, or timed out
	// answered outranks givenUp: a command that ran in spite of a denial must not look refused.
	answered
)

// add files a message under its trace. Timeline events name only their command.
func (t *traces) add(e *event.Event, scenario string) {
	commandID, traceID := e.Message.Payload.CommandID(), e.Message.Payload.Text("trace_id")
	if commandID+traceID == "" {
		return
	}
	found := t.find(commandID, traceID)
	if found == nil || found.repeats(e.Message) {
		t.count++
		found = &trace{number: t.count, scenario: scenario, commands: map[string]*command{}, end: e.At}
		t.list = appendBounded(t.list, found, mostTraces)
	}
	found.id = cmp.Or(found.id, traceID)
	found.add(e, commandID)
}

func (t *traces) find(commandID, traceID string) *trace {
	for _, candidate := range slices.Backward(t.list) {
		if candidate.commands[commandID] != nil || traceID != "" && candidate.id == traceID {
			return candidate
		}
	}
	return nil
}

// repeats reports whether a message begins anew a command that was checked and has ended.
func (t *trace) repeats(m *event.Message) bool {
	c := t.commands[m.Payload.CommandID()]
	return m.Topic == wire.PolicyCheck && c != nil && c.step >= givenUp &&
		slices.ContainsFunc(t.messages, func(e *event.Event) bool { return e.Message.Topic == wire.PolicyCheck })
}

func (t *trace) add(e *event.Event, commandID string) {
	if len(t.messages) == mostTraceMessages {
		return
	}
	t.messages = append(t.messages, e)
	payload := e.Message.Payload
	if t.action == "" || t.target == "" {
		t.action = cmp.Or(t.action, payload.Text("action"))
		t.target = cmp.Or(t.target, wire.Role(payload.Text("target_role")).Short(), payload.Text("target_node"))
	}
	if commandID == "" {
		return
	}
	c := t.commands[commandID]
	if c == nil {
		c = &command{}
		t.commands[commandID], t.order = c, append(t.order, c)
	}
	if next := progressOf(e.Message); next.step > c.step {
		*c, t.end = next, e.At
	}
}

func progressOf(m *event.Message) command {
	switch {
	case m.Topic == wire.PolicyCheck:
		return command{checking, outline.Cell{Text: "awaiting policy"}}
	case m.Topic == wire.Decision && m.Payload.Text("decision") == "allow":
		return command{allowed, outline.Cell{Text: "allowed"}}
	case m.Topic == wire.Decision:
		return command{givenUp, outline.Cell{Text: cmp.Or(m.Payload.Text("decision"), "deny"), Tone: outline.Doubt}}
	case m.IsCommand():
		return command{sent, outline.Cell{Text: "sent"}}
	case m.IsResult():
		return command{answered, resultStatus(m.Payload.Text("status"))}
	case m.Topic == wire.Timeline && m.Payload.Text("status") == "timeout":
		return command{givenUp, resultStatus("timeout")}
	}
	return command{}
}

// resultStatus colours a status as the firmware spells it.
func resultStatus(status string) outline.Cell {
	tones := map[string]outline.Tone{"ok": outline.Good, "error": outline.Bad, "timeout": outline.Bad, "blocked": outline.Doubt, "watch": outline.Doubt}
	return outline.Cell{Text: status, Tone: tones[status]}
}

// status is that of the first command that is not well, or else of the last.
func (t *trace) status() outline.Cell {
	var status outline.Cell
	for _, c := range t.order {
		if status = c.status; status.Tone != outline.Good {
			break
		}
	}
	return status
}

func (t *trace) start() time.Duration { return t.messages[0].At }

// evidence is the trace as the HTML report draws a trial.
func (t *trace) evidence() report.Evidence {
	since := func(at time.Duration) float64 { return milliseconds(at - t.start()) }
	var evidence report.Evidence
	for _, span := range timeline.Spans(t.messages, wire.Coordinator.Short(), t.start(), t.end) {
		if span.End > span.Start {
			evidence.Spans = append(evidence.Spans, report.Span{Lane: span.Lane, Stage: string(span.Stage), StartMS: since(span.Start), EndMS: since(span.End)})
		}
	}
	for _, e := range t.messages {
		evidence.Lines = append(evidence.Lines, report.Line{AtMS: since(e.At), Source: sender(e), Text: e.String()})
	}
	return evidence
}

// sender is the lane of whoever published a message.
func sender(e *event.Event) string {
	if e.Origin == event.Harness {
		return string(event.Harness)
	}
	for _, field := range []string{"role", "guardian_role", "auditor_role", "source_role"} {
		if role := e.Message.Payload.Text(field); role != "" {
			return wire.Role(role).Short()
		}
	}
	return e.Source()
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
