// Package guardian is the role that decides. It answers policy checks, keeps
// the approvals that a person can give, audits the timeline and watches the nodes.
package guardian

import (
	"cmp"
	"context"
	"fmt"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// Guardian is one boot's Guardian role.
type Guardian struct {
	node      *mesh.Node
	release   profile.Guardian
	approvals approvals
	screen    screen
}

// New returns the role, which decides nothing until it is attached.
func New(node *mesh.Node) *Guardian {
	release := node.Release.Guardian
	return &Guardian{
		node: node, release: release,
		approvals: approvals{system: node.System, release: release}, screen: screen{lanes: map[rateKey]*pace{}},
	}
}

// Attach makes the node the mesh's Guardian.
func (g *Guardian) Attach() {
	g.node.On(wire.PolicyCheck, g.decide)
	g.node.On(wire.Timeline, g.audit)
	g.node.On(wire.Dispatch)
	g.node.On(wire.Alerts)
	g.node.On(wire.Decision)
	g.node.Serve(wire.Guardian, g.serveApprovals)
	if g.release.Watchdog {
		attachWatchdog(g.node)
	}
}

// decision is a verdict, and what became of it on its way through the approvals.
type decision struct {
	verdict
	// approvalID is the approval that the denial opened, or that overturned it.
	approvalID string
	pending    bool
	limit      limit
}

func (g *Guardian) decide(_ context.Context, payload tool.Args) {
	if !payload.IsObject() {
		g.node.Log.Warnf("Guardian rejected malformed policy_check: %s", payload)
		return
	}
	c := readCheck(payload, g.node.RoleOf(payload.Text("action")))
	if earlier, repeated := g.screen.answered(c.commandID); repeated {
		g.node.Publish(wire.Decision, earlier)
		return
	}
	d := decision{verdict: judge(c)}
	trusted := true
	if g.node.Release.Formats.Tasks {
		d.verdict, trusted = g.screen.vet(c, d.verdict)
	}
	if trusted && g.release.RateLimit {
		d.verdict, d.limit = g.screen.throttle(c, d.verdict, g.node.System.UptimeMS())
	}
	if !d.allowed && c.servedBy == wire.Control && c.targetRole == wire.Control {
		g.applyApproval(c, &d)
	}
	g.announce(c, d)
}

// applyApproval lets a person's approval overturn a denial, or else asks for one.
func (g *Guardian) applyApproval(c check, d *decision) {
	if d.approvalID = c.args.Text("approval_id"); d.approvalID == "" {
		d.approvalID, d.pending = g.approvals.open(c, d.reason), true
		d.reason = fmt.Sprintf("%s; pending approval_id=%s", idf.Cut(d.reason, 104), d.approvalID)
		return
	}
	if err := g.approvals.consume(d.approvalID, c); err != nil {
		d.reason = err.Error()
		return
	}
	d.allowed, d.reason = true, "allowed by one-shot human approval_id="+d.approvalID
}

func (g *Guardian) announce(c check, d decision) {
	payload := g.encode(c, d)
	if g.node.Release.Formats.Tasks {
		g.screen.remember(c.commandID, payload)
	}
	g.node.Log.Infof("Guardian policy decision: %s", payload)
	g.node.Publish(wire.Decision, payload)
	g.node.Publish(wire.NodeEvents(g.node.NodeID), payload)

	status := "ok"
	if !d.allowed {
		status = "blocked"
	}
	g.node.Timeline(mesh.Event{
		Name: mesh.DecisionEvent, Phase: "policy", Status: status, Summary: d.reason,
		CommandID: c.commandID, TargetRole: string(c.targetRole), TargetNode: c.targetNode, Action: c.action,
	})
	channel := c.fields.Text("reply_channel")
	if !d.allowed && g.node.Release.Formats.ReplyTargets && channel != "" && c.fields.Text("reply_chat_id") != "" {
		g.node.Output(mesh.Output{
			Event: "guardian_notice", Recipient: channel, CommandID: c.commandID, TraceID: c.traceID, Action: c.action,
			Result: tool.Result{Status: idf.OK, Text: d.reason},
		})
	}
}

func (g *Guardian) encode(c check, d decision) string {
	word := "deny"
	if d.allowed {
		word = mesh.Allow
	} else if d.pending && g.release.AsksConfirmation {
		word = "needs_confirmation"
	}
	now, formats := g.node.System.UptimeMS(), g.node.Release.Formats
	payload := idf.NewObject().Text("schema", mesh.DecisionSchema).Text("event", mesh.DecisionEvent).
		Text("decision_id", fmt.Sprintf("decision-%s-%d", cmp.Or(c.commandID, "none"), now)).
		Text("guardian_node", g.node.NodeID).Text("guardian_role", string(g.node.Role)).
		Text("command_id", c.commandID).Text("trace_id", c.traceID).Text("action", c.action).
		Text("target_role", string(c.targetRole)).Text("target_node", c.targetNode).
		Text("decision", word).Bool("allowed", d.allowed).Text("reason", d.reason).Int("safety_level", int64(c.safetyLevel))
	if g.release.RiskScore {
		payload.Int("risk_score", int64(riskScore(c, d.verdict)))
	}
	if formats.ReplyTargets {
		payload.Some("reply_channel", c.fields.Text("reply_channel")).Some("reply_chat_id", c.fields.Text("reply_chat_id")).
			Some("approval_id", d.approvalID).Text("privacy_mode", privacyMode)
	}
	if formats.ArgsHash {
		payload.Text("args_sha256", mesh.HashArgs(string(c.args)))
	}
	if formats.Tasks {
		addTask(payload, c, d)
	}
	return payload.Int("ts_ms", now).String()
}
