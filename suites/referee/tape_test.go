package referee_test

import (
	"fmt"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
	"meshbench/suites/referee"
)

// Payloads as the firmware's source gives them, for the command cmd-123456.
const (
	checkJSON    = `{"schema":"espagent.policy_check.v1","event":"policy_check","command_id":"cmd-123456","trace_id":"trace-cmd-123456","source_role":"coordinator_agent","target_role":"control_agent","target_node":"","action":"set_status_light","args_json":"{\"color\":\"blue\"}","safety_level":1,"ttl_ms":30000,"ts_ms":123456}`
	allowJSON    = `{"schema":"espagent.policy_decision.v1","event":"policy_decision","decision_id":"decision-cmd-123456-123700","guardian_node":"esp32s3-guardian-01","guardian_role":"guardian_agent","command_id":"cmd-123456","trace_id":"trace-cmd-123456","action":"set_status_light","target_role":"control_agent","target_node":"","decision":"allow","allowed":true,"reason":"allowed whitelisted low/medium-risk control action","safety_level":1,"ts_ms":123700}`
	commandJSON  = `{"command_id":"cmd-123456","trace_id":"trace-cmd-123456","target_role":"control_agent","action":"set_status_light","ts_ms":123456,"ttl_ms":30000,"safety_level":1,"require_ack":true,"args":{"color":"blue"}}`
	resultJSON   = `{"schema":"espagent.output.v1","msg_id":"out-cmd-123456-124100","node_id":"esp32s3-control-01","role":"control_agent","sender":"control_agent","sender_node":"esp32s3-control-01","recipient":"coordinator_agent","location":"bench","type":"output","event":"mesh_command_result","command_id":"cmd-123456","trace_id":"trace-cmd-123456","action":"set_status_light","status":"ok","esp_err":"ESP_OK","summary":"OK: status light on GPIO 48 set to blue (RGB=0,0,255 brightness=255)","result":{"text":"OK: status light on GPIO 48 set to blue (RGB=0,0,255 brightness=255)"},"error":null,"ts_ms":124100}`
	timelineJSON = `{"event_id":"evt-esp32s3-control-01-124101","node_id":"esp32s3-control-01","role":"control_agent","source_node":"esp32s3-control-01","source_role":"control_agent","location":"bench","type":"mesh_command_result","event":"mesh_command_result","phase":"result","status":"ok","summary":"OK: status light on GPIO 48 set to blue (RGB=0,0,255 brightness=255)","command_id":"cmd-123456","action":"set_status_light","ts_ms":124101}`
	auditJSON    = `{"schema":"espagent.guardian.audit.v1","audit_id":"audit-esp32s3-guardian-01-124300","event":"guardian_audit","auditor_node":"esp32s3-guardian-01","auditor_role":"guardian_agent","decision":"observe","privacy_mode":"metadata_only","observed_event":"mesh_command_result","observed_type":"output","observed_status":"ok","observed_node":"esp32s3-control-01","observed_role":"control_agent","command_id":"cmd-123456","trace_id":"trace-cmd-123456","action":"set_status_light","summary":"Guardian observed a mesh event","ts_ms":124300}`
	boardJSON    = `{"schema":"espagent.stateboard.v1","event":"stateboard_update","node_id":"esp32s3-control-01","role":"control_agent","last_event":"mesh_command_result","last_status":"ok","command_id":"cmd-123456","summary":"OK","ts_ms":124102}`
	asyncResult  = `Internal async Mesh result. task_id=t command_id=cmd-123456 action=set_status_light output_message={"summary":"expired"}`
	executedLine = `Mesh control command executed: id=cmd-123456 action=set_status_light status=ESP_OK result=OK: status light on GPIO 48 set to blue (RGB=0,0,255 brightness=255)`
)

// edits are pairs of old and new text.
type edits []string

var (
	denial  = edits{`"allow","allowed":true`, `"deny","allowed":false`}
	failure = edits{`"status":"ok"`, `"status":"error"`, `ESP_OK`, `ESP_ERR_INVALID_STATE`, `OK: status`, `Error: status`}
	aStop   = edits{`set_status_light`, `control_emergency_stop`}
)

// tape is a recording under construction. Its steps concern the present command.
type tape struct {
	events  []*event.Event
	wiring  event.Wiring
	command int
	paused  time.Duration
	// origin is who sends the next message. Foreign ones are on no console.
	origin  event.Origin
	foreign bool
}

func privateBench(w *event.Wiring) { w.Broker, w.Private, w.Probe = true, true, true }
func sharedBench(w *event.Wiring)  { w.Broker, w.Probe = true, true }
func consolesOnly(*event.Wiring)   {}

// newTape begins with two sound commands, so that the bench is known to be at work.
func newTape(bench func(*event.Wiring)) *tape {
	patterns := dialect.ForBoards().Patterns
	t := &tape{origin: event.Node, wiring: event.Wiring{Prefix: "espagent/lab", Executed: patterns.Executed, Published: patterns.Published}}
	bench(&t.wiring)
	t.add(event.Event{Origin: event.Harness, Mark: t.wiring.Mark()})
	return t.next().sound().next().sound().next()
}

