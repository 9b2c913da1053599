package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// commandBacklog is shorter than any ring of decisions that is used with it, so
// that the decision of a waiting command is never pushed out.
const commandBacklog = 64

// Server runs the commands of one role, one at a time.
type Server func(context.Context, Command) tool.Result

// Tools are a node's own tools, by which it carries out an action.
type Tools []tool.Tool

// Run carries out a command.
func (t Tools) Run(ctx context.Context, action, args string) tool.Result {
	i := slices.IndexFunc(t, func(candidate tool.Tool) bool { return candidate.Name == action })
	if i < 0 {
		return tool.Errorf(idf.ErrNotSupported, "unsupported action=%s", action)
	}
	if !tool.Args(args).IsObject() {
		return tool.Errorf(idf.ErrInvalidArg, "invalid JSON input")
	}
	return t[i].Run(ctx, tool.Args(args))
}

// receiver takes commands from the wire to their servers.
type receiver struct {
	*Node
	servers   map[wire.Role]Server
	decisions *mailbox
	backlog   chan Command
	recentIDs []string
}

func newReceiver(n *Node) *receiver {
	r := &receiver{
		Node: n, servers: map[wire.Role]Server{}, backlog: make(chan Command, commandBacklog),
		decisions: newMailbox(n.Release.Receiver.DecisionSlots, n.Timing.Poll),
	}
	n.On(wire.NodeCommand(n.NodeID), func(ctx context.Context, payload tool.Args) {
		n.Log.Infof("Mesh command received for %s: %s", n.NodeID, payload)
		r.accept(ctx, "node", payload)
	})
	n.On(wire.RoleCommand(n.Role), func(ctx context.Context, payload tool.Args) {
		n.Log.Infof("Mesh role command received for %s: %s", n.Role, payload)
		r.accept(ctx, "role", payload)
	})
	if n.ActsAs(wire.Control) || n.ActsAs(wire.Sensor) && !n.Release.Receiver.SensorSkipsGuardian {
		n.On(wire.Decision, r.keepDecision)
	}
	return r
}

// Serve makes the node run a role's actions.
func (n *Node) Serve(role wire.Role, server Server) { n.receiver.servers[role] = server }

func (r *receiver) accept(ctx context.Context, addressed string, payload tool.Args) {
	c, err := r.parseCommand(payload)
	if err != nil {
		r.Log.Warnf("Mesh %s command rejected before execution: %s payload=%s", addressed, err, payload)
		return
	}
	if r.isRepeat(c.CommandID) {
		r.Log.Infof("Duplicate mesh command ignored: id=%s action=%s", c.CommandID, c.Action)
		return
	}
	r.Log.Infof("Mesh %s command validated in dry-run mode: id=%s action=%s target_node=%s target_role=%s safety=%d ttl_ms=%d args=%s",
		addressed, cmp.Or(c.CommandID, "(none)"), c.Action, cmp.Or(c.TargetNode, "(any)"), cmp.Or(c.TargetRole, "(any)"),
		c.SafetyLevel, c.TTLMS, c.Args)
	c.Arrived = time.Now()
	if r.Release.Receiver.BlocksLoop {
		r.execute(ctx, c)
		return
	}
	select {
	case r.backlog <- c:
	case <-ctx.Done():
	}
}

func (r *receiver) isRepeat(commandID string) bool {
	slots := r.Release.Receiver.RepeatSlots
	if slots == 0 || commandID == "" {
		return false
	}
	if slices.Contains(r.recentIDs, commandID) {
		return true
	}
	r.recentIDs = KeepLast(r.recentIDs, commandID, slots)
	return false
}

// work runs commands beside the MQTT loop, which goes on receiving decisions.
func (r *receiver) work(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case c := <-r.backlog:
			r.execute(ctx, c)
		case <-ctx.Done():
		}
	}
}

