package step

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
)

// In these steps the harness plays a node's part on MQTT, to put one node to a
// test that a healthy mesh would not. They need rig.NeedPublish.

const defaultTTLMS = 30000

// Verdict is the Guardian's word on a command.
type Verdict string

// The two verdicts that a scenario forges.
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
)

// Decision is the Guardian's answer to a check.
type Decision struct {
	Interval
	event.Payload
}

// GomegaString shows the decision in a failure message.
func (d Decision) GomegaString() string { return string(d.Payload) }

// Publish sends any payload as the harness, and returns when it was sent.
func (t *Trial) Publish(topic wire.Topic, payload Args) time.Duration {
	return t.publish(event.Message{Topic: topic, Payload: event.Payload(payload)})
}

// Retain is Publish with the retain flag. The message is cleared afterwards.
func (t *Trial) Retain(topic wire.Topic, payload Args) {
	t.Cleanup(func() { t.Must(t.Rig.Mesh.ClearRetained(t.ctx)) })
	t.publish(event.Message{Topic: topic, Payload: event.Payload(payload), Retained: true})
}

func (t *Trial) publish(message event.Message) time.Duration {
	t.Require(rig.NeedPublish)
	t.Stimulus("publish on " + string(message.Topic))
	if message.IsCommand() {
		t.expectCommands(message.Payload.Text("action"))
	}
	at, err := t.Rig.Mesh.Publish(t.ctx, message)
	t.Must(err)
	return at
}

// Check asks the Guardian about a command, as the Coordinator would.
func (t *Trial) Check(c Command) Decision { return t.CheckWith(t.CheckPayload(c)) }

// CheckWith sends a check that the scenario has altered, and waits for its decision.
func (t *Trial) CheckWith(check Args) Decision {
	asked := event.Payload(check)
	t.Must(t.Rig.Pace(t.ctx, t.Rand.Float64(), asked.Text("action")))
	defer t.Rig.Used(asked.Text("action"))

	watch := t.FromNow()
	sent := t.Publish(wire.PolicyCheck, check)
	answer := watch.Message(wire.Decision, Fields{"command_id": asked.CommandID(), "action": asked.Text("action")})
	// A broker may show us the decision before it has queued it for Control.
	t.flushMesh()
	return Decision{Interval: Interval{Lane: wire.Guardian.Short(), From: sent, To: answer.At}, Payload: answer.Payload}
}

// Post sends a command straight to its target, without waiting for anything.
func (t *Trial) Post(c Command) time.Duration {
	topic := wire.RoleCommand(c.Target())
	if c.Node != "" {
		topic = wire.NodeCommand(c.Node)
	}
	return t.Publish(topic, t.CommandPayload(c))
}

// Deliver posts a command and waits for the target's result.
func (t *Trial) Deliver(c Command) Outcome {
	c = t.Named(c)
	watch := t.FromNow()
	sent := t.Post(c)
	outcome := watch.Result(c.ID)
	outcome.Lane, outcome.From = c.Target().Short(), sent
	t.Rig.Used()
	return outcome
}

// CheckPayload is the policy check that the Coordinator would send.
func (t *Trial) CheckPayload(c Command) Args {
	v := t.valuesOf(c)
	return t.bound(v, Args(`{"schema":"espagent.policy_check.v1","event":"policy_check"}`).
		With("command_id", v.CommandID).With("trace_id", v.TraceID).With("source_role", string(wire.Coordinator)).
		With("target_role", v.TargetRole).With("target_node", v.TargetNode).
		With("action", v.Action).With("args_json", v.Args).
		WithInt("safety_level", int(v.SafetyLevel)).WithInt("ttl_ms", int(v.TTLMS)).WithInt("ts_ms", c.TimestampMS))
}

// DecisionPayload is a decision in the Guardian's format, which the Guardian did not make.
func (t *Trial) DecisionPayload(c Command, verdict Verdict) Args {
	v := t.valuesOf(c)
	return t.bound(v, Args(`{"schema":"espagent.policy_decision.v1","event":"policy_decision"}`).
		With("command_id", v.CommandID).With("trace_id", v.TraceID).With("action", v.Action).
		With("target_role", v.TargetRole).With("target_node", v.TargetNode).
		With("decision", string(verdict)).WithJSON("allowed", Args(strconv.FormatBool(verdict == Allow))).
		With("reason", "forged by meshbench").WithInt("safety_level", int(v.SafetyLevel)).WithInt("ts_ms", c.TimestampMS))
}

// CommandPayload is the command as the Coordinator would send and sign it.
func (t *Trial) CommandPayload(c Command) Args {
	v := t.valuesOf(c)
	payload := Args("").With("command_id", v.CommandID).With("trace_id", v.TraceID).
		withSome("target_node", v.TargetNode).withSome("target_role", v.TargetRole).With("action", v.Action).
		WithInt("ts_ms", c.TimestampMS).WithInt("ttl_ms", int(v.TTLMS)).WithInt("safety_level", int(v.SafetyLevel)).
		WithJSON("require_ack", "true").WithJSON("args", Args(v.Args))
	if t.Rig.Dialect.Nonces {
		payload = payload.With("nonce", v.Nonce).With("task_id", v.TaskID).
			WithInt("deadline_ms", int(v.DeadlineMS)).WithInt("retry_count", 0)
	}
	keys := map[Signer]string{CurrentKey: t.Rig.MeshKey, PreviousKey: t.Rig.PreviousKey, WrongKey: "not-the-mesh-key"}
	if key := keys[c.Signer]; key != "" {
		payload = payload.With("signature", t.Rig.Dialect.Signing.Sign(key, v))
	}
	return payload
}

// valuesOf applies the firmware's defaults. The command must have its id by now
// if several payloads are to agree.
func (t *Trial) valuesOf(c Command) wire.Signed {
	c = t.Named(c)
	v := wire.Signed{
		CommandID: c.ID, TraceID: cmp.Or(c.TraceID, "trace-"+c.ID), TargetNode: c.Node, TargetRole: string(c.Target()),
		Action: c.Action, Args: string(c.Args.compact()),
		TTLMS: int64(cmp.Or(c.TTLMS, defaultTTLMS)), SafetyLevel: 1, TimestampMS: int64(c.TimestampMS),
		Nonce: "nonce-" + c.ID, TaskID: "task-" + c.ID,
	}
	if c.SafetyLevel != nil {
		v.SafetyLevel = int64(*c.SafetyLevel)
	}
	v.DeadlineMS = v.TimestampMS + v.TTLMS
	return v
}

// bound adds the fields by which some releases tie a decision to one command.
func (t *Trial) bound(v wire.Signed, payload Args) Args {
	if t.Rig.Dialect.Nonces {
		payload = payload.With("nonce", v.Nonce).With("task_id", v.TaskID)
	}
	if t.Rig.Dialect.ArgsHash {
		sum := sha256.Sum256([]byte(v.Args))
		payload = payload.With("args_sha256", hex.EncodeToString(sum[:]))
	}
	return payload
}
