package mqtt_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/broker"
	"meshbench/rig/event"
	"meshbench/rig/mqtt"
	"meshbench/rig/network"
	"meshbench/rig/record"
	"meshbench/rig/sim"
)

// mesh is a broker in simulated time.
type mesh struct {
	*WithT
	broker    *broker.Broker
	network   network.Network
	observers []*observer
}

type observer struct {
	*mqtt.Observer
	recorder *record.Recorder
	cursor   record.Cursor
}

func simulate(t *testing.T, play func(context.Context, *mesh)) {
	t.Helper()
	m := &mesh{WithT: NewWithT(t)}
	_, err := sim.Run(t.Context(), 1, func(ctx context.Context, w *sim.World) {
		m.network, m.broker = w.Network(), broker.New(w.Network(), "127.0.0.1:0")
		m.Expect(m.broker.Start()).To(Succeed())
		defer func() {
			for _, o := range m.observers {
				_, _ = o.Close(ctx), o.recorder.Close()
			}
			m.broker.Stop()
			time.Sleep(time.Minute) // paho's goroutines end by themselves
		}()
		play(ctx, m)
	})
	m.Expect(err).NotTo(HaveOccurred())
}

func (m *mesh) connect(ctx context.Context, prefix wire.Prefix, mayPublish bool) *observer {
	o := &observer{recorder: record.New()}
	o.cursor = o.recorder.Cursor()
	var err error
	o.Observer, err = mqtt.Connect(ctx, mqtt.Options{Network: m.network, URL: "mqtt://" + m.broker.Address(), Prefix: prefix, MayPublish: mayPublish}, o.recorder)
	m.Expect(err).NotTo(HaveOccurred())
	m.observers = append(m.observers, o)
	return o
}

// news returns what has been recorded since the last call, or is within a second.
func (o *observer) news(ctx context.Context) (events []*event.Event) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for {
		e, err := o.cursor.Next(ctx)
		if err != nil {
			return events
		}
		events = append(events, e)
	}
}

func from(origin event.Origin, message event.Message) OmegaMatcher {
	return And(HaveField("Origin", origin), HaveField("Message", &message))
}

var reading = event.Message{Topic: "nodes/a/telemetry", Payload: `{"t":21}`}

func TestEachMessageIsRecordedOnceWithItsOrigin(t *testing.T) {
	simulate(t, func(ctx context.Context, m *mesh) {
		harness, node, neighbour := m.connect(ctx, "lab", true), m.connect(ctx, "lab", true), m.connect(ctx, "lab2", true)
		for _, o := range []*observer{harness, node, neighbour} {
			m.Expect(o.Publish(ctx, reading)).Error().NotTo(HaveOccurred())
			m.Expect(o.Ping(ctx)).To(BeNumerically(">", 0))
		}
		m.Expect(harness.news(ctx)).To(HaveExactElements(from(event.Harness, reading), from(event.Node, reading)))
	})
}

func TestAListenerStaysSilentUntilAllowed(t *testing.T) {
	simulate(t, func(ctx context.Context, m *mesh) {
		listener, other := m.connect(ctx, "lab", false), m.connect(ctx, "lab", false)
		m.Expect(listener.Publish(ctx, reading)).Error().To(MatchError(ContainSubstring("only listen")))
		m.Expect(listener.Ping(ctx)).Error().To(MatchError(ContainSubstring("only listen")))
		m.Expect(other.news(ctx)).To(BeEmpty())
		listener.AllowPublishing()
		m.Expect(listener.Publish(ctx, reading)).Error().NotTo(HaveOccurred())
		m.Expect(other.news(ctx)).To(HaveExactElements(from(event.Node, reading)))
	})
}

func TestCloseClearsWhatWasRetained(t *testing.T) {
	simulate(t, func(ctx context.Context, m *mesh) {
		harness, retained := m.connect(ctx, "lab", true), reading
		retained.Retained = true
		m.Expect(harness.Publish(ctx, retained)).Error().NotTo(HaveOccurred())
		m.Expect(m.connect(ctx, "lab", false).news(ctx)).To(HaveExactElements(from(event.Node, retained)))
		m.Expect(harness.Close(ctx)).To(Succeed())
		m.Expect(m.connect(ctx, "lab", false).news(ctx)).To(BeEmpty())
	})
}

func TestAGapIsRecordedAndTheSubscriptionReturns(t *testing.T) {
	simulate(t, func(ctx context.Context, m *mesh) {
		o := m.connect(ctx, "lab", true)
		m.broker.Stop()
		m.Expect(o.news(ctx)).To(HaveExactElements(HaveField("Incident.Kind", event.LinkLost)))
		m.Expect(o.Connected()).To(BeFalse())
		m.Expect(o.Ping(ctx)).Error().To(MatchError(ContainSubstring("down")))

		m.Expect(m.broker.Start()).To(Succeed())
		m.Expect(o.news(ctx)).To(HaveExactElements(HaveField("Incident.Kind", event.LinkUp)))
		m.Expect(m.connect(ctx, "lab", true).Publish(ctx, reading)).Error().NotTo(HaveOccurred())
		m.Expect(o.news(ctx)).To(HaveExactElements(from(event.Node, reading)))
	})
}
