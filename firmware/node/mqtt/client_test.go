package mqtt_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mqtt"
	"meshbench/firmware/node/profile"
)

// wire is the broker's end of a client's socket.
type wire struct {
	*gomega.WithT
	conn     net.Conn
	payloads chan string
}

func newClient(broker string, release profile.Client, payloads chan<- string) *mqtt.Client {
	return mqtt.New(mqtt.Options{
		Broker: broker, ID: "ESPAgent-n", QueueSlots: release.QueueSlots, Release: release, Log: idf.Boot(io.Discard).Log("mqtt"),
		Announce: func() {}, Beat: func(context.Context) {},
		Handle: func(_ context.Context, m mqtt.Message) { payloads <- m.Payload },
	})
}

// connect runs a client, once it has been prepared, as far as its subscription.
func connect(t *testing.T, release profile.Client, prepare func(*mqtt.Client)) wire {
	w := wire{WithT: gomega.NewWithT(t), payloads: make(chan string, 8)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.Expect(err).NotTo(gomega.HaveOccurred())
	defer listener.Close()
	client := newClient(listener.Addr().String(), release, w.payloads)
	client.Subscribe("a/b")
	prepare(client)
	var running sync.WaitGroup
	running.Go(func() { client.Run(t.Context()) })
	t.Cleanup(running.Wait)

	w.conn, err = listener.Accept()
	w.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { w.conn.Close() })
	w.Expect(w.conn.SetDeadline(time.Now().Add(time.Minute))).To(gomega.Succeed())
	w.expect("\x10\x16\x00\x04MQTT\x04\x02\x00\x1e\x00\x0aESPAgent-n")
	fmt.Fprint(w.conn, "\x20\x02\x00\x00")
	w.expect("\x82\x08\x00\x01\x00\x03a/b\x00")
	fmt.Fprint(w.conn, "\x90\x03\x00\x01\x00")
	return w
}

func (w wire) expect(want string) {
	got := make([]byte, len(want))
	w.Expect(io.ReadFull(w.conn, got)).To(gomega.Equal(len(want)))
	w.Expect(string(got)).To(gomega.Equal(want))
}

func TestQueueDropsTheNewestAndCutsPayloads(t *testing.T) {
	w := connect(t, profile.Ref().Mesh.Client, func(c *mqtt.Client) {
		g := gomega.NewWithT(t)
		for range 8 {
			g.Expect(c.Publish(mqtt.Message{Topic: "t", Payload: strings.Repeat("x", 800)})).To(gomega.Equal(idf.OK))
		}
		g.Expect(c.Publish(mqtt.Message{Topic: "t", Payload: "ninth"})).To(gomega.Equal(idf.ErrNoMem))
	})
	w.expect(strings.Repeat("\x30\x82\x06\x00\x01t"+strings.Repeat("x", 767), 8))
}

func TestUrgentMessagesJumpTheQueue(t *testing.T) {
	w := connect(t, profile.Late().Mesh.Client, func(c *mqtt.Client) {
		c.Publish(mqtt.Message{Topic: "t", Payload: "1"})
		c.Publish(mqtt.Message{Topic: "t", Payload: "2", Urgent: true})
	})
	w.expect("\x30\x04\x00\x01t2\x30\x04\x00\x01t1")
}

func TestWhatIsDelivered(t *testing.T) {
	const plain, retained, empty = "\x30\x08\x00\x01tplain", "\x31\x06\x00\x01told", "\x30\x03\x00\x01t"
	// Its body is a packet of its own, then empty ones.
	oversize := "\x30\x80\x10" + "\x30\x09\x00\x01thidden" + "\x00\x01\x00" + strings.Repeat("\x00", 2048-14)
	for _, test := range []struct {
		release      profile.Profile
		first, wants string
	}{
		{profile.Ideal(), retained, "plain"},
		{profile.Ref(), retained, "old"},
		{profile.Ref(), empty, "plain"},
		{profile.Ref(), oversize, "hidden"},
		{profile.Late(), oversize, "plain"},
	} {
		w := connect(t, test.release.Mesh.Client, func(*mqtt.Client) {})
		fmt.Fprint(w.conn, test.first+plain)
		var first string
		w.Eventually(w.payloads, time.Minute).Should(gomega.Receive(&first))
		w.Expect(first).To(gomega.Equal(test.wants), test.release.Name)
	}
}
