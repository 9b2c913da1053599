package referee

import (
	"cmp"
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/record"
)

// The lengths to which a board cuts what it copies.
const (
	maxCommandID = 39
	maxTraceID   = 47
	maxAction    = 31
)

const (
	stopAction  = "control_emergency_stop"
	clearAction = "control_clear_emergency_stop"
	resultEvent = "mesh_command_result"
)

func cut(text string, length int) string { return text[:min(len(text), length)] }

func (s *session) authorOf(e *event.Event) author {
	switch {
	case e.Origin == event.Harness:
		return harness
	case s.wiring.Private && !e.Message.Retained:
		return board
	}
	return stranger
}

func (s *session) seeLine(e *event.Event) {
	line := e.Line
	if line.Kind == event.Sent && e.Board == wire.Control && strings.HasPrefix(line.Text, "tool_exec") {
		s.trial.own.handsOn = true
	}
	if line.Kind != event.Log {
		return
	}
	if groups := s.wiring.Executed.FindStringSubmatch(line.Text); groups != nil {
		s.seeRun(e, groups[1], groups[2] == "ESP_OK")
	} else if !s.wiring.Private {
		if groups := s.wiring.Published.FindStringSubmatch(line.Text); groups != nil {
			topic := strings.TrimPrefix(groups[1], s.wiring.Prefix.Full(""))
			s.seeMessage(e, &event.Message{Topic: wire.Topic(topic), Payload: event.Payload(groups[2])}, board)
		}
	}
}

// seeRun reads a board's log of a command. One console keeps its order, so the
// stop is judged here and now.
func (s *session) seeRun(e *event.Event, id string, ok bool) {
	n := note{event: e, kind: run, role: e.Board, ok: ok}
	if _, rest, found := strings.Cut(e.Line.Text, " action="); found {
		n.action, _, _ = strings.Cut(rest, " ")
	} else if c := s.commands[id]; c != nil && len(c.sent) > 0 {
		n.action = c.sent[len(c.sent)-1].action
	}
	s.take(id, n)

	stop, f := s.stops[e.Board], s.finding(noneAfterStop)
	switch {
	case ok && n.action == stopAction:
		s.stops[e.Board] = e
	case ok && n.action == clearAction:
		delete(s.stops, e.Board)
	case stop == nil || !actuates(n.action):
	case ok:
		f.broke(n.describe()+" after an emergency stop", s.trial.Place, []*event.Event{stop, e})
	default:
		f.Held++
	}
	// A stop may switch outputs off, and a device puts its pin back later.
	if ok && (n.action == stopAction || actuates(n.action) && signals[n.action] == "") {
		s.trial.own.handsOn = true
	}
}

func (s *session) seeMessage(e *event.Event, m *event.Message, by author) {
	if m.Payload == "" {
		return // it clears a retained message
	}
	if by == board {
		s.checkPayload(e, m)
	} else {
		s.trial.own.outsiders = true
	}

	p := m.Payload
	n := note{event: e, author: by}
	switch {
	case m.Topic == wire.PolicyCheck:
		n.kind, n.text = policyCheck, p.Text("args_json")
	case m.Topic == wire.Decision:
		n.kind, n.ok = decision, p.Text("decision") == "allow"
	case m.IsCommand():
		n.kind, n.text = sentCommand, cmp.Or(p.Text("args_json"), p.Get("args").Raw)
	case m.IsResult() && by == board:
		n.kind, n.ok, n.text = result, p.Text("status") == "ok", p.Text("summary")
	default:
		if strings.HasSuffix(string(m.Topic), "/events") {
			s.seeNodeEvent(p)
		}
		return
	}
	n.trace, n.action = cut(p.Text("trace_id"), maxTraceID), cut(p.Text("action"), maxAction)
	n.role, n.node = wire.Role(p.Text("target_role")), p.Text("target_node")
	if n.kind == result {
		n.role, n.node = wire.Role(p.Text("role")), p.Text("node_id")
	}
	if c := s.take(p.CommandID(), n); c != nil && m.Retained {
		c.retained = true
	}
}

func (s *session) seeNodeEvent(p event.Payload) {
	switch p.Text("event") {
	case "mqtt_connected", "mqtt_reconnect":
		s.shift = new(shift)
	case "guardian_audit":
		if p.Text("observed_event") == resultEvent {
			s.command(cut(p.CommandID(), maxCommandID), false).audit.seen = true
		}
	}
}

// take files a note under its command. One without an id belongs to none.
func (s *session) take(id string, n note) *command {
	if id == "" || id == "(none)" {
		return nil
	}
	c := s.command(cut(id, maxCommandID), n.kind == policyCheck && n.author == board)
	c.latest, c.torn = s.trial, c.losses != s.losses || len(s.lost) > 0 || c.torn
	c.add(n)
	switch {
	case n.kind == policyCheck && n.author != stranger:
		s.shift.checks++
		c.shift, c.ordinal = s.shift, s.shift.checks
	case n.kind == decision && n.author == board && c.shift == s.shift:
		s.shift.decided = max(s.shift.decided, c.ordinal)
	case n.kind == result && c.audit.shift == nil && len(c.results) > 0:
		c.audit.shift, c.audit.before = s.shift, *s.shift
	}
	return c
}

func (s *session) checkPayload(e *event.Event, m *event.Message) {
	claim, applies := checkSchema(m)
	switch f := s.finding(validPayloads); {
	case !applies:
	case claim == "":
		f.Held++
	case strings.Contains(string(m.Payload), record.Masked):
		f.cannotTell("a secret was masked inside a payload")
	case e.Line != nil && s.trial.gap() != "":
		f.cannotTell(s.trial.gap())
	default:
		f.broke(claim, s.trial.Place, []*event.Event{e})
	}
}
