// Package broker embeds an MQTT broker, so that a run needs none of its own.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const startPatience = 20 * time.Second

// Broker is a NATS server that offers only its MQTT listener.
type Broker struct {
	storeDir string

	mu      sync.Mutex
	address string
	server  *server.Server
	// public is the address that clients know, while the broker has stepped aside.
	public string
}

// New returns a broker that will listen on address, "host:port", where port 0
// picks a free one. It keeps retained messages in storeDir.
func New(address, storeDir string) *Broker { return &Broker{address: address, storeDir: storeDir} }

// Start listens. After Stop it listens again on the same port.
func (b *Broker) Start() error {
	b.mu.Lock()
	defer b.mu.Unlock()

	at, err := net.ResolveTCPAddr("tcp", b.address)
	if err != nil {
		return fmt.Errorf("broker address: %w", err)
	}
	options := &server.Options{
		ServerName: "meshbench", DontListen: true, NoSigs: true,
		JetStream: true, StoreDir: b.storeDir,
		// The default drops a client that reads as slowly as a board.
		WriteDeadline: time.Hour,
		MQTT:          server.MQTTOpts{Host: at.IP.String(), Port: at.Port, StreamReplicas: 1},
	}
	if at.Port == 0 {
		options.MQTT.Port = server.RANDOM_PORT
	}
	nats, err := server.NewServer(options)
	if err != nil {
		return fmt.Errorf("broker: %w", err)
	}
	var log fatalLog
	nats.SetLogger(&log, false, false)
	nats.Start()
	if log.err == nil && !nats.ReadyForConnections(startPatience) {
		log.err = errors.New("it did not become ready")
	}
	if log.err != nil {
		nats.Shutdown()
		return fmt.Errorf("broker on %s: %w", b.address, log.err)
	}
	// The server writes the port that it got back into its options.
	b.server, b.address = nats, net.JoinHostPort(options.MQTT.Host, strconv.Itoa(options.MQTT.Port))
	return nil
}

// Address is where clients reach the broker, once it has started.
func (b *Broker) Address() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return cmp.Or(b.public, b.address)
}

// StepAside restarts the broker on a private port, which it returns, so that a
// proxy can take its address.
func (b *Broker) StepAside() (private string, err error) {
	b.Stop()
	b.mu.Lock()
	b.public, b.address = b.address, "127.0.0.1:0"
	b.mu.Unlock()
	err = b.Start()

	b.mu.Lock()
	defer b.mu.Unlock()
	return b.address, err
}

// StepBack restarts the broker on its own address, which must be free again.
func (b *Broker) StepBack() error {
	b.Stop()
	b.mu.Lock()
	b.address, b.public = b.public, ""
	b.mu.Unlock()
	return b.Start()
}

// Stop drops every client and stops listening.
func (b *Broker) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.server != nil {
		b.server.Shutdown()
		b.server.WaitForShutdown()
		b.server = nil
	}
}

// fatalLog keeps the reason for a failed start, which NATS only logs.
type fatalLog struct{ err error }

func (l *fatalLog) Fatalf(format string, v ...any) { l.err = fmt.Errorf(format, v...) }
func (*fatalLog) Noticef(string, ...any)           {}
func (*fatalLog) Warnf(string, ...any)             {}
func (*fatalLog) Errorf(string, ...any)            {}
func (*fatalLog) Debugf(string, ...any)            {}
func (*fatalLog) Tracef(string, ...any)            {}
