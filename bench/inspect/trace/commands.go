package trace

import (
	"cmp"
	"slices"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
)

// messages are the trial's on MQTT or, if no broker was watched, those that the
// boards logged as they published them.
func (t *Trial) messages() []*event.Event {
	var messages []*event.Event
	for _, e := range t.Events {
		if e.Message != nil {
			messages = append(messages, e)
		}
		if t.wiring.Broker || t.wiring.Published == nil || e.Line == nil || e.Line.Kind != event.Log {
			continue
		}
		if groups := t.wiring.Published.FindStringSubmatch(e.Line.Text); len(groups) > 2 {
			topic := wire.Topic(strings.TrimPrefix(groups[1], t.wiring.Prefix.Full("")))
			messages = append(messages, &event.Event{At: e.At, Origin: event.Node, Message: &event.Message{Topic: topic, Payload: event.Payload(groups[2])}})
		}
	}
	return messages
}

// opens tells a command of this trial from the late echoes of an earlier one.
func opens(e *event.Event) bool { return e.Message.Topic == wire.PolicyCheck || e.Message.IsCommand() }

func (g *grower) addCommands() {
	byID := map[string][]*event.Event{}
	var ids []string
	for _, e := range g.messages() {
		id := e.Message.Payload.CommandID()
		if id == "" {
			continue
		}
		if opens(e) && !slices.ContainsFunc(byID[id], opens) {
			ids = append(ids, id)
		}
		byID[id] = append(byID[id], e)
	}
	for _, id := range ids {
		command := commandOf(id, byID[id])
		g.commands = append(g.commands, cmp.Or(g.senders[id], g.stimulusAt(command.start)).add(command))
	}
}

// commandOf divides a command into the stages that a report has.
func commandOf(id string, messages []*event.Event) *Node {
	first := messages[slices.IndexFunc(messages, opens)]
	command := &Node{Kind: "command", ID: id, start: first.At}
	results := map[timeline.Stage]string{timeline.Policy: "no decision", timeline.Execution: "no result"}
	var progress Progress
	dispatched := false
	for _, e := range messages {
		m := e.Message
		moved := progress.See(m)
		switch {
		case opens(e):
			command.Text, command.TraceID = m.Payload.Text("action"), cmp.Or(command.TraceID, m.Payload.Text("trace_id"))
			dispatched = dispatched || m.IsCommand()
		case m.Topic == wire.Decision:
			results[timeline.Policy] = m.Payload.Text("decision") + ": " + m.Payload.Text("reason")
		case moved && m.IsResult():
			results[timeline.Execution] = dialect.ReadOutputMessage(m.Payload).Text
		case !moved:
			continue
		}
		command.end = max(command.end, e.At)
	}
	command.Result = progress.String()
	for _, span := range timeline.Spans(messages, wire.Coordinator.Short(), command.start, command.end) {
		if span.Stage == timeline.Policy || span.Stage == timeline.Execution || span.Stage == timeline.Dispatch && dispatched {
			command.add(&Node{Kind: string(span.Stage), Text: "on " + span.Lane, Result: results[span.Stage], start: span.Start, end: span.End})
		}
	}
	return command
}
