package step

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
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
func (t *Trial) Retain(topic wire.Topic, payload Args) time.Duration {
	t.Cleanup(func() { t.Must(t.Rig.Mesh.ClearRetained(t.ctx)) })
	return t.publish(event.Message{Topic: topic, Payload: event.Payload(payload), Retained: true})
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
	t.Pace(asked.Text("action"))
	defer t.Rig.Used(asked.Text("action"))

	watch := t.FromNow()
	sent := t.Publish(wire.PolicyCheck, check)
	answer := watch.Message(wire.Decision, Fields{"command_id": asked.CommandID(), "action": asked.Text("action")})
	watch.awaitFanOut(answer)
	return Decision{Interval: Interval{Lane: wire.Guardian.Short(), From: sent, To: answer.At}, Payload: answer.Payload}
}

// awaitFanOut returns once the broker has queued a decision for every node. It
// may serve the harness first, whose command would then overtake the decision,
// and a ping proves nothing about another client's message. The Guardian's next
// one does, since a broker takes each client's in order. A Guardian that sends no
// copy of its decision costs only the wait.
func (w *Watch) awaitFanOut(decision Message) {
	ctx, cancel := context.WithTimeout(w.t.ctx, w.t.Rig.Dialect.Patience/10)
	defer cancel()
	_, _ = w.cursor.Find(ctx, publishedBy(wire.NodeEvents(decision.Text("guardian_node")), Fields{"event": "policy_decision"}))
}

// Post sends a command straight to its target, without waiting for anything.
func (t *Trial) Post(c Command) time.Duration { return t.Publish(c.topic(), t.CommandPayload(c)) }

func (c Command) topic() wire.Topic {
	if c.Node != "" {
		return wire.NodeCommand(c.Node)
	}
	return wire.RoleCommand(c.Target())
}

// Deliver posts a command, and waits for the target to answer it or drop it.
func (t *Trial) Deliver(c Command) Outcome {
	c = t.Named(c)
	return t.DeliverWith(c, t.CommandPayload(c))
}

// DeliverWith is Deliver with a payload that the scenario has altered.
func (t *Trial) DeliverWith(c Command, payload Args) Outcome {
	board, id := t.Board(c.Target()), event.Payload(payload).CommandID()
	t.flushMesh() // an earlier answer under this id is not this one's
	settled, watch := !t.unsettled, t.FromNow()
	sent := t.Publish(c.topic(), payload)

	var result dialect.Result
	e := watch.find("the "+c.Target().Short()+" to deal with command "+id, board, func(e *event.Event) (found bool) {
		if isResultOf(e, id) {
			result = dialect.ReadOutputMessage(e.Message.Payload)
			return true
		}
		result = dialect.Result{CommandID: id, Fate: dialect.Dropped}
		result.Text, found = t.dropReason(e, board, id)
		return found
	})
	t.Rig.Used()
	if strings.Contains(result.Text, "missing mesh command signature") {
		t.Require(rig.NeedMeshKey) // with no Coordinator, the survey could not tell
	}
	t.unsettled = !settled || result.Fate != dialect.Succeeded
	return Outcome{Interval: Interval{Lane: c.Target().Short(), From: sent, To: e.At}, Result: result}
}

// dropReason reads a board's log of a command that it will not answer.
func (t *Trial) dropReason(e *event.Event, board *rig.Board, id string) (reason string, found bool) {
	patterns := &t.Rig.Dialect.Patterns
	if groups := logged(e, board, patterns.Rejected); groups != nil {
		return groups[1], true
	}
	if groups := logged(e, board, patterns.Ignored); groups != nil && (groups[2] == "" || groups[2] == id) {
		return groups[1], true
	}
	return "", false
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
	if t.Rig.Dialect.Signed {
		t.Require(rig.NeedMeshKey)
	}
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
	if c.Anonymous {
		v.CommandID = ""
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
		if v.Action == DeviceAction {
			payload = WithManifestHash(payload)
		}
	}
	if t.Rig.Dialect.ArgsHash {
		payload = payload.With("args_sha256", sha256Hex(v.Args))
	}
	return payload
}

// DeviceAction drives a device that a manifest describes.
const DeviceAction = "virtual_device_control"

// WithManifestHash adds the name and hash of a manifest, which some Guardians demand for
// DeviceAction. They have no manifests, so they can check only the form.
func WithManifestHash(payload Args) Args {
	return payload.With("manifest_name", "m").With("manifest_sha256", sha256Hex(""))
}

func sha256Hex(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
