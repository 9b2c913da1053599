// Package view shows a mesh on a page, live or from a recording. It knows only
// what the mesh publishes, and never speaks on it.
package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// What the page keeps, so that it can run for months on a busy broker.
const (
	mostNodes   = 64
	mostNotices = 12
	mostTraces  = 200
	// mostPayload is well past what any release sends.
	mostPayload = 4 << 10
)

// mesh is what a display knows after some events.
type mesh struct {
	nodes []*node
	// stateBoard, alerts and traces are oldest first.
	stateBoard, alerts []*event.Event
	traces             traces
	messages           int
	linkLost           bool
	// scenario is what the bench was doing, which only a recording tells.
	scenario string
}

type node struct {
	id, role, location string
	heard              time.Duration
	telemetry          event.Payload
	// activity is its last StateBoard update.
	activity event.Payload
}

func (m *mesh) apply(e *event.Event) {
	switch {
	case e.Incident != nil && e.Incident.Link == event.BrokerLink:
		m.linkLost = e.Incident.Kind == event.LinkLost
	case e.Mark != nil && e.Mark.Kind == event.TrialBegan:
		m.scenario = e.Mark.Text
	case e.Message != nil && e.Message.Payload != "":
		m.addMessage(clipped(e))
	}
}

func clipped(e *event.Event) *event.Event {
	if len(e.Message.Payload) <= mostPayload {
		return e
	}
	short, message := *e, *e.Message
	message.Payload = event.Payload(strings.Clone(string(message.Payload[:mostPayload])))
	short.Message = &message
	return &short
}

func (m *mesh) addMessage(e *event.Event) {
	m.messages++
	topic, payload := e.Message.Topic, e.Message.Payload
	id := payload.Text("node_id")
	if id != "" && e.Origin == event.Node {
		n := m.node(id)
		n.heard = e.At
		n.role, n.location = cmp.Or(payload.Text("role"), n.role), cmp.Or(payload.Text("location"), n.location)
		switch topic {
		case wire.NodeTelemetry(id):
			n.telemetry = payload
		case wire.StateBoard:
			n.activity = payload
		}
	}
	switch topic {
	case wire.StateBoard:
		m.stateBoard = appendBounded(m.stateBoard, e, mostNotices)
		return // it only repeats the timeline
	case wire.Alerts:
		m.alerts = appendBounded(m.alerts, e, mostNotices)
	}
	m.traces.add(e, m.scenario)
}

// node finds or adds a node. If there are too many, the one that has been quiet for longest goes.
func (m *mesh) node(id string) *node {
	if i := slices.IndexFunc(m.nodes, func(n *node) bool { return n.id == id }); i >= 0 {
		return m.nodes[i]
	}
	slices.SortFunc(m.nodes, func(a, b *node) int { return cmp.Compare(a.heard, b.heard) })
	added := &node{id: id}
	m.nodes = appendBounded(m.nodes, added, mostNodes)
	return added
}

func appendBounded[T any](list []T, item T, most int) []T {
	return append(list[max(0, len(list)+1-most):], item)
}
