package broker

import (
	"bufio"
	"net"
	"slices"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	// connectPatience is the time that a new client has to send CONNECT.
	connectPatience = 10 * time.Second
	// refusedQoS is the SUBACK code for a subscription that is denied.
	refusedQoS = 0x80
)

// link is one client's connection. The broker's lock guards its state.
type link struct {
	broker *Broker
	conn   net.Conn
	outbox *outbox

	session *session // nil until CONNECT
	will    *message
	ended   bool
}

// run takes the client's packets until either side hangs up, which is all that an error means here.
func (l *link) run() {
	in := bufio.NewReader(l.conn)
	deadline := time.Now().Add(connectPatience)
	for patience, open := time.Duration(0), true; open; {
		_ = l.conn.SetReadDeadline(deadline)
		packet, err := packets.ReadPacketWithLimit(in, maxPacketBytes)
		if connect, ok := packet.(*packets.ConnectPacket); ok {
			patience = time.Duration(connect.Keepalive) * time.Second * 3 / 2
		}
		if deadline = (time.Time{}); patience > 0 {
			deadline = time.Now().Add(patience)
		}

		l.broker.mu.Lock()
		if open = err == nil && !l.ended && l.handle(packet); !open {
			l.broker.forget(l)
		}
		l.broker.mu.Unlock()
	}
}

func (l *link) hangUp() {
	if !l.ended {
		l.ended = true
		l.outbox.close()
	}
}

func (l *link) send(packet packets.ControlPacket) { l.sendLater(encode(packet), Hold{}) }

func (l *link) sendLater(packet []byte, hold Hold) {
	if !l.ended && !l.outbox.put(packet, hold) {
		l.hangUp()
	}
}

func header(kind byte) packets.FixedHeader { return packets.FixedHeader{MessageType: kind} }

// flagged checks the flags that MQTT prescribes for SUBSCRIBE and UNSUBSCRIBE.
func flagged(h packets.FixedHeader) bool { return h.Qos == 1 && !h.Dup && !h.Retain }

// handle reports whether the link lives on.
func (l *link) handle(packet packets.ControlPacket) bool {
	if l.session == nil {
		connect, ok := packet.(*packets.ConnectPacket)
		return ok && l.connect(connect)
	}
	switch p := packet.(type) {
	case *packets.PublishPacket:
		return l.publish(p)
	case *packets.SubscribePacket:
		return flagged(p.FixedHeader) && l.subscribe(p)
	case *packets.UnsubscribePacket:
		return flagged(p.FixedHeader) && l.unsubscribe(p)
	case *packets.PubackPacket:
		l.session.acknowledge(p.MessageID)
	case *packets.PubrelPacket:
		delete(l.session.unreleased, p.MessageID)
		l.send(&packets.PubcompPacket{FixedHeader: header(packets.Pubcomp), MessageID: p.MessageID})
	case *packets.PingreqPacket:
		l.send(&packets.PingrespPacket{FixedHeader: header(packets.Pingresp)})
	case *packets.DisconnectPacket:
		l.will = nil
		return false
	default:
		return false
	}
	return true
}

func (l *link) connect(p *packets.ConnectPacket) bool {
	b, code := l.broker, p.Validate()
	badWill := p.WillQos > 2 || p.WillFlag && !validTopic(p.WillTopic) || !p.WillFlag && (p.WillQos > 0 || p.WillRetain)
	if code == packets.ErrProtocolViolation || badWill {
		return false
	}
	if b.faults != nil && !b.faults.Admit(p.ClientIdentifier) {
		code = packets.ErrRefusedServerUnavailable
	}
	resumed := false
	if code == packets.Accepted {
		if l.session, resumed = b.open(p.ClientIdentifier, !p.CleanSession); l.session == nil {
			code = packets.ErrRefusedServerUnavailable
		}
	}
	l.send(&packets.ConnackPacket{FixedHeader: header(packets.Connack), ReturnCode: code, SessionPresent: resumed})
	if code != packets.Accepted {
		return false
	}
	l.session.link = l
	if p.WillFlag {
		l.will = &message{topic: p.WillTopic, payload: p.WillMessage, qos: p.WillQos, retain: p.WillRetain}
	}
	for _, m := range l.session.unacked {
		l.sendLater(m.encode(true), Hold{})
	}
	return true
}

// open finds or makes a client's session, taking it from a link that has it.
// It returns nil if there is no room for another.
func (b *Broker) open(clientID string, persistent bool) (s *session, resumed bool) {
	if i := slices.IndexFunc(b.sessions, func(s *session) bool { return clientID != "" && s.clientID == clientID }); i >= 0 {
		s = b.sessions[i]
		if s.link != nil {
			b.forget(s.link)
		}
		if persistent && s.persistent {
			return s, true
		}
		b.sessions = slices.DeleteFunc(b.sessions, func(other *session) bool { return other == s })
	}
	if len(b.sessions) == maxClients {
		return nil, false
	}
	s = &session{clientID: clientID, persistent: persistent, unreleased: map[uint16]bool{}}
	b.sessions = append(b.sessions, s)
	return s, false
}

func (l *link) publish(p *packets.PublishPacket) bool {
	if !validTopic(p.TopicName) || p.Qos > 2 || p.Qos > 0 && p.MessageID == 0 {
		return false
	}
	repeated := p.Qos == 2 && l.session.unreleased[p.MessageID]
	if !repeated && !l.broker.publish(message{topic: p.TopicName, payload: p.Payload, qos: p.Qos, retain: p.Retain}) {
		return false
	}
	switch p.Qos {
	case 1:
		l.send(&packets.PubackPacket{FixedHeader: header(packets.Puback), MessageID: p.MessageID})
	case 2:
		l.session.unreleased[p.MessageID] = true
		l.send(&packets.PubrecPacket{FixedHeader: header(packets.Pubrec), MessageID: p.MessageID})
	}
	return true
}

func (l *link) subscribe(p *packets.SubscribePacket) bool {
	if len(p.Topics) == 0 || slices.Max(p.Qoss) > 2 || slices.ContainsFunc(p.Topics, func(filter string) bool { return !validFilter(filter) }) {
		return false
	}
	granted := make([]byte, len(p.Topics))
	for i, filter := range p.Topics {
		if granted[i] = min(p.Qoss[i], 1); !l.session.subscribe(filter, granted[i]) {
			granted[i] = refusedQoS
		}
	}
	l.send(&packets.SubackPacket{FixedHeader: header(packets.Suback), MessageID: p.MessageID, ReturnCodes: granted})
	for i, filter := range p.Topics {
		if granted[i] == refusedQoS || l.ended {
			continue
		}
		for _, m := range l.broker.retained.matching(filter) {
			if m.qos = min(m.qos, granted[i]); l.broker.deliver(l.session, m) {
				l.broker.halt()
			}
		}
	}
	return true
}

func (l *link) unsubscribe(p *packets.UnsubscribePacket) bool {
	for _, filter := range p.Topics {
		l.session.unsubscribe(filter)
	}
	l.send(&packets.UnsubackPacket{FixedHeader: header(packets.Unsuback), MessageID: p.MessageID})
	return true
}
