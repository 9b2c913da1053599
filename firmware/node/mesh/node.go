package mesh

import (
	"context"
	"path"
	"slices"
	"strings"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mqtt"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// The filters for every node's heartbeats.
const (
	AnyState     wire.Topic = "nodes/+/state"
	AnyTelemetry wire.Topic = "nodes/+/telemetry"
)

// Options describe a node's place in the mesh.
type Options struct {
	Identity
	System  *idf.System
	Release profile.Mesh
	Timing  board.Timing

	// Broker is "host:port". Empty turns MQTT off.
	Broker           string
	Prefix           wire.Prefix
	Key, PreviousKey string
}

// Handler takes a message, in the MQTT loop. The payload may be any text.
type Handler func(ctx context.Context, payload tool.Args)

// Node is one boot's part in the mesh. The roles attach themselves to it with
// On, Serve and OnBeat, before Run. The rest is safe for concurrent use.
type Node struct {
	Options
	Log idf.Log

	client   *mqtt.Client
	wanted   []wire.Topic
	handlers map[wire.Topic][]Handler
	beats    []func(context.Context) bool
	board    stateBoard
	sender   *sender
	receiver *receiver
}

var _ Link = (*Node)(nil)

// New returns a node whose goroutines join tasks.
func New(tasks *idf.Tasks, options Options) *Node {
	n := &Node{Options: options, Log: options.System.Log("sensor_mqtt"), handlers: map[wire.Topic][]Handler{}}
	slots := n.Release.Client.QueueSlots
	if n.ActsAs(wire.Coordinator) {
		slots = n.Release.Client.CoordinatorQueueSlots
	}
	n.client = mqtt.New(mqtt.Options{
		Broker: n.Broker, ID: "ESPAgent-" + n.NodeID, QueueSlots: slots,
		Release: n.Release.Client, Timing: n.Timing, Log: n.Log,
		Announce: n.announce, Beat: n.beat, Handle: n.handle,
	})
	n.sender = newSender(n, tasks)
	n.receiver = newReceiver(n)
	if !n.Release.Receiver.BlocksLoop {
		tasks.Go(n.receiver.work)
	}
	return n
}

// On subscribes to a topic. With no handler its messages are only logged.
func (n *Node) On(topic wire.Topic, handlers ...Handler) {
	n.wanted = append(n.wanted, topic)
	n.onIfSubscribed(topic, handlers...)
}

// onIfSubscribed handles a topic if something else subscribes to it.
func (n *Node) onIfSubscribed(topic wire.Topic, handlers ...Handler) {
	n.handlers[topic] = append(n.handlers[topic], handlers...)
}

// OnBeat adds work to each heartbeat. If it reports that it has published a sign
// of life, the node's state is not sent.
func (n *Node) OnBeat(beat func(context.Context) bool) { n.beats = append(n.beats, beat) }

// Run serves the mesh until ctx ends.
func (n *Node) Run(ctx context.Context) {
	if n.Release.Client.SubscribesToAll {
		for _, topic := range []wire.Topic{wire.Dispatch, wire.Alerts, wire.Timeline, wire.PolicyCheck, wire.Decision} {
			n.On(topic)
		}
	}
	for _, topic := range []wire.Topic{
		wire.NodeCommand(n.NodeID), wire.RoleCommand(n.Role), wire.Dispatch, wire.Alerts, wire.Timeline,
		AnyState, AnyTelemetry, wire.PolicyCheck, wire.Decision,
	} {
		if slices.Contains(n.wanted, topic) {
			n.client.Subscribe(n.Prefix.Full(topic))
		}
	}
	n.client.Run(ctx)
}

func (n *Node) handle(ctx context.Context, m mqtt.Message) {
	topic := wire.Topic(strings.TrimPrefix(m.Topic, n.Prefix.Full("")))
	if leaf := path.Base(m.Topic); leaf == "state" || leaf == "telemetry" {
		topic = wire.Topic("nodes/+/" + leaf)
	}
	if topic == wire.PolicyCheck {
		n.Log.Infof("Policy check received: %s", m.Payload)
	}
	for _, handler := range n.handlers[topic] {
		handler(ctx, tool.Args(m.Payload))
	}
	switch topic {
	case wire.Decision:
		n.Log.Infof("Policy decision received: %s", m.Payload)
	case wire.Timeline:
		n.Log.Infof("Mesh timeline received: %s", m.Payload)
	case wire.Alerts:
		n.Log.Warnf("Mesh alert received: %s", m.Payload)
	case wire.Dispatch:
		n.Log.Infof("Mesh dispatch received: %s", m.Payload)
	}
}

// Publish queues a payload.
func (n *Node) Publish(topic wire.Topic, payload string) idf.Err {
	urgent := slices.Contains([]string{"command", "policy_check", "decision"}, path.Base(string(topic)))
	return n.client.Publish(mqtt.Message{Topic: n.Prefix.Full(topic), Payload: payload, Urgent: urgent})
}

// Presence begins a state, a node event or telemetry.
func (n *Node) Presence() *idf.Object {
	return idf.NewObject().Text("node_id", n.NodeID).Text("role", string(n.Role)).
		Text("location", n.Location).Text("capabilities", n.Capabilities)
}

// PublishPresence stamps what Presence began, and sends it past the queue.
func (n *Node) PublishPresence(topic wire.Topic, presence *idf.Object) {
	n.client.PublishNow(mqtt.Message{Topic: n.Prefix.Full(topic), Payload: n.Stamp(presence)})
}

// Stamp ends a payload with the node's uptime.
func (n *Node) Stamp(payload *idf.Object) string {
	return payload.Int("ts_ms", n.System.UptimeMS()).String()
}

func (n *Node) publishState() {
	n.PublishPresence(wire.NodeState(n.NodeID),
		n.Presence().Text("responsibilities", n.Responsibilities).Text("type", "state").Text("state", "online"))
}

func (n *Node) announce() {
	n.publishState()
	n.PublishPresence(wire.NodeEvents(n.NodeID),
		n.Presence().Text("type", "event").Text("event", "mqtt_connected").Text("detail", "sensor_mqtt connected"))
}

func (n *Node) beat(ctx context.Context) {
	published := false
	for _, beat := range n.beats {
		published = beat(ctx) || published
	}
	if !published {
		n.publishState()
	}
}
