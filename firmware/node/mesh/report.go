package mesh

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/shell"
	"meshbench/firmware/wire"
)

// The marks of a command's result.
const (
	OutputSchema = "espagent.output.v1"
	ResultEvent  = "mesh_command_result"
)

const (
	stateBoardSchema  = "espagent.stateboard.v1"
	stateBoardItems   = 12
	stateBoardListing = 2047
)

// StatusOf is the word for a status in a payload.
func StatusOf(status idf.Err) string {
	if status == idf.OK {
		return "ok"
	}
	return "error"
}

// Timeline publishes an event, then its StateBoard update.
func (n *Node) Timeline(e Event) {
	now, role := n.System.UptimeMS(), string(n.Role)
	payload := idf.NewObject().Text("event_id", fmt.Sprintf("evt-%s-%d", n.NodeID, now)).
		Text("node_id", n.NodeID).Text("role", role).Text("source_node", n.NodeID).Text("source_role", role).
		Text("location", n.Location).Text("type", e.Name).Text("event", e.Name).
		Text("phase", e.Phase).Text("status", e.Status).Text("summary", e.Summary).Some("command_id", e.CommandID).
		Some("target_role", e.TargetRole).Some("target_node", e.TargetNode).Some("action", e.Action)
	n.addTask(payload, e.CommandID, e.Status)
	n.Publish(wire.Timeline, payload.Int("ts_ms", now).String())
	n.UpdateStateBoard(e)
}

// Output publishes an OutputMessage, then its StateBoard update.
func (n *Node) Output(o Output) {
	now, role := n.System.UptimeMS(), string(n.Role)
	status, summary := StatusOf(o.Result.Status), cmp.Or(o.Summary, o.Result.Text)
	failure := "null"
	if o.Result.Status != idf.OK {
		failure = idf.NewObject().Text("code", o.Result.Status.String()).Text("message", o.Result.Text).String()
	}
	payload := idf.NewObject().Text("schema", OutputSchema).Text("msg_id", fmt.Sprintf("out-%s-%d", cmp.Or(o.CommandID, n.NodeID), now)).
		Text("node_id", n.NodeID).Text("role", role).Text("sender", role).Text("sender_node", n.NodeID).
		Text("recipient", cmp.Or(o.Recipient, string(wire.Coordinator))).Text("location", n.Location).
		Text("type", "output").Text("event", o.Event).
		Some("command_id", o.CommandID).Some("trace_id", o.TraceID).Some("action", o.Action)
	n.addTask(payload, o.CommandID, status)
	message := payload.Text("status", status).Text("esp_err", o.Result.Status.String()).Text("summary", summary).
		Raw("result", idf.NewObject().Text("text", o.Result.Text).String()).Raw("error", failure).Int("ts_ms", now).String()
	n.Publish(wire.NodeEvents(n.NodeID), message)
	n.Publish(wire.Timeline, message)
	n.UpdateStateBoard(Event{Name: o.Event, Status: status, Summary: summary, CommandID: o.CommandID})
}

func (n *Node) addTask(payload *idf.Object, commandID, status string) {
	if n.Release.Formats.Tasks && commandID != "" {
		payload.Text("task_id", taskID(commandID)).Text("result_status", status)
	}
}

// stateBoard is the node's latest events, as JSON, oldest first.
type stateBoard struct {
	mu    sync.Mutex
	items []string
}

// UpdateStateBoard notes an event on the node's StateBoard, and publishes the update.
func (n *Node) UpdateStateBoard(e Event) {
	summary := n.Release.Formats.ResultText.Fit(e.Summary)
	item := n.Stamp(idf.NewObject().Text("event", e.Name).Text("status", e.Status).Some("command_id", e.CommandID).Text("summary", summary))
	n.board.mu.Lock()
	n.board.items = KeepLast(n.board.items, item, stateBoardItems)
	n.board.mu.Unlock()

	n.Publish(wire.StateBoard, n.Stamp(idf.NewObject().Text("schema", stateBoardSchema).Text("event", "stateboard_update").
		Text("node_id", n.NodeID).Text("role", string(n.Role)).Text("last_event", e.Name).Text("last_status", e.Status).
		Some("command_id", e.CommandID).Text("summary", summary)))
}

// Commands returns the console commands that every role has of the mesh.
func (n *Node) Commands() []shell.Command {
	return []shell.Command{{
		Name: "stateboard_show", Help: "Show this node's latest mesh events",
		Run: func(_ context.Context, out io.Writer, _ []string) bool {
			n.board.mu.Lock()
			listing := idf.NewObject().Text("schema", stateBoardSchema).Text("node_id", n.NodeID).Text("role", string(n.Role)).
				Array("items", n.board.items)
			n.board.mu.Unlock()
			return shell.Status(out, "stateboard_show", idf.OK, n.Listing(listing, stateBoardListing))
		},
	}}
}

// Listing is a JSON reply, cut to its buffer if the release does that.
func (n *Node) Listing(listing *idf.Object, buffer int) string {
	if n.Release.Formats.CutsListings {
		return idf.Cut(listing.String(), buffer)
	}
	return listing.String()
}

// KeepLast appends an item, and drops the oldest if there are then more than limit.
func KeepLast[T any](items []T, item T, limit int) []T {
	if len(items) == limit {
		items = items[:copy(items, items[1:])]
	}
	return append(items, item)
}
