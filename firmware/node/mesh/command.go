package mesh

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// The bounds of a command's lifetime, in milliseconds. The longest is the default.
const (
	MinTTLMS = 1000
	MaxTTLMS = 30000
)

// The buffers that hold a command's names.
const (
	idBytes    = 39
	traceBytes = 47
	nameBytes  = 31
)

const maxSafetyLevel = 2

// Command is a mesh command, after defaults and cuts.
type Command struct {
	wire.Signed
	RequireAck bool
	// Arrived is when a receiver got it.
	Arrived time.Time
}

// HashArgs is the args_sha256 that ties a decision to a command's arguments.
func HashArgs(args string) string {
	sum := sha256.Sum256([]byte(cmp.Or(args, "{}")))
	return hex.EncodeToString(sum[:])
}

func taskID(commandID string) string { return "task-" + commandID }

func milliseconds(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

// trueUnlessSet reads a boolean that defaults to true.
func trueUnlessSet(fields tool.Args, key string) bool {
	return !fields.Get(key).Exists() || fields.True(key)
}

// compact prints a JSON value without spaces, in its own order.
func compact(value tool.Args) string { return value.Get("@ugly").Raw }

// readCommand reads the fields that a command shares with the tool's arguments.
func (n *Node) readCommand(fields tool.Args) Command {
	args := "{}"
	if object := fields.Get("args"); object.IsObject() {
		args = compact(tool.Args(object.Raw))
	}
	return Command{RequireAck: trueUnlessSet(fields, "require_ack"), Signed: wire.Signed{
		CommandID: idf.Cut(fields.Text("command_id"), idBytes), TraceID: idf.Cut(fields.Text("trace_id"), traceBytes),
		TargetNode: idf.Cut(fields.Text("target_node"), nameBytes), TargetRole: idf.Cut(fields.Text("target_role"), nameBytes),
		Action: idf.Cut(fields.Text("action"), nameBytes), Args: n.Release.Formats.Args.Fit(cmp.Or(fields.Text("args_json"), args)),
		TTLMS: int64(fields.IntOr("ttl_ms", MaxTTLMS)), SafetyLevel: int64(fields.IntOr("safety_level", 1)),
		TimestampMS: int64(fields.IntOr("ts_ms", 0)),
	}}
}

// parseCommand reads a command from the wire, or says why this node must not run it.
func (n *Node) parseCommand(payload tool.Args) (Command, error) {
	if !payload.IsObject() {
		return Command{}, errors.New("command payload is not a JSON object")
	}
	c := n.readCommand(payload)
	if n.Release.Formats.Tasks {
		c.Nonce, c.TaskID, c.ParentTaskID = payload.Text("nonce"), payload.Text("task_id"), payload.Text("parent_task_id")
		c.SourceChannel, c.SourceChatID = payload.Text("source_channel"), payload.Text("source_chat_id")
		c.DeadlineMS = int64(payload.IntOr("deadline_ms", int(c.TimestampMS+c.TTLMS)))
		c.RetryCount = int64(payload.IntOr("retry_count", 0))
	}
	if c.Action == "" {
		return c, errors.New("missing required string field: action")
	}
	if c.TTLMS < MinTTLMS || c.TTLMS > MaxTTLMS {
		return c, errors.New("ttl_ms must be 1000..30000")
	}
	if c.SafetyLevel < 0 || c.SafetyLevel > maxSafetyLevel {
		return c, errors.New("safety_level must be 0..2")
	}
	if err := n.verify(c, payload.Text("signature")); err != nil {
		return c, err
	}
	if c.TargetNode != "" && c.TargetNode != n.NodeID {
		return c, errors.New("command target_node does not match this node")
	}
	if c.TargetRole != "" && c.TargetRole != string(n.Role) {
		return c, errors.New("command target_role does not match this node role")
	}
	return c, nil
}

// verify demands a signature as soon as the node has either key.
func (n *Node) verify(c Command, signature string) error {
	if n.Key == "" && n.PreviousKey == "" {
		return nil
	}
	if signature == "" {
		return errors.New("missing mesh command signature")
	}
	for _, key := range []string{n.Key, n.PreviousKey} {
		if key != "" && hmac.Equal([]byte(signature), []byte(n.Release.Formats.Signing.Sign(key, c.Signed))) {
			return nil
		}
	}
	return errors.New("mesh command signature mismatch")
}

// encodeCommand prints a command, signed if the node has a key.
func (n *Node) encodeCommand(c Command) string {
	payload := idf.NewObject().Text("command_id", c.CommandID).Text("trace_id", c.TraceID).
		Some("target_node", c.TargetNode).Some("target_role", c.TargetRole).Text("action", c.Action).
		Int("ts_ms", c.TimestampMS).Int("ttl_ms", c.TTLMS).Int("safety_level", c.SafetyLevel).Bool("require_ack", c.RequireAck)
	if n.Release.Formats.Tasks {
		payload.Text("task_id", c.TaskID).Some("source_channel", c.SourceChannel).Some("source_chat_id", c.SourceChatID).
			Int("deadline_ms", c.DeadlineMS).Int("retry_count", c.RetryCount).Text("task_status", "queued").Text("nonce", c.Nonce)
	}
	if tool.Args(c.Args).IsObject() {
		payload.Raw("args", c.Args)
	} else {
		payload.Text("args_json", c.Args)
	}
	if n.Key != "" {
		payload.Text("signature", n.Release.Formats.Signing.Sign(n.Key, c.Signed))
	}
	return payload.String()
}

func (c Command) topic() wire.Topic {
	if c.TargetNode != "" {
		return wire.NodeCommand(c.TargetNode)
	}
	return wire.RoleCommand(wire.Role(c.TargetRole))
}

// event is a step of the command on the timeline.
func (c Command) event(name, phase, status, summary string) Event {
	return Event{
		Name: name, Phase: phase, Status: status, Summary: summary,
		CommandID: c.CommandID, TargetRole: c.TargetRole, TargetNode: c.TargetNode, Action: c.Action,
	}
}
