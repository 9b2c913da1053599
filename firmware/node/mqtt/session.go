package mqtt

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	socketTimeout = 3 * time.Second
	keepaliveS    = 30
	// socketBacklog stands in for the packets that a board's TCP window holds.
	socketBacklog = 256
)

// session is one connection to the broker.
type session struct {
	conn net.Conn
	// inbound has an entry for every packet, since each costs the loop a pass.
	// One that is no message has no payload.
	inbound chan Message
	subacks chan struct{}
	lost    chan struct{}
}

func (c *Client) dial(ctx context.Context) (*session, error) {
	conn, err := (&net.Dialer{Timeout: socketTimeout}).DialContext(ctx, "tcp", c.Broker)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	s := &session{
		conn: conn, inbound: make(chan Message, socketBacklog),
		subacks: make(chan struct{}, socketBacklog), lost: make(chan struct{}),
	}
	if err := s.greet(c.ID); err != nil {
		conn.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) greet(clientID string) error {
	err := s.write(&packets.ConnectPacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Connect}, ProtocolName: "MQTT", ProtocolVersion: 4,
		CleanSession: true, Keepalive: keepaliveS, ClientIdentifier: clientID,
	})
	if err != nil {
		return err
	}
	var connack [4]byte
	_ = s.conn.SetReadDeadline(time.Now().Add(socketTimeout)) // the read reports a closed socket
	if _, err := io.ReadFull(s.conn, connack[:]); err != nil {
		return err
	}
	if connack != [4]byte{0x20, 0x02, 0x00, 0x00} {
		return fmt.Errorf("the broker answered % x", connack)
	}
	return nil
}

func (s *session) write(packet packets.ControlPacket) error {
	_ = s.conn.SetWriteDeadline(time.Now().Add(socketTimeout)) // the write reports a closed socket
	err := packet.Write(s.conn)
	if err != nil {
		s.conn.Close() // half a packet may have gone
	}
	return err
}

func (s *session) ask(packetID int, topic string) error {
	return s.write(&packets.SubscribePacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Subscribe, Qos: 1},
		MessageID:   uint16(packetID), Topics: []string{topic}, Qoss: []byte{0},
	})
}

// subscribe returns once the broker has taken every topic.
func (s *session) subscribe(topics []string) error {
	for i, topic := range topics {
		if err := s.ask(i+1, topic); err != nil {
			return err
		}
	}
	for range topics {
		select {
		case <-s.subacks:
		case <-s.lost:
			return net.ErrClosed
		case <-time.After(socketTimeout):
			return os.ErrDeadlineExceeded
		}
	}
	return nil
}

// receive reads packets until the connection or ctx ends.
func (c *Client) receive(ctx context.Context, s *session) {
	defer close(s.lost)
	stream := bufio.NewReader(s.conn)
	for {
		_ = s.conn.SetReadDeadline(time.Time{}) // the read reports a closed socket
		first, err := stream.ReadByte()
		if err != nil {
			return
		}
		if c.Release.LeavesOversizeUnread {
			// Only a timeout gets a stream that is out of step back to a packet's start.
			_ = s.conn.SetReadDeadline(time.Now().Add(socketTimeout))
		}
		body, err := c.readBody(stream)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		if first>>4 == packets.Suback {
			select {
			case s.subacks <- struct{}{}:
			default:
			}
		}
		select {
		case s.inbound <- decode(first, body):
		case <-ctx.Done():
			return
		}
	}
}

// readBody returns nothing for a packet that is too long.
func (c *Client) readBody(stream *bufio.Reader) ([]byte, error) {
	length, err := binary.ReadUvarint(stream)
	if err != nil {
		return nil, err
	}
	if length > uint64(c.Release.InboundBytes) {
		c.Log.Warnf("MQTT inbound packet too large: %d bytes", length)
		if !c.Release.LeavesOversizeUnread {
			_, err = stream.Discard(int(length))
		}
		return nil, err
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(stream, body); err != nil {
		return nil, err
	}
	return body, nil
}

func decode(first byte, body []byte) Message {
	publish := packets.PublishPacket{FixedHeader: packets.FixedHeader{RemainingLength: len(body)}}
	if first>>4 != packets.Publish || publish.Unpack(bytes.NewBuffer(body)) != nil {
		return Message{}
	}
	return Message{Topic: publish.TopicName, Payload: string(publish.Payload), Retained: first&1 == 1}
}
