package hil

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	"meshbench/rig/mqtt"
	"meshbench/rig/record"
)

// uptimeSlack is how far a board's uptime may be ahead of the host's count of it.
const uptimeSlack = 30 * time.Second

// Broker is where the boards' mesh is to be watched.
type Broker struct {
	URL *url.URL
	// Private is the user's word that nobody else uses it. That is still checked,
	// by listening for ListenFirst.
	Private     bool
	ListenFirst time.Duration
	// Heartbeat is the longest that a node keeps quiet.
	Heartbeat time.Duration
}

// Join watches the boards' mesh. It may publish only if the broker is private,
// is the one that the boards name, and carries no foreign node under their
// prefix; otherwise the caveat says why not. It fails if a foreign node would
// carry out the bench's commands.
func (b Broker) Join(ctx context.Context, boards []*rig.Board, recorder *record.Recorder) (_ *mqtt.Observer, caveat string, err error) {
	cursor := recorder.Cursor()
	observer, err := mqtt.Connect(ctx, mqtt.Options{URL: b.URL.String(), Prefix: boards[0].Identity().Prefix}, recorder)
	if err != nil {
		return nil, "", fmt.Errorf("%w; check that it runs at %s, and takes clients with no login", err, b.URL.Host)
	}

	// A board may know the same broker by another name. Then it can be heard on it.
	unproven := slices.DeleteFunc(slices.Clone(boards), func(board *rig.Board) bool {
		named := board.Vitals().Broker
		return named == "" || sameEndpoint(named, b.URL.Host)
	})
	foreigner, err := b.listenForForeigners(ctx, cursor, boards)
	if err == nil && len(unproven) > 0 {
		err = b.awaitAnyBoard(ctx, cursor, unproven)
	}
	switch {
	// A build for the host has one name for whichever broker it is given.
	case len(unproven) > 0 && !strings.HasPrefix(unproven[0].Vitals().Broker, wire.BrokerHost+":"):
		caveat = fmt.Sprintf("the boards call their broker %s, and the rig file %s", unproven[0].Vitals().Broker, b.URL.Host)
	case !b.Private:
		caveat = "the rig file does not say private: true"
	case foreigner != "":
		caveat = fmt.Sprintf("a node that is not on this bench, %.60q, uses the prefix %s too", foreigner, boards[0].Identity().Prefix)
	}
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return nil, "", errors.Join(err, observer.Close(context.WithoutCancel(ctx)))
	}
	if caveat == "" {
		observer.AllowPublishing()
	}
	return observer, caveat, nil
}

// awaitAnyBoard waits for any one of the boards: CheckMesh has shown that they share a
// broker, and a Coordinator may put its heartbeat off for as long as it is busy.
func (b Broker) awaitAnyBoard(ctx context.Context, cursor record.Cursor, boards []*rig.Board) error {
	ctx, cancel := context.WithTimeout(ctx, 2*b.Heartbeat)
	defer cancel()
	if _, err := cursor.Find(ctx, func(e *event.Event) bool { return sentByAny(boards, e) }); err != nil {
		return fmt.Errorf("%s is connected to the broker %s, and is not heard on the rig file's, %s; name the boards' broker, or make a lab build for yours",
			boards[0], boards[0].Vitals().Broker, b.URL.Host)
	}
	return nil
}

// listenForForeigners returns a node that is heard but is not on the bench, or "".
// One that drives pins is an error, if the bench has a board that sends commands:
// any prompt, script or case could make it send one.
func (b Broker) listenForForeigners(ctx context.Context, cursor record.Cursor, boards []*rig.Board) (foreigner string, err error) {
	ctx, cancel := context.WithTimeout(ctx, b.ListenFirst)
	defer cancel()
	commands := slices.ContainsFunc(boards, func(board *rig.Board) bool {
		return board.Identity().Role == wire.Coordinator || board.Identity().Role == wire.Edge
	})
	for {
		e, quiet := cursor.Find(ctx, func(e *event.Event) bool { return senderID(e) != "" && !sentByAny(boards, e) })
		switch {
		case quiet != nil:
			return foreigner, nil
		case !commands:
			return senderID(e), nil
		case drivesPins(e):
			return "", fmt.Errorf("%.60q is not on this bench, but is heard on %s under the prefix %s, and would carry out the Coordinator's commands, "+
				"so none was sent; if it is yours, add its port to the rig file, or else make a lab build with a --prefix or --broker of its own",
				senderID(e), b.URL.Host, boards[0].Identity().Prefix)
		}
		foreigner = senderID(e)
	}
}

// drivesPins reports whether a message is from a Control or edge board.
func drivesPins(e *event.Event) bool {
	role := wire.Role(e.Message.Payload.Get("role").Str)
	return role == wire.Control || role == wire.Edge || senderID(e) == wire.Control.NodeID()
}

// senderID returns the node that a live state, telemetry or event message is from.
func senderID(e *event.Event) string {
	if e.Message == nil || e.Message.Retained || e.Message.IsCommand() {
		return ""
	}
	rest, isNode := strings.CutPrefix(string(e.Message.Topic), "nodes/")
	if id, _, _ := strings.Cut(rest, "/"); isNode {
		return id
	}
	return ""
}

func sentByAny(boards []*rig.Board, e *event.Event) bool {
	return slices.ContainsFunc(boards, func(board *rig.Board) bool { return sentBy(board, e) })
}

// sentBy tells a board from another with its id, as all stock builds have the same ids,
// by its uptime: the bench's boards have only just booted.
func sentBy(board *rig.Board, e *event.Event) bool {
	if id := senderID(e); id == "" || id != board.Identity().NodeID {
		return false
	}
	const wallClock = 1e12 // in milliseconds, which no uptime reaches
	stamp := e.Message.Payload.Get("ts_ms").Int()
	return stamp > wallClock || stamp <= (e.At-board.Vitals().BootedAt+uptimeSlack).Milliseconds()
}

// sameEndpoint reports whether two "host:port" are one, without asking DNS.
func sameEndpoint(a, b string) bool {
	hostA, portA, _ := net.SplitHostPort(a)
	hostB, portB, _ := net.SplitHostPort(b)
	return portA == portB && (strings.EqualFold(hostA, hostB) || isThisHost(hostA) && isThisHost(hostB))
}

func isThisHost(host string) bool {
	ip, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(host, "localhost")
	}
	own, _ := net.InterfaceAddrs() // with none, only loopback is known to be ours
	return ip.IsLoopback() || ip.IsUnspecified() || slices.ContainsFunc(own, func(address net.Addr) bool {
		return strings.HasPrefix(address.String(), ip.String()+"/")
	})
}

// CheckMesh says why boards cannot reach each other, if they cannot.
func CheckMesh(boards []*rig.Board) error {
	var first *rig.Board
	for _, board := range boards {
		switch {
		case board.Identity().Role == wire.Edge && len(boards) > 1:
			return fmt.Errorf("%s plays every role, so it must be the only board; flash it with one role's build", board)
		case board.Vitals().Broker == "":
		case first == nil:
			first = board
		case board.Identity().Prefix != first.Identity().Prefix:
			return fmt.Errorf("%s uses the topic prefix %s, but %s uses %s", first, first.Identity().Prefix, board, board.Identity().Prefix)
		case !sameEndpoint(board.Vitals().Broker, first.Vitals().Broker):
			return fmt.Errorf("%s uses the broker %s, but %s uses %s", first, first.Vitals().Broker, board, board.Vitals().Broker)
		}
	}
	return nil
}
