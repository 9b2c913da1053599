package guardian

import (
	"context"
	"fmt"
	"slices"
	"time"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/mqtt"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const (
	watchedNodes = 8
	reportEvery  = 30 * time.Second
	// silence is two missed heartbeats, and some slack.
	silence = 5 * mqtt.Heartbeat / 2
	absent  = -999.0
	online  = "online"
	offline = "offline"
)

// watchdog follows the nodes' heartbeats. It runs only in the MQTT loop.
type watchdog struct {
	node    *mesh.Node
	watched []*watched
}

type watched struct {
	id, role                                string
	telemetry, errors                       int
	heard, stateReported, telemetryReported time.Time
	silent                                  bool
}

func attachWatchdog(node *mesh.Node) {
	w := &watchdog{node: node}
	node.On(mesh.AnyState, w.hearState)
	node.On(mesh.AnyTelemetry, w.hearTelemetry)
	if node.Release.Guardian.ReportsSilence {
		node.OnBeat(w.findSilent)
	}
}

// hear returns the node that sent a heartbeat, or nil if it is none.
func (w *watchdog) hear(heartbeat tool.Args) *watched {
	id := heartbeat.Text("node_id")
	if id == "" || !heartbeat.IsObject() {
		return nil
	}
	i := slices.IndexFunc(w.watched, func(n *watched) bool { return n.id == id })
	if i < 0 {
		w.watched = mesh.KeepLast(w.watched, &watched{id: id}, watchedNodes)
		i = len(w.watched) - 1
	}
	n := w.watched[i]
	n.role, n.heard = heartbeat.Text("role"), time.Now()
	if n.silent {
		n.silent = false
		w.reportState(n, online)
	}
	return n
}

func (w *watchdog) hearState(_ context.Context, heartbeat tool.Args) {
	n, state := w.hear(heartbeat), heartbeat.Text("state")
	if n != nil && (state != online || time.Since(n.stateReported) >= reportEvery) {
		w.reportState(n, state)
	}
}

func (w *watchdog) reportState(n *watched, state string) string {
	status := "ok"
	if state != online {
		status = "watch"
		n.errors++
	}
	n.stateReported = time.Now()
	summary := fmt.Sprintf("node=%s role=%s state=%s telemetry_count=%d errors=%d", n.id, n.role, state, n.telemetry, n.errors)
	w.node.UpdateStateBoard(mesh.Event{Name: "watchdog_node_state", Status: status, Summary: summary})
	return summary
}

func (w *watchdog) hearTelemetry(_ context.Context, heartbeat tool.Args) {
	n := w.hear(heartbeat)
	if n == nil {
		return
	}
	if n.telemetry++; time.Since(n.telemetryReported) < reportEvery {
		return
	}
	n.telemetryReported = time.Now()
	reading := func(key string) float64 { return heartbeat.FloatOr(key, absent) }
	w.node.UpdateStateBoard(mesh.Event{Name: "watchdog_node_telemetry", Status: "ok", Summary: fmt.Sprintf(
		"node=%s role=%s telemetry=%d temp=%.1f humidity=%.1f light=%.1f",
		n.id, n.role, n.telemetry, reading("temp"), reading("humidity"), reading("light_lux"))})
}

func (w *watchdog) findSilent(context.Context) bool {
	for _, n := range w.watched {
		if n.id == w.node.NodeID || n.silent || time.Since(n.heard) < silence {
			continue
		}
		n.silent = true
		w.node.Publish(wire.Alerts, w.node.Stamp(idf.NewObject().Text("event", "watchdog_node_offline").
			Text("auditor_node", w.node.NodeID).Text("observed_node", n.id).Text("observed_role", n.role).
			Text("summary", w.reportState(n, offline))))
	}
	return false
}
