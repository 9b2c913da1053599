package referee

import (
	"cmp"
	"fmt"
	"math/bits"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// schema is what every release puts in one kind of payload. Releases add fields
// freely, so others are ignored.
type schema struct {
	name   string
	fields []field
}

type field struct {
	key   string
	kind  fieldKind
	oneOf []string
}

type fieldKind string

const (
	text    fieldKind = "a string"
	number  fieldKind = "a number"
	boolean fieldKind = "a boolean"
)

func (f field) accepts(value gjson.Result) bool {
	switch f.kind {
	case number:
		return value.Type == gjson.Number
	case boolean:
		return value.IsBool()
	}
	return value.Type == gjson.String && (f.oneOf == nil || slices.Contains(f.oneOf, value.Str))
}

func all(kind fieldKind, keys ...string) (fields []field) {
	for _, key := range keys {
		fields = append(fields, field{key: key, kind: kind})
	}
	return fields
}

func oneOf(key string, values ...string) []field { return []field{{key, text, values}} }

func newSchema(name string, groups ...[]field) *schema {
	return &schema{name, slices.Concat(slices.Concat(groups...), all(number, "ts_ms"))}
}

var (
	commandSchema     = newSchema("command", all(text, "command_id", "trace_id", "action"), all(number, "ttl_ms", "safety_level"))
	policyCheckSchema = newSchema("policy check", oneOf("schema", "espagent.policy_check.v1"),
		all(text, "command_id", "trace_id", "target_role", "action", "args_json"), all(number, "safety_level", "ttl_ms"))
	decisionSchema = newSchema("decision", oneOf("schema", "espagent.policy_decision.v1"),
		oneOf("decision", "allow", "deny", "needs_confirmation"), all(boolean, "allowed"),
		all(text, "decision_id", "guardian_node", "command_id", "trace_id", "action", "target_role", "reason"))
	outputSchema = newSchema("output message", oneOf("schema", "espagent.output.v1"), oneOf("status", "ok", "error"),
		all(text, "msg_id", "node_id", "role", "recipient", "event", "summary"))
	// Not every output message has an esp_err: the Guardian's notices do not.
	resultSchema   = &schema{outputSchema.name, slices.Concat(outputSchema.fields, all(text, "esp_err"))}
	timelineSchema = newSchema("timeline event", all(text, "event_id", "node_id", "role", "type", "event", "phase", "status", "summary"))
	auditSchema    = newSchema("audit", oneOf("schema", "espagent.guardian.audit.v1"),
		all(text, "audit_id", "auditor_node", "decision", "observed_event", "observed_status", "observed_node"))
	stateBoardSchema = newSchema("StateBoard update", oneOf("schema", "espagent.stateboard.v1"),
		all(text, "node_id", "role", "last_event", "last_status", "summary"))
	stateSchema     = newSchema("node state", all(text, "node_id", "role", "capabilities", "state"))
	telemetrySchema = newSchema("telemetry sample", all(text, "node_id", "role"), all(number, "temp", "humidity"))
	// anySchema is for the other messages on the mesh's own topics.
	anySchema = &schema{name: "message"}
)

// schemaOf returns nil for a topic that is not the mesh's own.
func schemaOf(m *event.Message) *schema {
	switch m.Topic {
	case wire.PolicyCheck:
		return policyCheckSchema
	case wire.Decision:
		return decisionSchema
	case wire.StateBoard:
		return stateBoardSchema
	case wire.Timeline, wire.Alerts, wire.Dispatch:
		return schemaByContent(m.Payload)
	}
	if m.IsCommand() {
		return commandSchema
	}
	if !strings.HasPrefix(string(m.Topic), "nodes/") {
		return nil
	}
	switch path.Base(string(m.Topic)) {
	case "state":
		return stateSchema
	case "telemetry":
		return telemetrySchema
	case "events":
		return schemaByContent(m.Payload)
	}
	return nil
}

func schemaByContent(p event.Payload) *schema {
	switch kind := p.Text("event"); {
	case kind == "guardian_audit":
		return auditSchema
	case p.Get("event_id").Exists():
		return timelineSchema
	case kind == resultEvent:
		return resultSchema
	case p.Text("type") == "output":
		return outputSchema
	case kind == "policy_decision":
		return decisionSchema
	}
	return anySchema
}

func checkSchema(m *event.Message) (claim string, applies bool) {
	s := schemaOf(m)
	if s == nil {
		return "", false
	}
	root := gjson.Parse(string(m.Payload))
	if !root.IsObject() || !m.Payload.Valid() {
		// The length tells a buffer's cut from other damage.
		return fmt.Sprintf("%s is not a whole JSON object, at %d bytes", s.describe(m.Payload), len(m.Payload)), true
	}
	var sound uint
	root.ForEach(func(key, value gjson.Result) bool {
		if i := slices.IndexFunc(s.fields, func(f field) bool { return f.key == key.Str }); i >= 0 && s.fields[i].accepts(value) {
			sound |= 1 << i
		}
		return true
	})
	if i := bits.TrailingZeros(^sound); i < len(s.fields) {
		f := s.fields[i]
		return fmt.Sprintf("%s lacks %s as %s", s.describe(m.Payload), f.key, cmp.Or(strings.Join(f.oneOf, " or "), string(f.kind))), true
	}
	return "", true
}

// describe tells apart the payloads that share a schema, so that a list of known
// issues can name one without muting the rest.
func (s *schema) describe(p event.Payload) string {
	if kind := cmp.Or(p.Text("event"), p.Text("schema")); kind != "" && slices.Contains([]*schema{outputSchema, resultSchema, timelineSchema, anySchema}, s) {
		return fmt.Sprintf("the %s %q", s.name, cut(kind, maxTraceID))
	}
	return "the " + s.name
}
