package broker

import (
	"bytes"
	"math"
	"slices"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

type message struct {
	topic   string
	payload []byte
	qos     byte
	retain  bool
	// id is set once the message is on its way to a client at QoS 1.
	id uint16
}

func (m message) size() int { return len(m.topic) + len(m.payload) + overheadBytes }

func (m message) encode(again bool) []byte {
	return encode(&packets.PublishPacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: m.qos, Retain: m.retain, Dup: again},
		TopicName:   m.topic, MessageID: m.id, Payload: m.payload,
	})
}

func encode(packet packets.ControlPacket) []byte {
	var out bytes.Buffer
	_ = packet.Write(&out) // it checks only what reading has checked
	return out.Bytes()
}

type subscription struct {
	filter string
	qos    byte
}

// session is what the broker knows of a client. A persistent one outlasts its link.
type session struct {
	clientID      string
	persistent    bool
	link          *link
	subscriptions []subscription

	// unacked are the QoS 1 messages that the client has yet to acknowledge, oldest first.
	unacked      []message
	unackedBytes int
	lastID       uint16
	// unreleased are the ids of the client's QoS 2 messages that it may still repeat.
	unreleased map[uint16]bool
}

func (s *session) online() bool { return s.link != nil && !s.link.ended }

// discard gives up on a client that has fallen too far behind. It learns of
// that by losing its link, and by finding no session when it returns.
func (s *session) discard() {
	s.persistent, s.subscriptions, s.unacked, s.unackedBytes = false, nil, nil, 0
	if s.link != nil {
		s.link.hangUp()
	}
}

// subscribe reports whether there was room for the subscription.
func (s *session) subscribe(filter string, qos byte) bool {
	s.unsubscribe(filter)
	if len(s.subscriptions) == maxSubscriptions {
		return false
	}
	s.subscriptions = append(s.subscriptions, subscription{filter, qos})
	return true
}

func (s *session) unsubscribe(filter string) {
	s.subscriptions = slices.DeleteFunc(s.subscriptions, func(sub subscription) bool { return sub.filter == filter })
}

// grant is the highest QoS of the subscriptions that match a topic.
func (s *session) grant(topic string) (qos byte, subscribed bool) {
	for _, sub := range s.subscriptions {
		if matches(sub.filter, topic) {
			qos, subscribed = max(qos, sub.qos), true
		}
	}
	return qos, subscribed
}

// prepare encodes a message for the client. At QoS 1 it keeps the message until
// that is acknowledged, and reports whether there was room.
func (s *session) prepare(m message) (packet []byte, room bool) {
	if m.qos > 0 {
		m.id = s.lastID%math.MaxUint16 + 1
		if s.unackedBytes+m.size() > maxBacklogBytes || len(s.unacked) > 0 && s.unacked[0].id == m.id {
			return nil, false
		}
		s.lastID, s.unacked, s.unackedBytes = m.id, append(s.unacked, m), s.unackedBytes+m.size()
	}
	return m.encode(false), true
}

func (s *session) acknowledge(id uint16) {
	if i := slices.IndexFunc(s.unacked, func(m message) bool { return m.id == id }); i >= 0 {
		s.unackedBytes -= s.unacked[i].size()
		// Closing the gap from the front costs nothing when they come in order.
		copy(s.unacked[1:], s.unacked[:i])
		s.unacked[0], s.unacked = message{}, s.unacked[1:]
	}
}
