package fault_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	. "github.com/onsi/gomega"

	"meshbench/rig/broker"
	"meshbench/rig/fault"
	"meshbench/rig/network"
	"meshbench/rig/sim"
)

// mesh is a broker, the node that faults are for, and another, in simulated time.
type mesh struct {
	*WithT
	*fault.Injector
	network     network.Network
	address     string
	node, other net.Conn
	struck      []string
	poweredOff  bool
}

func simulate(t *testing.T, play func(*mesh)) {
	t.Helper()
	m := &mesh{WithT: NewWithT(t)}
	_, err := sim.Run(t.Context(), 1, func(_ context.Context, w *sim.World) {
		b := broker.New(w.Network(), "127.0.0.1:0")
		m.Expect(b.Start()).To(Succeed())
		defer b.Stop()
		m.Injector, m.network, m.address = fault.NewInjector(b), w.Network(), b.Address()
		m.node, m.other = m.join("ESPAgent-node"), m.join("ESPAgent-other")
		play(m)
	})
	m.Expect(err).NotTo(HaveOccurred())
}

// join returns nil if the client is refused.
func (m *mesh) join(id string) net.Conn {
	conn, err := m.network.Dial(context.Background(), m.address)
	if err != nil {
		return nil
	}
	for _, packet := range []packets.ControlPacket{
		&packets.ConnectPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Connect}, ProtocolName: "MQTT", ProtocolVersion: 4, CleanSession: true, ClientIdentifier: id},
		&packets.SubscribePacket{FixedHeader: packets.FixedHeader{MessageType: packets.Subscribe, Qos: 1}, MessageID: 1, Topics: []string{"#"}, Qoss: []byte{0}},
	} {
		m.Expect(packet.Write(conn)).To(Succeed())
		if _, err := packets.ReadPacket(conn); err != nil {
			return nil
		}
	}
	return conn
}

func (m *mesh) inject(f fault.Fault) {
	m.Inject(f, fault.Target{
		NodeID: "node", Rand: rand.New(rand.NewPCG(1, 0)),
		Struck:   func(topic string) { m.struck = append(m.struck, topic) },
		PowerOff: func() { time.Sleep(time.Minute); m.poweredOff = true },
	})
}

func (m *mesh) publish(topics ...string) {
	for _, topic := range topics {
		packet := packets.PublishPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Publish}, TopicName: "mesh/" + topic}
		m.Expect(packet.Write(m.other)).To(Succeed())
	}
}

// heard lists what comes within three seconds, as "topic@second", and "end" for a hang-up.
func heard(conn net.Conn) (got []string) {
	since := time.Now()
	_ = conn.SetReadDeadline(since.Add(3 * time.Second))
	for {
		packet, err := packets.ReadPacket(conn)
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return got
		case err != nil:
			return append(got, "end")
		}
		topic := path.Base(packet.(*packets.PublishPacket).TopicName)
		got = append(got, fmt.Sprintf("%s@%.0f", topic, time.Since(since).Seconds()))
	}
}

func TestAFaultMeetsOnlyItsNodeAndTopic(t *testing.T) {
	for _, test := range []struct {
		kind          fault.Kind
		delay         time.Duration
		during, after []string
	}{
		{fault.Drop, 0, []string{"a@0", "b@0"}, nil},
		{fault.Duplicate, 0, []string{"a@0", "command@0", "command@0", "b@0"}, nil},
		{fault.Delay, 2 * time.Second, []string{"a@0", "command@2", "b@2"}, nil},
		{fault.Delay, 0, []string{"a@0"}, []string{"command@0", "b@0"}},
		{fault.Reorder, 2 * time.Second, []string{"a@0", "b@0", "command@2"}, nil},
		{fault.Reorder, 0, []string{"a@0", "b@0"}, []string{"command@0"}},
		{fault.PowerCut, 0, []string{"a@0"}, nil},
	} {
		f := fault.Fault{Kind: test.kind, Topic: fault.Commands, Delay: test.delay}
		t.Run(f.String(), func(t *testing.T) {
			simulate(t, func(m *mesh) {
				m.inject(f)
				m.publish("a", "command", "b")
				m.Expect(heard(m.node)).To(Equal(test.during))
				m.Expect(heard(m.other)).To(Equal([]string{"a@0", "command@0", "b@0"}))
				m.Expect(m.Heal()).To(Succeed())
				m.Expect(m.poweredOff).To(Equal(test.kind == fault.PowerCut))
				m.publish("command")
				m.Expect(heard(m.node)).To(Equal(append(test.after, "command@0")))
				m.Expect(m.struck).To(Equal([]string{"mesh/command"}))
			})
		})
	}
}

func TestAnOutageLastsUntilHealed(t *testing.T) {
	for kind, othersHear := range map[fault.Kind][]string{
		fault.CutOff:     {"a@0", "command@0", "b@0"},
		fault.BrokerDown: {"a@0", "command@0", "end"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			simulate(t, func(m *mesh) {
				m.inject(fault.Fault{Kind: kind, Topic: fault.Commands})
				m.publish("a", "command", "b")
				m.Expect(heard(m.node)).To(Equal([]string{"a@0", "end"}))
				m.Expect(heard(m.other)).To(Equal(othersHear))
				m.Expect(m.join("ESPAgent-node")).To(BeNil())
				m.Expect(m.Heal()).To(Succeed())
				m.node, m.other = m.join("ESPAgent-node"), m.join("ESPAgent-other")
				m.publish("command")
				m.Expect(heard(m.node)).To(Equal([]string{"command@0"}))
			})
		})
	}
}

func TestChanceStrikesItsShareAndLeavesTheRestToTheNextFault(t *testing.T) {
	simulate(t, func(m *mesh) {
		m.inject(fault.Fault{Kind: fault.Drop, Chance: 0.25})
		m.inject(fault.Fault{Kind: fault.Duplicate})
		for range 1000 {
			m.publish("a")
		}
		m.Expect(len(heard(m.node))).To(BeNumerically("~", 2*750, 100))
		m.Expect(m.Heal()).To(Succeed())
		m.Expect(m.struck).To(HaveLen(1000))
	})
}
