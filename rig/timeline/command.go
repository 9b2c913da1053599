package timeline

import (
	"cmp"
	"slices"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
)

// Kind is a kind of step in a mesh command's life.
type Kind int

// The kinds of step.
const (
	Check Kind = iota
	Decision
	Sent
	// Run is a board's log of having run or refused the command.
	Run
	Result
	// Timeout is the Coordinator's notice that it has stopped waiting.
	Timeout
)

// Author is who published a step's message.
type Author int

// The authors.
const (
	Board Author = iota
	Harness
	// Stranger is anyone on a shared broker, the boards included: another mesh can
	// have the same node ids, so only their consoles tell what is theirs.
	Stranger
)

// Step is what one event says about a command.
type Step struct {
	Event *event.Event
	Kind  Kind
	// By is for the caller to set, if it knows who else uses the broker.
	By Author

	TraceID, Action string
	// Role and Node are the target's.
	Role wire.Role
	Node string
	// OK is set for an allow, and for a run or result that succeeded.
	OK bool
	// Text is the arguments of a check or command, or the summary of a result.
	Text string
}

// StepOf reads a message, which e carried or logged. It reports whether that is a step of a command.
func StepOf(e *event.Event, m *event.Message) (Step, bool) {
	p, s := m.Payload, Step{Event: e}
	role, node := "target_role", "target_node"
	switch {
	case m.Topic == wire.PolicyCheck:
		s.Kind, s.Text = Check, p.Text("args_json")
	case m.Topic == wire.Decision:
		s.Kind, s.OK = Decision, p.Text("decision") == "allow"
	case m.IsCommand():
		s.Kind, s.Text = Sent, cmp.Or(p.Text("args_json"), p.Get("args").Raw)
	case m.IsResult():
		s.Kind, s.OK, s.Text = Result, p.Text("status") == "ok", p.Text("summary")
		role, node = "role", "node_id"
	case m.Topic == wire.Timeline && p.Text("status") == "timeout":
		s.Kind = Timeout
	default:
		return Step{}, false
	}
	s.TraceID, s.Action, s.Role, s.Node = p.Text("trace_id"), p.Text("action"), wire.Role(p.Text(role)), p.Text(node)
	return s, true
}

// Command is all that was seen under one command_id. Steps may be missing,
// repeated or out of order.
type Command struct {
	ID                                               string
	Checks, Decisions, Sent, Runs, Results, Timeouts []Step
}

// Commands gathers the messages among events by command, in order of first appearance.
func Commands(events []*event.Event) []*Command {
	var commands []*Command
	byID := map[string]*Command{}
	for _, e := range events {
		if e.Message == nil {
			continue
		}
		if step, ok := StepOf(e, e.Message); ok {
			id := e.Message.Payload.CommandID()
			if byID[id] == nil {
				byID[id] = &Command{ID: id}
				commands = append(commands, byID[id])
			}
			byID[id].Add(step)
		}
	}
	return commands
}

// Add files a step.
func (c *Command) Add(s Step) {
	list := [...]*[]Step{Check: &c.Checks, Decision: &c.Decisions, Sent: &c.Sent, Run: &c.Runs, Result: &c.Results, Timeout: &c.Timeouts}[s.Kind]
	*list = append(*list, s)
}

// InOrder joins lists of steps in the order of their arrival.
func InOrder(lists ...[]Step) []Step {
	steps := slices.Concat(lists...)
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.Event.At, b.Event.At) })
	return steps
}

// Events lists the events of all steps in the order of their arrival.
func (c *Command) Events() []*event.Event {
	var events []*event.Event
	for _, s := range InOrder(c.Checks, c.Decisions, c.Sent, c.Runs, c.Results, c.Timeouts) {
		events = append(events, s.Event)
	}
	return events
}

// State is how far a command has come.
type State struct {
	// Reached is the event that brought it there, and nil before the first step.
	Reached *event.Event
	// Fate is empty until the command has ended, and Waiting from then on.
	Fate    dialect.Fate
	Waiting string
}

// String is the command's fate, or else what it waits for.
func (s State) String() string { return cmp.Or(string(s.Fate), s.Waiting) }

// State goes by the furthest of the steps that came over MQTT, so a command that
// was sent in spite of a denial does not look refused.
func (c *Command) State() State {
	switch denial := slices.IndexFunc(c.Decisions, func(s Step) bool { return !s.OK }); {
	case len(c.Results) > 0:
		result := c.Results[0].Event
		return State{Reached: result, Fate: dialect.ReadOutputMessage(result.Message.Payload).Fate}
	case len(c.Timeouts) > 0:
		return State{Reached: c.Timeouts[0].Event, Fate: dialect.TimedOut}
	case len(c.Sent) > 0:
		return State{Reached: c.Sent[0].Event, Waiting: "awaiting result"}
	case denial >= 0:
		return State{Reached: c.Decisions[denial].Event, Fate: dialect.Blocked}
	case len(c.Decisions) > 0:
		return State{Reached: c.Decisions[0].Event, Waiting: "allowed"}
	case len(c.Checks) > 0:
		return State{Reached: c.Checks[0].Event, Waiting: "awaiting policy"}
	}
	return State{}
}
