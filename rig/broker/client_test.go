package broker_test

import (
	"bufio"
	"bytes"
	"context"
	"net"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"meshbench/rig/broker"
	"meshbench/rig/network"
	"meshbench/rig/sim"
)

// patience is spent only by a test that fails, or in simulated time.
const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type bench struct {
	*WithT
	*broker.Broker
	network network.Network
}

func start(tb testing.TB, on network.Network) bench {
	tb.Helper()
	b := bench{NewWithT(tb), broker.New(on, "127.0.0.1:0"), on}
	b.Expect(b.Start()).To(Succeed())
	return b
}

func onLoopback(tb testing.TB) bench {
	tb.Helper()
	b := start(tb, network.TCP{})
	tb.Cleanup(b.Stop)
	return b
}

func simulate(t *testing.T, seed uint64, play func(bench)) {
	t.Helper()
	_, err := sim.Run(t.Context(), seed, func(_ context.Context, w *sim.World) {
		b := start(t, w.Network())
		defer b.Stop()
		play(b)
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
}

// client speaks packet by packet, so that it can also break the protocol.
type client struct {
	*WithT
	net.Conn
	in *bufio.Reader
}

func (b bench) dial() client {
	conn, err := b.network.Dial(context.Background(), b.Address())
	b.Expect(err).NotTo(HaveOccurred())
	return client{b.WithT, conn, bufio.NewReader(conn)}
}

func header(kind byte) packets.FixedHeader { return packets.FixedHeader{MessageType: kind} }

func encode(packet packets.ControlPacket) []byte {
	var out bytes.Buffer
	_ = packet.Write(&out) // an empty packet fails the test
	return out.Bytes()
}

type message struct {
	topic   string
	payload []byte
	qos     byte
	retain  bool
	id      uint16
}

func (m message) encode(again bool) []byte {
	return encode(&packets.PublishPacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: m.qos, Retain: m.retain, Dup: again},
		TopicName:   m.topic, MessageID: m.id, Payload: m.payload,
	})
}

func hello(id string) *packets.ConnectPacket {
	return &packets.ConnectPacket{FixedHeader: header(packets.Connect), ProtocolName: "MQTT", ProtocolVersion: 4, CleanSession: true, ClientIdentifier: id}
}

func withWill(p *packets.ConnectPacket) *packets.ConnectPacket {
	p.WillFlag, p.WillTopic, p.WillMessage = true, "wills", []byte(p.ClientIdentifier)
	return p
}

func persistent(p *packets.ConnectPacket) *packets.ConnectPacket {
	p.CleanSession = false
	return p
}

func subscribing(qos byte, filter string) *packets.SubscribePacket {
	return &packets.SubscribePacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Subscribe, Qos: 1},
		MessageID:   1, Topics: []string{filter}, Qoss: []byte{qos},
	}
}

func (b bench) connect(p *packets.ConnectPacket) (client, *packets.ConnackPacket) {
	c := b.dial()
	c.send(encode(p))
	return c, next[*packets.ConnackPacket](c)
}

// join connects, and subscribes at QoS 1.
func (b bench) join(p *packets.ConnectPacket, filters ...string) client {
	c, ack := b.connect(p)
	b.Expect(ack.ReturnCode).To(BeZero())
	for _, filter := range filters {
		c.send(encode(subscribing(1, filter)))
		b.Expect(next[*packets.SubackPacket](c).ReturnCodes).To(Equal([]byte{1}))
	}
	return c
}

func (c client) send(packet []byte) {
	_, err := c.Write(packet)
	c.Expect(err).NotTo(HaveOccurred())
}

func (c client) publish(topic, payload string) {
	c.send(message{topic: topic, payload: []byte(payload)}.encode(false))
}

func (c client) read() (packets.ControlPacket, error) {
	_ = c.SetReadDeadline(time.Now().Add(patience))
	return packets.ReadPacket(c.in)
}

func next[P packets.ControlPacket](c client) P {
	packet, err := c.read()
	c.Expect(err).NotTo(HaveOccurred())
	wanted, ok := packet.(P)
	if !ok {
		c.Expect(packet).To(BeAssignableToTypeOf(wanted))
	}
	return wanted
}

func (c client) payload() string { return string(next[*packets.PublishPacket](c).Payload) }

// sync shows that the broker has taken all that was sent, and had nothing more for the client.
func (c client) sync() {
	c.send(encode(&packets.PingreqPacket{FixedHeader: header(packets.Pingreq)}))
	next[*packets.PingrespPacket](c)
}

func (c client) expectHangUp() {
	_, err := c.read()
	c.Expect(err).To(MatchError(MatchRegexp("EOF|reset")))
}
