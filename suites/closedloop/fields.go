package closedloop

import (
	"maps"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// expectStamped checks that a message bears its sender's uptime, in milliseconds.
func expectStamped(t *step.Trial, sender wire.Role, m step.Message) {
	const queuedMS = 1000
	Expect(m.Get("ts_ms").Int()).To(BeNumerically("~", t.UptimeMS(sender, m.At), queuedMS), "the stamp of %s", m.Payload)
}

func merged(all ...step.Fields) step.Fields {
	fields := step.Fields{}
	for _, some := range all {
		maps.Copy(fields, some)
	}
	return fields
}

// from are the fields by which a board names itself.
func from(t *step.Trial, role wire.Role) step.Fields {
	return step.Fields{"node_id": t.Board(role).Identity().NodeID, "role": string(role)}
}

var _ = Describe("The messages of a command", Via(wire.Control), Needs(rig.NeedBroker, rig.NeedSimulation), func() {
	It("has every field of each message right, and sends each once", ID("message-fields"),
		FunctionFailure("A field of a message about a command is wrong, or the message is missing or repeated."),
		Trials(func(t *step.Trial) {
			coordinator, guardian, control := string(wire.Coordinator), string(wire.Guardian), string(wire.Control)
			c := t.Named(step.SetLight("blue"))
			c.TraceID, c.TTLMS, c.SafetyLevel = t.NewID(), 12_345, new(0)
			c.Role, c.Node = wire.Control, t.Board(wire.Control).Identity().NodeID
			done := t.Send(c)
			Expect(done).To(step.Complete("set to blue"))
			t.Fence(wire.Control)

			location := t.Past().Within(t.Rig.Dialect.Heartbeat).Message(wire.NodeState(c.Node), nil).Text("location")
			target := step.Fields{"target_role": control, "target_node": c.Node, "action": c.Action}
			traced := merged(target, step.Fields{"trace_id": c.TraceID, "safety_level": "0"})
			told := func(role wire.Role, event, phase string) step.Fields {
				return merged(target, from(t, role), step.Fields{
					"source_node": t.Board(role).Identity().NodeID, "source_role": string(role), "location": location,
					"event": event, "phase": phase, "status": "ok",
				})
			}
			output := merged(from(t, wire.Control), step.Fields{
				"schema": "espagent.output.v1", "sender": control, "sender_node": c.Node, "recipient": coordinator, "location": location,
				"event": "mesh_command_result", "trace_id": c.TraceID, "action": c.Action,
				"status": "ok", "esp_err": "ESP_OK", "summary": done.Text, "result.text": done.Text, "error": "",
			})
			for _, m := range []struct {
				sender wire.Role
				topic  wire.Topic
				kind   string
				fields step.Fields
			}{
				{wire.Coordinator, wire.PolicyCheck, "", merged(traced, step.Fields{
					"event": "policy_check", "source_role": coordinator, "args_json": string(c.Args), "ttl_ms": "12345",
				})},
				{wire.Guardian, wire.Decision, "", merged(traced, step.Fields{
					"event": "policy_decision", "guardian_role": guardian, "decision": "allow", "allowed": "true",
				})},
				{wire.Guardian, wire.Timeline, "policy_decision", told(wire.Guardian, "policy_decision", "policy")},
				{wire.Coordinator, wire.Timeline, "policy_check", told(wire.Coordinator, "policy_check", "policy")},
				{wire.Coordinator, wire.NodeCommand(c.Node), "", merged(traced, step.Fields{"args.color": "blue", "ttl_ms": "12345", "require_ack": "true"})},
				{wire.Coordinator, wire.Timeline, "mesh_command_queued", told(wire.Coordinator, "mesh_command_queued", "dispatch")},
				{wire.Control, wire.Timeline, "output", output},
				{wire.Control, t.EventsOf(wire.Control), "output", output},
				{wire.Control, wire.Timeline, "mesh_command_result", merged(told(wire.Control, "mesh_command_result", "result"), step.Fields{"summary": done.Text})},
			} {
				sent := t.Past().Messages(m.topic, step.Fields{"command_id": c.ID, "type": m.kind})
				Expect(sent).To(HaveExactElements(step.Have(m.fields)), "on %s", m.topic)
				expectStamped(t, m.sender, sent[0])
			}
			Expect(t.Past().Messages(wire.RoleCommand(wire.Control), step.Fields{"command_id": c.ID})).To(BeEmpty())
			for _, role := range []wire.Role{wire.Coordinator, wire.Control} {
				Expect(t.Past().Messages(t.EventsOf(role), step.Fields{"event": "guardian_audit"})).To(BeEmpty(), "only the Guardian audits")
			}

			By("reading the messages of a command that fails")
			bad := t.Named(step.Command{Action: "gpio_write"})
			failed := t.Send(bad)
			Expect(failed).To(step.BeRefused("pin"))
			Expect(t.Past().Message(wire.Timeline, step.Fields{"command_id": bad.ID, "type": "output"})).To(step.Have(step.Fields{
				"status": "error", "esp_err": "ESP_ERR_INVALID_ARG", "error.code": "ESP_ERR_INVALID_ARG", "error.message": failed.Text,
			}))
			Expect(t.Past().Message(wire.Timeline, step.Fields{"command_id": bad.ID, "type": "mesh_command_result"})).
				To(step.Have(step.Fields{"status": "error"}))
			t.Fence(wire.Control)
			Expect(t.Past().Messages(wire.StateBoard, step.Fields{"command_id": bad.ID, "role": control})).To(HaveEach(step.Have(merged(
				from(t, wire.Control), step.Fields{"event": "stateboard_update", "last_event": "mesh_command_result", "last_status": "error", "summary": failed.Text}))))

			By("reading the defaults in a command")
			Expect(t.Past().Message(wire.RoleCommand(wire.Control), step.Fields{"command_id": bad.ID})).
				To(step.Have(step.Fields{"target_role": control, "target_node": "", "ttl_ms": "30000", "safety_level": "1", "args": "{}"}))
		}))
})
