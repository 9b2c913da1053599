package rig

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"meshbench/firmware/wire"
	"meshbench/rig/console"
	"meshbench/rig/dialect"
	"meshbench/rig/probe"
	"meshbench/rig/record"
)

// Attachment is how one board is wired to the bench.
type Attachment struct {
	// Name is for messages: a port or a process.
	Name string
	// Label marks the board's events until it has told its role.
	Label wire.Role
	Dial  console.Dialer
	// Resets are the ways to restart the board, in the order to try them.
	Resets []Reset
	// Power, if set, lets scenarios switch the board off and on.
	Power Power
	// ProbeAddress and Gateway are "host:port", or empty.
	ProbeAddress, Gateway string
}

// Reset is one way to restart a board.
type Reset struct {
	Name string
	// Hard is set if it works on a board that has stopped answering.
	Hard bool
	Do   func(context.Context, *Board) error
}

// Power switches a board's supply.
type Power interface {
	Off(context.Context) error
	On(context.Context) error
}

// PowerCycle is the Reset that switches a board off and on.
func PowerCycle(power Power) Reset {
	return Reset{Name: "a power cycle", Hard: true, Do: func(ctx context.Context, _ *Board) error {
		if err := power.Off(ctx); err != nil {
			return err
		}
		return power.On(ctx)
	}}
}

// Watcher sees what pins do, whatever the firmware claims.
type Watcher interface {
	Sees(pin int) bool
	// Flush returns once every earlier effect has been recorded.
	Flush(context.Context) error
}

// Identity is what a board says of itself.
type Identity struct {
	NodeID   string
	Role     wire.Role
	Prefix   wire.Prefix
	Provider string
}

// Board is one attached node.
type Board struct {
	Attachment
	Console *console.Console
	// Probe is nil unless the board has a probe port. Watcher is that probe, or
	// another instrument, or nil.
	Probe   *probe.Client
	Watcher Watcher

	patterns dialect.Patterns
	recorder *record.Recorder

	mu       sync.Mutex
	identity Identity
	monitor  monitor
}

func openBoard(ctx context.Context, at Attachment, patterns dialect.Patterns, recorder *record.Recorder) (*Board, error) {
	b := &Board{Attachment: at, patterns: patterns, recorder: recorder}
	// Opening a port can reset a board.
	b.monitor.resetExpected = true
	var err error
	b.Console, err = console.Open(ctx, console.Options{Dial: at.Dial, Name: at.Label, Watch: b.watch}, recorder)
	if err != nil {
		return nil, err
	}
	if at.ProbeAddress != "" {
		b.Probe = probe.New(at.ProbeAddress, b.Console.Role, recorder)
		b.Watcher = b.Probe
	}
	return b, nil
}

func (b *Board) close() {
	b.Console.Close()
	if b.Probe != nil {
		b.Probe.Close()
	}
}

// String names the board in a message.
func (b *Board) String() string {
	if role := b.Identity().Role.Short(); role != "" && !strings.Contains(b.Name, role) {
		return fmt.Sprintf("%s on %s", role, b.Name)
	}
	return b.Name
}

// Identity is what the board said after its last restart.
func (b *Board) Identity() Identity {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.identity
}

var settingRow = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ +(\w[\w ]*?) *: (.*?)(?:  \[[\w ]+\])? *$`)
})

// identify asks the board who it is. Ports change names, so nothing is assumed.
func (b *Board) identify(ctx context.Context) error {
	reply, err := b.Console.Run(ctx, "config_show")
	if err != nil {
		return fmt.Errorf("config_show: %w", err)
	}
	settings := map[string]string{}
	for _, line := range reply.Lines {
		if row := settingRow().FindStringSubmatch(line); row != nil {
			settings[row[1]] = row[2]
		}
	}
	identity := Identity{NodeID: settings["Node ID"], Role: wire.Role(settings["Node Role"]), Provider: settings["Provider"]}
	if identity.Role == "" {
		return errors.New("config_show names no role; is this ESPAgent?")
	}
	prefix, _, _ := strings.Cut(settings["MQTT State"], "/"+string(wire.NodeState(identity.NodeID)))
	identity.Prefix = wire.Prefix(prefix)

	b.Console.Identify(identity.Role)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.identity = identity
	return nil
}
