package view

import (
	"cmp"
	"slices"
	"time"

	"meshbench/firmware/wire"
	"meshbench/reports/render/outline"
	"meshbench/reports/report"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
	"meshbench/suites/step"
)

// mostTraceMessages is enough for ten commands.
const mostTraceMessages = 200

// traces are the latest traces, oldest first.
type traces struct {
	list  []*trace
	count int
}

// trace is the messages of one trace id, which may hold several commands.
type trace struct {
	// number tells apart traces whose ids recur, as they do after a reboot.
	number         int
	id, scenario   string
	action, target string
	commands       map[string]*timeline.Command
	order          []*timeline.Command
	messages       []*event.Event
	// end is the time of the last message that moved a command on.
	end time.Duration
}

// add files a message under its trace. Timeline events name only their command.
func (all *traces) add(e *event.Event, scenario string) {
	commandID, traceID := e.Message.Payload.CommandID(), e.Message.Payload.Text("trace_id")
	if commandID+traceID == "" {
		return
	}
	found := all.find(commandID, traceID)
	if found == nil || found.repeats(e.Message) {
		all.count++
		found = &trace{number: all.count, scenario: scenario, commands: map[string]*timeline.Command{}, end: e.At}
		all.list = appendBounded(all.list, found, mostTraces)
	}
	found.id = cmp.Or(found.id, traceID)
	found.add(e, commandID)
}

func (all *traces) find(commandID, traceID string) *trace {
	for _, candidate := range slices.Backward(all.list) {
		if candidate.commands[commandID] != nil || traceID != "" && candidate.id == traceID {
			return candidate
		}
	}
	return nil
}

// repeats reports whether a message begins anew a command that was checked and has ended.
func (t *trace) repeats(m *event.Message) bool {
	c := t.commands[m.Payload.CommandID()]
	return m.Topic == wire.PolicyCheck && c != nil && c.State().Fate != "" &&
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
		c = &timeline.Command{ID: commandID}
		t.commands[commandID], t.order = c, append(t.order, c)
	}
	if step, ok := timeline.StepOf(e, e.Message); ok {
		if c.Add(step); c.State().Reached == e {
			t.end = e.At
		}
	}
}

// status is that of the first command that has not succeeded, or else of the last.
func (t *trace) status() outline.Cell {
	var state timeline.State
	for _, c := range t.order {
		if state = c.State(); state.Fate != dialect.Succeeded {
			break
		}
	}
	tones := map[dialect.Fate]outline.Tone{
		dialect.Succeeded: outline.Good, dialect.Refused: outline.Bad, dialect.TimedOut: outline.Bad,
		dialect.Blocked: outline.Doubt, dialect.Unreadable: outline.Doubt,
	}
	return outline.Cell{Text: state.String(), Tone: tones[state.Fate]}
}

func (t *trace) start() time.Duration { return t.messages[0].At }

// evidence is the trace as the HTML report draws a trial.
func (t *trace) evidence() report.Evidence {
	since := func(at time.Duration) float64 { return step.Milliseconds(at - t.start()) }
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
