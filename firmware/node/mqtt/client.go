// Package mqtt is the firmware's MQTT client as a broker sees it: QoS 0 on one
// socket, served by one loop, with a release's limits and faults.
package mqtt

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/profile"
)

// Heartbeat is the period of a node's own traffic.
const Heartbeat = 5 * time.Second

var errOffline = errors.New("not connected")

// Message is a publish, in either direction.
type Message struct {
	Topic, Payload string
	Retained       bool
	// Urgent marks a command, check or decision.
	Urgent bool
}

// Options describe a client.
type Options struct {
	// Broker is "host:port". Empty turns the client off.
	Broker, ID string
	QueueSlots int
	Release    profile.Client
	Timing     board.Timing
	Log        idf.Log

	// Announce runs on each connect, Beat every Heartbeat, and Handle for each
	// message. All three run in the loop, which reads nothing meanwhile.
	Announce func()
	Beat     func(context.Context)
	Handle   func(context.Context, Message)
}

// Client is a connection that keeps coming back. It is safe for concurrent use.
type Client struct {
	Options

	mu      sync.Mutex
	session *session
	// open is set while the queue may be sent.
	open   bool
	queue  []Message
	topics []string
}

// New returns a client that is offline until Run.
func New(options Options) *Client { return &Client{Options: options} }

// Connected reports whether the client believes that it has a broker.
func (c *Client) Connected() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.open
}

// Subscribe adds a topic, to this connection and to every later one.
func (c *Client) Subscribe(topic string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains(c.topics, topic) {
		return
	}
	c.topics = append(c.topics, topic)
	if c.session != nil {
		_ = c.session.ask(len(c.topics), topic) // a failure ends the session, and the next asks again
	}
}

// Publish queues a message. An event-driven client sends it at once if it can.
func (c *Client) Publish(m Message) idf.Err {
	m.Payload = c.Release.Payload.Fit(m.Payload)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.Broker == "":
		return idf.ErrInvalidState
	case len(c.queue) >= c.QueueSlots:
		return idf.ErrNoMem
	case m.Urgent && c.Release.UrgentFirst:
		c.queue = slices.Insert(c.queue, 0, m)
	default:
		c.queue = append(c.queue, m)
	}
	if c.Timing.Poll == 0 {
		c.drain()
	}
	return idf.OK
}

// PublishNow sends a message past the queue. If that fails, the client reconnects.
func (c *Client) PublishNow(m Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil && c.send(m) != nil {
		c.session = nil
	}
}

// drain needs the lock.
func (c *Client) drain() {
	for c.open && len(c.queue) > 0 {
		m := c.queue[0]
		if c.send(m) != nil {
			c.Log.Warnf("Queued MQTT publish failed: topic=%s", m.Topic)
			if m.Urgent && c.Release.UrgentFirst {
				return
			}
		}
		c.queue = slices.Delete(c.queue, 0, 1)
	}
}

// send needs the lock.
func (c *Client) send(m Message) error {
	if c.session == nil {
		return errOffline
	}
	err := c.session.write(&packets.PublishPacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Publish}, TopicName: m.Topic, Payload: []byte(m.Payload),
	})
	if err == nil {
		c.Log.Infof("MQTT publish %s: %s", m.Topic, m.Payload)
	}
	return err
}

// set changes the connection's state, sends what that lets through, and returns
// the topics that the connection must have.
func (c *Client) set(s *session, open bool) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session, c.open = s, open
	c.drain()
	return c.topics
}

// flush sends the queue, and reports whether the connection is still trusted.
func (c *Client) flush() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drain()
	return c.session != nil
}
