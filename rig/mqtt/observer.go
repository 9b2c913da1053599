// Package mqtt watches a mesh through its broker, and speaks on it when allowed.
package mqtt

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

const (
	connectPatience = 10 * time.Second
	redialEvery     = 100 * time.Millisecond
	// refusedQoS is the SUBACK code for a subscription that the broker denied.
	refusedQoS = 0x80
)

// Options say which mesh to watch.
type Options struct {
	// Network is the host's, if nil.
	Network network.Network
	// URL is mqtt://[user:password@]host:port.
	URL    string
	Prefix wire.Prefix
	// MayPublish is off for a broker that others may share.
	MayPublish bool
}

// Observer records every message under a mesh's prefix. When the broker goes
// away it records the gap, and subscribes again once the broker is back.
type Observer struct {
	options  Options
	recorder *record.Recorder
	id       string
	lost     chan struct{}
	stop     context.CancelFunc
	redialer sync.WaitGroup

	mu     sync.Mutex
	client paho.Client // nil while the link is down
	// own counts the harness's messages that the broker has yet to send back.
	own       map[event.Message]int
	retained  map[wire.Topic]bool
	pings     map[string]chan time.Duration
	pingsSent int
}

// Connect returns once the broker has confirmed the subscription.
func Connect(ctx context.Context, options Options, recorder *record.Recorder) (*Observer, error) {
	options.Network = cmp.Or[network.Network](options.Network, network.TCP{})
	o := &Observer{
		options: options, recorder: recorder, id: "meshbench-" + recorder.Token("observer")[:10], lost: make(chan struct{}, 1),
		own: map[event.Message]int{}, retained: map[wire.Topic]bool{}, pings: map[string]chan time.Duration{},
	}
	if err := o.dial(ctx); err != nil {
		return nil, fmt.Errorf("MQTT broker: %w", err)
	}
	ctx, o.stop = context.WithCancel(context.WithoutCancel(ctx))
	o.redialer.Go(func() { o.redial(ctx) })
	return o, nil
}

// Connected reports whether the observer is subscribed.
func (o *Observer) Connected() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.client != nil
}

// Close clears what the harness retained, and disconnects.
func (o *Observer) Close(ctx context.Context) error {
	err := o.ClearRetained(ctx)
	o.stop()
	o.redialer.Wait()
	if client := o.swapClient(nil); client != nil {
		client.Disconnect(uint(time.Second.Milliseconds()))
	}
	return err
}

func (o *Observer) dial(ctx context.Context) error {
	client := paho.NewClient(paho.NewClientOptions().
		AddBroker(o.options.URL).SetClientID(o.id).SetProtocolVersion(4).
		SetAutoReconnect(false).SetConnectTimeout(connectPatience).SetKeepAlive(10 * time.Second).
		SetConnectionLostHandler(o.onLost).SetCustomOpenConnectionFn(o.openBuffered).
		SetLogger(slog.New(slog.DiscardHandler))) // the default formats every packet, to throw it away
	if err := await(ctx, client.Connect()); err != nil {
		return err
	}
	filter := o.options.Prefix.Full("#")
	subscription := client.Subscribe(filter, 0, o.onMessage)
	err := await(ctx, subscription)
	if token, ok := subscription.(*paho.SubscribeToken); err == nil && ok && token.Result()[filter] == refusedQoS {
		err = errors.New("it refused the subscription to " + filter)
	}
	if err != nil {
		client.Disconnect(0)
		return err
	}
	o.swapClient(client)
	return nil
}

// openBuffered spares the library's four reads a packet, each of which would
// delay the stamp of the packets behind it.
func (o *Observer) openBuffered(broker *url.URL, _ paho.ClientOptions) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), connectPatience)
	defer cancel()
	conn, err := o.options.Network.Dial(ctx, broker.Host)
	return bufferedConn{Conn: conn, reader: bufio.NewReaderSize(conn, 64<<10)}, err
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (o *Observer) redial(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-o.lost:
		}
		o.swapClient(nil)
		for o.dial(ctx) != nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(redialEvery):
			}
		}
		o.noteLink(event.LinkUp, "")
	}
}

func (o *Observer) swapClient(client paho.Client) (previous paho.Client) {
	o.mu.Lock()
	defer o.mu.Unlock()
	previous, o.client = o.client, client
	clear(o.own)
	return previous
}

func (o *Observer) onLost(_ paho.Client, cause error) {
	o.swapClient(nil)
	o.noteLink(event.LinkLost, cause.Error())
	select {
	case o.lost <- struct{}{}:
	default:
	}
}

func (o *Observer) noteLink(kind event.IncidentKind, detail string) {
	o.recorder.Note(event.Event{
		Origin: event.Harness, Incident: &event.Incident{Kind: kind, Link: event.BrokerLink, Detail: detail},
	})
}

func (o *Observer) onMessage(_ paho.Client, received paho.Message) {
	at := o.recorder.Now()
	message := event.Message{
		Topic:   wire.Topic(strings.TrimPrefix(received.Topic(), o.options.Prefix.Full(""))),
		Payload: event.Payload(received.Payload()),
	}
	if o.isOwn(message, at) {
		return
	}
	message.Retained = received.Retained()
	o.recorder.Add(&event.Event{At: at, Origin: event.Node, Message: &message})
}

func await(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
		return token.Error()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