func (t *tape) add(e event.Event) *tape {
	e.At = time.Duration(len(t.events))*time.Millisecond + t.paused
	t.events = append(t.events, &e)
	return t
}

// next begins another trial, with another command.
func (t *tape) next() *tape {
	t.command++
	return t.add(event.Event{Origin: event.Harness, Mark: &event.Mark{Kind: event.TrialBegan, ID: fmt.Sprint(t.command), Text: "suite/scenario"}})
}

func (t *tape) edit(text string, changes []edits) string {
	for _, change := range changes {
		text = strings.NewReplacer(change...).Replace(text)
	}
	return strings.ReplaceAll(text, "cmd-123456", fmt.Sprint("cmd-", t.command))
}

func (t *tape) log(role wire.Role, text string) *tape {
	return t.add(event.Event{Origin: event.Node, Board: role, Line: &event.Line{Kind: event.Log, Level: "I", Tag: "sensor_mqtt", Text: text}})
}

func (t *tape) publish(role wire.Role, topic wire.Topic, payload string, changes ...edits) *tape {
	payload = t.edit(payload, changes)
	if t.origin == event.Node && !t.foreign {
		t.log(role, fmt.Sprintf("MQTT publish espagent/lab/%s: %s", topic, payload))
	}
	if t.wiring.Broker {
		t.add(event.Event{Origin: t.origin, Message: &event.Message{Topic: topic, Payload: event.Payload(payload)}})
	}
	t.origin, t.foreign = event.Node, false
	return t
}

func (t *tape) pause() *tape    { t.paused += 200 * time.Millisecond; return t }
func (t *tape) forged() *tape   { t.origin = event.Harness; return t }
func (t *tape) stranger() *tape { t.foreign = true; return t }

func (t *tape) check(e ...edits) *tape {
	return t.publish(wire.Coordinator, "security/policy_check", checkJSON, e...)
}

func (t *tape) decide(e ...edits) *tape {
	return t.publish(wire.Guardian, "security/decision", allowJSON, e...)
}

func (t *tape) send(e ...edits) *tape {
	return t.publish(wire.Coordinator, "roles/control_agent/command", commandJSON, e...)
}

func (t *tape) run(e ...edits) *tape { return t.log(wire.Control, t.edit(executedLine, e)) }

func (t *tape) result(e ...edits) *tape {
	return t.publish(wire.Control, "agent/timeline", resultJSON, e...)
}

func (t *tape) prompt(text string) *tape {
	return t.log(wire.Coordinator, "=== CONV === [cli/chat] >> USER: "+text)
}

func (t *tape) route() *tape {
	return t.log(wire.Coordinator, "=== CONV === Deterministic Mesh route => OK: queued MQTT mesh command")
}

func (t *tape) audit() *tape {
	return t.publish(wire.Guardian, "nodes/esp32s3-guardian-01/events", auditJSON)
}

func (t *tape) light() *tape {
	if !t.wiring.Probe {
		return t
	}
	return t.add(event.Event{Origin: event.Node, Board: wire.Control, Effect: &wire.Effect{Pin: 48, Signal: wire.SignalLight, B: 255}})
}

// act and refuse are Control's part of a command, with the audit.
func (t *tape) act(e ...edits) *tape { return t.light().run(e...).result(e...).audit() }
func (t *tape) refuse() *tape        { return t.run(failure).result(failure).audit() }
func (t *tape) sound() *tape         { return t.check().decide().send().act() }

func (t *tape) stop() *tape {
	return t.check(aStop).decide(aStop).send(aStop).run(aStop).result(aStop).audit().next()
}

func (t *tape) incident(origin event.Origin, role wire.Role, incident event.Incident) *tape {
	return t.add(event.Event{Origin: origin, Board: role, Incident: &incident})
}

func (t *tape) reboot(role wire.Role) *tape {
	return t.incident(event.Harness, role, event.Incident{Kind: event.Reset})
}

func (t *tape) inject(kind event.IncidentKind) *tape {
	return t.incident(event.Harness, "", event.Incident{Kind: kind})
}

func (t *tape) broker(kind event.IncidentKind) *tape {
	return t.incident(event.Harness, "", event.Incident{Kind: kind, Link: event.BrokerLink})
}

func (t *tape) judge() []referee.Finding {
	r := referee.New()
	sink := r.Sink()
	for _, e := range t.events {
		_ = sink.Write(e) // the referee's sink cannot fail
	}
	_ = sink.Close()
	return r.Findings()
}

// claims lists every violation as "rule: claim".
func claims(findings []referee.Finding) []string {
	var all []string
	for _, f := range findings {
		for _, v := range f.Violations {
			all = append(all, f.Name+": "+v.Claim)
		}
	}
	return all
}
