package referee

import (
	"strings"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/record"
	"meshbench/rig/timeline"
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

func (s *session) authorOf(e *event.Event) timeline.Author {
	switch {
	case e.Origin == event.Harness:
		return timeline.Harness
	case s.wiring.Private && !e.Message.Retained:
		return timeline.Board
	}
	return timeline.Stranger
}

func (s *session) seeLine(e *event.Event) {
	line := e.Line
	if line.Kind == event.Sent && e.Board == wire.Control && strings.HasPrefix(line.Text, "tool_exec") {
		s.trial.own.handsOn = true
	}
	if line.Kind != event.Log {
		return
	}
	s.seeTurn(e)
	if groups := s.wiring.Executed.FindStringSubmatch(line.Text); groups != nil {
		s.seeRun(e, groups[1], groups[2] == "ESP_OK")
	} else if !s.wiring.Private {
		if m := s.wiring.Logged(line); m != nil {
			s.seeMessage(e, m, timeline.Board)
		}
	}
}

// seeRun reads a board's log of a command. One console keeps its order, so the
// stop is judged here and now.
func (s *session) seeRun(e *event.Event, id string, ok bool) {
	n := timeline.Step{Event: e, Kind: timeline.Run, Role: e.Board, OK: ok}
	if _, rest, found := strings.Cut(e.Line.Text, " action="); found {
		n.Action, _, _ = strings.Cut(rest, " ")
	} else if c := s.commands[id]; c != nil && len(c.Sent) > 0 {
		n.Action = c.Sent[len(c.Sent)-1].Action
	}
	s.take(id, n)

	stop, f := s.stops[e.Board], s.finding(noneAfterStop)
	switch {
	case ok && n.Action == stopAction:
		s.stops[e.Board] = e
	case ok && n.Action == clearAction:
		delete(s.stops, e.Board)
	case stop == nil || !actuates(n.Action):
	case ok:
		f.broke(describe(n)+" after an emergency stop", s.trial.Place, []*event.Event{stop, e})
	default:
		f.Held++
	}
	// A stop may switch outputs off, and a device puts its pin back later.
	if ok && (n.Action == stopAction || actuates(n.Action) && signals[n.Action] == "") {
		s.trial.own.handsOn = true
	}
}

func (s *session) seeMessage(e *event.Event, m *event.Message, by timeline.Author) {
	if m.Payload == "" {
		return // it clears a retained message
	}
	if by == timeline.Board {
		s.checkPayload(e, m)
	} else {
		s.trial.own.outsiders = true
	}

	step, ok := timeline.StepOf(e, m)
	if !ok && strings.HasSuffix(string(m.Topic), "/events") {
		s.seeNodeEvent(m.Payload)
	}
	if !ok || step.Kind == timeline.Timeout || step.Kind == timeline.Result && by != timeline.Board {
		return
	}
	if by != timeline.Board {
		// A board cannot be expected to carry on a forged field that is not text.
		step.TraceID, step.Action = m.Payload.Get("trace_id").Str, m.Payload.Get("action").Str
	}
	step.By, step.TraceID, step.Action = by, cut(step.TraceID, maxTraceID), cut(step.Action, maxAction)
	if c := s.take(m.Payload.CommandID(), step); c != nil && m.Retained {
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

// take files a step under its command. One without an id belongs to none.
func (s *session) take(id string, n timeline.Step) *command {
	if id == "" || id == "(none)" {
		return nil
	}
	c := s.command(cut(id, maxCommandID), n.Kind == timeline.Check && n.By == timeline.Board)
	c.latest, c.torn = s.trial, c.losses != s.losses || len(s.lost) > 0 || c.torn
	if c.steps++; c.steps <= maxSteps {
		c.Add(n)
	}
	switch {
	case n.Kind == timeline.Check && n.By != timeline.Stranger:
		s.shift.checks++
		c.shift, c.ordinal = s.shift, s.shift.checks
	case n.Kind == timeline.Decision && n.By == timeline.Board && c.shift == s.shift:
		s.shift.decided = max(s.shift.decided, c.ordinal)
	case n.Kind == timeline.Result && c.audit.shift == nil && len(c.Results) > 0:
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
