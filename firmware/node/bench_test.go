package node

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/onsi/gomega"

	"meshbench/firmware/board/wiring"
	"meshbench/firmware/wire"
	"meshbench/rig/broker"
	"meshbench/rig/network"
)

// patience is spent only by a test that fails.
const patience = 30 * time.Second

// transcript is the lines of a console or of the broker.
type transcript struct {
	tb      testing.TB
	mu      sync.Mutex
	lines   []string
	read    int
	changed chan struct{}
}

func newTranscript(tb testing.TB) *transcript {
	return &transcript{tb: tb, changed: make(chan struct{}, 1)}
}

func (t *transcript) add(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines, line)
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// next returns the next line that holds every one of the texts.
func (t *transcript) next(texts ...string) string {
	t.tb.Helper()
	for deadline, from := time.After(patience), t.read; ; {
		t.mu.Lock()
		lines := t.lines
		t.mu.Unlock()
		for t.read < len(lines) {
			line := lines[t.read]
			if t.read++; holds(line, texts) {
				return line
			}
		}
		select {
		case <-t.changed:
		case <-deadline:
			t.tb.Fatalf("no line held %q:\n%s", texts, strings.Join(lines[from:], "\n"))
		}
	}
}

// all returns the lines so far that hold every one of the texts.
func (t *transcript) all(texts ...string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.lines), func(line string) bool { return !holds(line, texts) })
}

func (t *transcript) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines, t.read = nil, 0
}

func holds(line string, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) })
}

// testNode is a node in this process, driven only through its console.
type testNode struct {
	*transcript
	in       io.Writer
	powerOff func()
}

func startNode(tb testing.TB, env wire.NodeEnv) *testNode {
	env.Prefix, env.FlashDir = wire.DefaultPrefix, tb.TempDir()
	if env.Timing == "" {
		env.Timing = wire.Instant
	}
	ours, theirs := net.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	n := &testNode{transcript: newTranscript(tb), in: ours, powerOff: func() { cancel(); ours.Close(); running.Wait() }}
	running.Go(func() {
		if err := wiring.Run(ctx, env, theirs, theirs, run); err != nil {
			tb.Error(err)
		}
	})
	running.Go(func() {
		for lines := bufio.NewScanner(ours); lines.Scan(); {
			n.add(lines.Text())
		}
	})
	tb.Cleanup(n.powerOff)
	return n
}

func (n *testNode) typeLine(line string) { fmt.Fprintln(n.in, line) }

// call runs a command that prints a status and then one line, and returns both.
func (n *testNode) call(line string) string {
	n.tb.Helper()
	n.typeLine(line)
	_, status, _ := strings.Cut(n.next(strings.Fields(line)[0]+" status: "), "status: ")
	return status + " " + n.next()
}

// lab is a broker, a client that sees all its traffic, and some nodes.
type lab struct {
	*gomega.WithT
	tb     testing.TB
	env    wire.NodeEnv
	broker *broker.Broker
	client paho.Client
	// mqtt has a line "<topic> <payload>" for each message.
	mqtt  *transcript
	nodes map[wire.Role]*testNode
}

func newLab(tb testing.TB, env wire.NodeEnv, roles ...wire.Role) *lab {
	l := &lab{WithT: gomega.NewWithT(tb), tb: tb, env: env, broker: broker.New(network.TCP{}, "127.0.0.1:0"), mqtt: newTranscript(tb), nodes: map[wire.Role]*testNode{}}
	l.startBroker()
	l.env.Broker = l.broker.Address()
	for _, role := range roles {
		l.start(role)
	}
	return l
}

func fullLab(tb testing.TB, release string) *lab {
	return newLab(tb, wire.NodeEnv{Release: release}, wire.MeshRoles()...)
}

func (l *lab) startBroker() {
	l.Expect(l.broker.Start()).To(gomega.Succeed())
	l.tb.Cleanup(l.broker.Stop)

	client := paho.NewClient(paho.NewClientOptions().AddBroker("tcp://" + l.broker.Address()).SetAutoReconnect(false))
	l.finish(client.Connect())
	l.tb.Cleanup(func() { client.Disconnect(0) })
	l.finish(client.Subscribe("espagent/#", 0, func(_ paho.Client, m paho.Message) { l.mqtt.add(m.Topic() + " " + string(m.Payload())) }))
	l.client = client
}

func (l *lab) finish(token paho.Token) {
	token.Wait()
	l.Expect(token.Error()).NotTo(gomega.HaveOccurred())
}

func (l *lab) start(role wire.Role) {
	l.env.Role = role
	l.nodes[role] = startNode(l.tb, l.env)
	l.nodes[role].next("MQTT subscribe")
}

func (l *lab) publish(topic, payload string) {
	l.finish(l.client.Publish("espagent/"+topic, 0, false, payload))
}

func (l *lab) send(args string) string {
	l.tb.Helper()
	return l.nodes[wire.Coordinator].call("tool_exec mesh_send_command " + args)
}

// check asks the Guardian about a control action, and returns its decision.
func (l *lab) check(id, action, args string) string {
	l.tb.Helper()
	l.publish("security/policy_check", fmt.Sprintf(`{"command_id":%q,"target_role":"control_agent","action":%q,"args_json":%q}`, id, action, args))
	decision := l.mqtt.next("security/decision ", `"command_id":"`+id+`"`)
	l.mqtt.next("guardian/stateboard ") // by now the broker has passed the decision on
	return decision
}

// deliver sends a command to Control, and returns the line that says what became of it.
func (l *lab) deliver(command string) string {
	l.tb.Helper()
	l.publish("roles/control_agent/command", command)
	return l.nodes[wire.Control].next("Mesh control command executed")
}

var uptimes = regexp.MustCompile(`("ts_ms":|-01-|cmd-7-)\d+`)

// withoutUptimes replaces each uptime with T.
func withoutUptimes(text string) string { return uptimes.ReplaceAllString(text, "${1}T") }
