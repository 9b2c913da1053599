package broker_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	. "github.com/onsi/gomega"

	"meshbench/rig/broker"
)

func TestKeepAliveEndsOnlyASilentClient(t *testing.T) {
	simulate(t, 1, func(b bench) {
		watcher, greeting := b.join(hello("watcher"), "wills"), withWill(hello("quiet"))
		greeting.Keepalive = 10
		quiet := b.join(greeting)
		for range 5 {
			time.Sleep(14 * time.Second)
			quiet.sync()
		}
		since := time.Now()
		b.Expect(watcher.payload()).To(Equal("quiet"))
		b.Expect(time.Since(since)).To(BeNumerically("~", 15*time.Second, time.Millisecond))
		quiet.expectHangUp()
		b.dial().expectHangUp() // it never sent CONNECT
	})
}

func TestTakeoverEndsTheOlderLink(t *testing.T) {
	b := onLoopback(t)
	watcher := b.join(hello("watcher"), "wills")
	older := b.join(withWill(hello("node")), "a")
	for range 20 {
		newer := b.join(withWill(hello("node")))
		older.expectHangUp()
		b.Expect(watcher.payload()).To(Equal("node"))
		older = newer
	}
	watcher.publish("a", "for a subscription that has gone")
	watcher.sync()
	older.sync()

	nameless := b.join(hello(""))
	b.join(hello("")).sync()
	nameless.sync()
}

func TestOverlappingSubscriptionsGiveOneCopyUntilUnsubscribed(t *testing.T) {
	c := onLoopback(t).join(hello("c"), "a/#", "a/+", "a/+")
	for _, filter := range []string{"a/+", "a/#"} {
		c.publish("a/b", filter)
		c.Expect(c.payload()).To(Equal(filter))
		c.send(encode(&packets.UnsubscribePacket{FixedHeader: packets.FixedHeader{MessageType: packets.Unsubscribe, Qos: 1}, MessageID: 2, Topics: []string{filter}}))
		next[*packets.UnsubackPacket](c)
	}
	c.publish("a/b", "for nobody")
	c.sync()
}

func TestARestartKeepsWhatWasNotAcknowledged(t *testing.T) {
	b := onLoopback(t)
	c := b.join(withWill(persistent(hello("c"))), "#")
	var got []*packets.PublishPacket
	for _, text := range []string{"first", "second", "third"} {
		c.send(message{topic: "a", payload: []byte(text), qos: 1, id: 7}.encode(false))
		got = append(got, next[*packets.PublishPacket](c))
		b.Expect(next[*packets.PubackPacket](c).MessageID).To(BeEquivalentTo(7))
	}
	c.send(encode(&packets.PubackPacket{FixedHeader: header(packets.Puback), MessageID: got[1].MessageID}))
	c.sync()
	b.Stop()
	c.expectHangUp()
	b.Expect(b.Start()).To(Succeed())

	c, ack := b.connect(persistent(hello("c")))
	b.Expect(ack.SessionPresent).To(BeTrue())
	for _, sent := range []*packets.PublishPacket{got[0], got[2]} {
		sent.Dup = true
		b.Expect(next[*packets.PublishPacket](c)).To(Equal(sent))
	}
	c.sync()
	c, ack = b.connect(hello("c"))
	b.Expect(ack.SessionPresent).To(BeFalse())
	c.sync()
}

func TestARepeatAtQoS2IsDeliveredOnce(t *testing.T) {
	b := onLoopback(t)
	reader, writer := b.join(hello("reader"), "a"), b.join(hello("writer"))
	for _, text := range []string{"first", "the same id again"} {
		for _, again := range []bool{false, true} {
			writer.send(message{topic: "a", payload: []byte(text), qos: 2, id: 9}.encode(again))
			next[*packets.PubrecPacket](writer)
		}
		writer.send(encode(&packets.PubrelPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Pubrel, Qos: 1}, MessageID: 9}))
		next[*packets.PubcompPacket](writer)
		b.Expect(reader.payload()).To(Equal(text))
		reader.sync()
	}
}

func TestAMalformedPacketEndsOnlyItsSender(t *testing.T) {
	b := onLoopback(t)
	watcher := b.join(hello("watcher"), "#")
	for name, packet := range map[string]string{
		"reserved type":           "\xf0\x00",
		"five bytes of length":    "\x30\xff\xff\xff\xff\x01",
		"oversize":                "\x30\x81\x80\x40",
		"topic past the end":      "\x30\x03\x00\x09a",
		"empty topic":             "\x30\x02\x00\x00",
		"wildcard in a topic":     "\x30\x03\x00\x01#",
		"topic that is no UTF-8":  "\x30\x03\x00\x01\xff",
		"QoS 3":                   "\x36\x05\x00\x01a\x00\x01",
		"QoS 1 without an id":     "\x32\x05\x00\x01a\x00\x00",
		"no filter":               "\x82\x02\x00\x01",
		"SUBSCRIBE without flags": "\x80\x06\x00\x01\x00\x01a\x00",
		"filter at QoS 3":         string(encode(subscribing(3, "a"))),
		"level after #":           string(encode(subscribing(0, "#/a"))),
		"+ within a level":        string(encode(subscribing(0, "a+"))),
		"second CONNECT":          string(encode(hello("again"))),
		"a broker's packet":       "\xd0\x00",
	} {
		t.Log(name)
		c := b.join(withWill(hello(name)))
		c.send([]byte(packet))
		c.expectHangUp()
		b.Expect(watcher.payload()).To(Equal(name))
	}
	stranger := b.dial()
	stranger.publish("a", "before CONNECT")
	stranger.expectHangUp()
	watcher.sync()
}

