package guardian

import (
	"context"
	"fmt"
	"slices"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const privacyMode = "metadata_only"

var auditedEvents = []string{mesh.ResultEvent, "tool_use", "tool_result", "mesh_command_queued", "final_reply", "error"}

// audit records that something happened, but never what was said.
func (g *Guardian) audit(_ context.Context, seen tool.Args) {
	event, kind, status := seen.Text("event"), seen.Text("type"), seen.Text("status")
	if !slices.Contains(auditedEvents, event) && kind != "output" || !seen.IsObject() {
		return
	}
	failed := status == "error" || kind == "error"
	word, summary := "observe", "Guardian observed a mesh event"
	if failed {
		word, summary = "watch", "Guardian observed an error event"
	}
	now := g.node.System.UptimeMS()
	audit := idf.NewObject().Text("schema", "espagent.guardian.audit.v1").Text("audit_id", fmt.Sprintf("audit-%s-%d", g.node.NodeID, now)).
		Text("event", "guardian_audit").Text("auditor_node", g.node.NodeID).Text("auditor_role", string(g.node.Role)).
		Text("decision", word).Text("privacy_mode", privacyMode).
		Text("observed_event", event).Text("observed_type", kind).Text("observed_status", status).
		Text("observed_node", seen.Text("node_id")).Text("observed_role", seen.Text("role")).
		Some("command_id", seen.Text("command_id")).Some("trace_id", seen.Text("trace_id")).Some("action", seen.Text("action")).
		Text("summary", summary).Int("ts_ms", now).String()
	g.node.Log.Infof("Guardian audited timeline event: %s", audit)
	g.node.Publish(wire.NodeEvents(g.node.NodeID), audit)
	if failed {
		g.node.Publish(wire.Alerts, audit)
	}
}