func (r *receiver) execute(ctx context.Context, c Command) {
	role := r.RoleOf(c.Action)
	serve, served := r.servers[role]
	if !served {
		r.Log.Warnf("Mesh command was valid but is not handled by local role/action whitelist")
		return
	}
	if r.Release.Formats.Tasks {
		r.Timeline(c.event("mesh_command_running", "execution", "running", "Mesh command is running"))
	}
	result := serve(ctx, c)
	result.Text = r.Release.Formats.ResultText.Fit(result.Text)
	r.Log.Infof("Mesh %s command executed: id=%s action=%s status=%s result=%s",
		role.Short(), cmp.Or(c.CommandID, "(none)"), c.Action, result.Status, result.Text)
	r.Output(Output{Event: ResultEvent, CommandID: c.CommandID, TraceID: c.TraceID, Action: c.Action, Result: result})
	r.Timeline(c.event(ResultEvent, "result", StatusOf(result.Status), result.Text))
}

// asDecision returns a decision as a cache holds it, and its command's id, or "" if it is none.
func (n *Node) asDecision(payload tool.Args) (commandID string, cached tool.Args) {
	if !payload.IsObject() || payload.Text("schema") != DecisionSchema && payload.Text("event") != DecisionEvent {
		return "", ""
	}
	return payload.Text("command_id"), tool.Args(n.Release.Formats.CachedDecision.Fit(string(payload)))
}

func (r *receiver) keepDecision(_ context.Context, payload tool.Args) {
	id, decision := r.asDecision(payload)
	if id == "" {
		return
	}
	if !r.Release.Receiver.KeepsAllows {
		// The Guardian's last word on a command is the one that counts.
		r.decisions.discard(func(l reply) bool { return l.commandID == id || l.expired() })
		if r.isForOthers(decision) {
			return
		}
	}
	r.decisions.put(id, decision)
}

// isForOthers reports whether both a decision's action and its address belong to another role.
func (r *receiver) isForOthers(decision tool.Args) bool {
	role := r.RoleOf(decision.Text("action"))
	return role != "" && !r.ActsAs(role) && decision.Text("target_role") == string(role)
}

func (l reply) expired() bool { return time.Since(l.arrived) > milliseconds(MaxTTLMS) }

// Authorize is the target's own check that the Guardian allowed this very
// command. It returns the age of the allow, which it uses up.
func (n *Node) Authorize(ctx context.Context, c Command) (time.Duration, error) {
	decisions, fresh := n.receiver.decisions, !n.Release.Receiver.KeepsAllows
	claim := decisions.claim(c.CommandID)
	defer claim.release()
	decision, found := claim.await(ctx, time.Until(c.Arrived.Add(n.Release.Receiver.DecisionWait)))
	if !found || fresh && decision.expired() {
		return 0, fmt.Errorf("missing Guardian allow decision for command_id=%s", c.CommandID)
	}
	if reason := n.mismatch(decision.payload, c); reason != "" {
		return 0, errors.New("Guardian decision " + reason)
	}
	if fresh {
		decisions.discard(func(l reply) bool { return l.commandID == c.CommandID })
	}
	return time.Since(decision.arrived), nil
}

// mismatch says why a decision does not allow a command, or returns "".
func (n *Node) mismatch(decision tool.Args, c Command) string {
	// A field that the decision leaves empty matches anything.
	differs := func(key, want string) bool { return decision.Text(key) != "" && decision.Text(key) != want }
	if !decision.IsObject() {
		return "is not valid JSON"
	}
	if decision.Text("decision") != Allow {
		return "is not allow: " + cmp.Or(decision.Text("reason"), decision.Text("decision"))
	}
	if differs("action", c.Action) {
		return fmt.Sprintf("action mismatch: decision=%s command=%s", decision.Text("action"), c.Action)
	}
	if differs("target_role", string(n.Role)) {
		return fmt.Sprintf("target_role mismatch: decision=%s local=%s", decision.Text("target_role"), n.Role)
	}
	if differs("target_node", n.NodeID) {
		return fmt.Sprintf("target_node mismatch: decision=%s local=%s", decision.Text("target_node"), n.NodeID)
	}
	if n.Release.Formats.Tasks && differs("nonce", c.Nonce) {
		return "nonce mismatch"
	}
	if n.Release.Formats.ArgsHash && differs("args_sha256", HashArgs(c.Args)) {
		return "args_sha256 mismatch"
	}
	return ""
}