func TestARefusedClientIsToldWhy(t *testing.T) {
	b := onLoopback(t)
	newer := hello("c")
	newer.ProtocolVersion = 5
	for code, greeting := range map[byte]*packets.ConnectPacket{
		packets.ErrRefusedBadProtocolVersion: newer,
		packets.ErrRefusedIDRejected:         persistent(hello("")),
	} {
		c, ack := b.connect(greeting)
		b.Expect(ack.ReturnCode).To(Equal(code))
		c.expectHangUp()
	}
}

func TestASlowReaderLosesNothingOrItsLink(t *testing.T) {
	const size = 256 << 10
	b := onLoopback(t)
	slow, quick := b.join(withWill(hello("slow")), "a"), b.join(hello("quick"), "a")
	watcher := b.join(hello("watcher"), "wills")
	flood := func(count int) {
		for i := range count {
			quick.send(message{topic: "a", payload: binary.BigEndian.AppendUint32(make([]byte, size), uint32(i))}.encode(false))
			next[*packets.PublishPacket](quick)
		}
	}
	// readInOrder counts the messages that come, up to a limit or the end of the link.
	readInOrder := func(limit int) (count int) {
		for ; count < limit; count++ {
			packet, err := slow.read()
			if err != nil {
				break
			}
			b.Expect(binary.BigEndian.Uint32(packet.(*packets.PublishPacket).Payload[size:])).To(BeEquivalentTo(count))
		}
		return count
	}

	const fits, overflows = broker.MaxBacklogBytes / size * 3 / 4, broker.MaxBacklogBytes / size * 2
	for range 2 {
		flood(fits)
		b.Expect(readInOrder(fits)).To(Equal(fits))
	}
	flood(overflows)
	b.Expect(watcher.payload()).To(Equal("slow"))
	b.Expect(readInOrder(overflows)).To(BeNumerically("<", overflows))
}

func TestWhatIsStoredHasALimit(t *testing.T) {
	b := onLoopback(t)
	large := make([]byte, broker.MaxPacketBytes-1000)
	absent := b.join(persistent(hello("absent")), "#")
	absent.send(encode(&packets.DisconnectPacket{FixedHeader: header(packets.Disconnect)}))
	absent.expectHangUp()

	c := b.join(hello("c"))
	store := func(topic string) {
		c.send(message{topic: topic, payload: large, qos: 1, id: 1, retain: true}.encode(false))
	}
	for i := range broker.MaxRetainedBytes / broker.MaxPacketBytes {
		for range 2 { // the second takes the first one's room
			store(fmt.Sprint(i))
			next[*packets.PubackPacket](c)
		}
	}
	store("one too many")
	c.expectHangUp()
	c, ack := b.connect(persistent(hello("absent")))
	b.Expect(ack.SessionPresent).To(BeFalse())

	var codes []byte
	for i := range broker.MaxSubscriptions + 1 {
		c.send(encode(subscribing(0, fmt.Sprint("filter/", i))))
		codes = append(codes, next[*packets.SubackPacket](c).ReturnCodes...)
	}
	b.Expect(bytes.IndexByte(codes, 0x80)).To(Equal(broker.MaxSubscriptions))
}

func TestOneSeedGivesOneHistory(t *testing.T) {
	history := func(seed uint64) string {
		logs := make([]bytes.Buffer, 4)
		simulate(t, seed, func(b bench) {
			var clients []client
			for i := range logs {
				clients = append(clients, b.join(withWill(hello(fmt.Sprint(i)))))
			}
			var all sync.WaitGroup
			for i, c := range clients {
				all.Go(func() {
					for n := range 10 {
						c.send(message{topic: fmt.Sprint(i, "/", n), payload: []byte("x"), retain: true}.encode(false))
					}
					c.send(encode(subscribing(0, "#")))
					for range 60 + i {
						packet, err := c.read()
						fmt.Fprintln(&logs[i], time.Now().UnixNano(), packet, err)
						c.publish("echo", fmt.Sprint(i))
					}
					_ = c.Close()
				})
			}
			all.Wait()
		})
		return logs[0].String() + logs[1].String() + logs[2].String() + logs[3].String()
	}
	g, first := NewWithT(t), history(1)
	for range 10 {
		g.Expect(history(1)).To(Equal(first))
	}
	g.Expect(history(2)).NotTo(Equal(first))
}

func FuzzAClientCannotHarmAnother(f *testing.F) {
	f.Add(encode(subscribing(1, "+/#")))
	f.Add(message{topic: "a/b", payload: []byte("x"), qos: 2, id: 1, retain: true}.encode(false))
	f.Fuzz(func(t *testing.T, sent []byte) {
		simulate(t, 1, func(b bench) {
			other := b.join(hello("other"))
			b.join(hello("c"), "#").send(sent)
			time.Sleep(time.Second)
			other.sync()
		})
	})
}

func BenchmarkRoundTrip(b *testing.B) {
	c := onLoopback(b).join(hello("c"), "a")
	payload := strings.Repeat("x", 300)
	for b.Loop() {
		c.publish("a", payload)
		c.payload()
	}
}

func TestARestartWaitsForItsPort(t *testing.T) {
	b := onLoopback(t)
	b.Stop()
	var holder net.Listener
	b.Eventually(func() (err error) {
		holder, err = net.Listen("tcp", b.Address())
		return err
	}).Should(Succeed())
	time.AfterFunc(50*time.Millisecond, func() { _ = holder.Close() })
	b.Expect(b.Start()).To(Succeed())
}
