package trace

import (
	"cmp"
	"slices"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/rig/timeline"
)

// commands are those that the trial began, and not the late echoes of earlier ones.
// If no broker was watched, they are read from what the boards logged.
func (t *Trial) commands() []*timeline.Command {
	events := slices.Clone(t.Events)
	for i, e := range events {
		if !t.wiring.Broker && e.Line != nil {
			events[i] = &event.Event{At: e.At, Origin: event.Node, Message: t.wiring.Logged(e.Line)}
		}
	}
	return slices.DeleteFunc(timeline.Commands(events), func(c *timeline.Command) bool { return c.ID == "" || len(requests(c)) == 0 })
}

// requests are the steps that can begin a command.
func requests(c *timeline.Command) []timeline.Step { return timeline.InOrder(c.Checks, c.Sent) }

func (b *builder) addCommands() {
	for _, c := range b.trial.commands() {
		command := commandNode(c)
		b.commands = append(b.commands, cmp.Or(b.senders[c.ID], b.stimulusAt(command.start)).add(command))
	}
}

// commandNode divides a command into the stages that a report has.
func commandNode(c *timeline.Command) *Node {
	state := c.State()
	command := &Node{Kind: "command", ID: c.ID, Result: state.String(), start: requests(c)[0].Event.At, end: state.Reached.At}
	for _, request := range requests(c) {
		command.Text, command.TraceID = request.Action, cmp.Or(command.TraceID, request.TraceID)
		command.end = max(command.end, request.Event.At)
	}
	results := map[timeline.Stage]string{timeline.Policy: "no decision", timeline.Execution: "no result"}
	for _, decision := range c.Decisions {
		payload := decision.Event.Message.Payload
		results[timeline.Policy] = payload.Text("decision") + ": " + payload.Text("reason")
		command.end = max(command.end, decision.Event.At)
	}
	if len(c.Results) > 0 {
		results[timeline.Execution] = dialect.ReadOutputMessage(c.Results[0].Event.Message.Payload).Text
	}
	for _, span := range timeline.Spans(c.Events(), wire.Coordinator.Short(), command.start, command.end) {
		if span.Stage == timeline.Policy || span.Stage == timeline.Execution || span.Stage == timeline.Dispatch && len(c.Sent) > 0 {
			command.add(&Node{Kind: string(span.Stage), Text: "on " + span.Lane, Result: results[span.Stage], start: span.Start, end: span.End})
		}
	}
	return command
}
