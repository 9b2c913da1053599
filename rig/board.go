package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"meshbench/firmware/chip"
	"meshbench/firmware/wire"
	"meshbench/rig/console"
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
	// Files, if set, reach the board's flash past its firmware. Only a simulation has them.
	Files *chip.Files
	// ProbeAddress and Gateway are "host:port", or empty.
	ProbeAddress, Gateway string
	// Usage, if set, reads what the firmware has used. Only a source build can tell.
	Usage func() chip.Usage
	// Profile, which comes with Usage, divides that among its functions.
	Profile func() map[string]chip.Cost
	// SetAccessPoint changes the Wi-Fi network in the board's range. Only a simulation can.
	SetAccessPoint func(chip.AccessPoint)
}

// Identity is what a board says of itself.
type Identity struct {
	NodeID   string
	Role     wire.Role
	Prefix   wire.Prefix
	Provider string
	// PaidKey is set if its API key is a provider's. Proxy is set if its LLM
	// calls go through one, and so to a provider whatever URL it was built with.
	PaidKey, Proxy bool
	// NoKey is set if it shows none, as it also does for one of over 127 bytes.
	NoKey bool
}

// Board is one attached node.
type Board struct {
	Attachment
	Console *console.Console
	// Probe is nil unless the board has a probe port.
	Probe *Probe

	recorder *record.Recorder
	// swings is whether each build that it has booted, by ELF hash, swung its servo.
	swings map[string]bool

	mu       sync.Mutex
	identity Identity
	monitor  monitor
}

func (s *Setup) open(ctx context.Context, at Attachment) (*Board, error) {
	recorder := s.Recorder
	b := &Board{Attachment: at, recorder: recorder, monitor: monitor{patterns: s.Dialect.Patterns, decode: s.Decode}}
	var err error
	b.Console, err = console.Open(ctx, console.Options{Dial: at.Dial, Name: at.Label, Watcher: watcher{b}}, recorder)
	if err != nil {
		return nil, err
	}
	b.Resets = slices.DeleteFunc(slices.Clone(at.Resets), func(reset Reset) bool {
		return reset.Fits != nil && !reset.Fits(b.Console.Port())
	})
	if at.ProbeAddress != "" {
		b.Probe = NewProbe(s.Network, at.ProbeAddress, b.Console.Role, recorder)
	}
	return b, nil
}

func (b *Board) close() {
	b.Console.Close()
	b.record((*monitor).concludeSequence)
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

// Visit opens one board as it is, without restarting it, learns who it is, and
// lets look run commands on it.
func (s *Setup) Visit(ctx context.Context, at Attachment, look func(context.Context, *Board) error) error {
	b, err := s.open(ctx, at)
	if err != nil {
		return err
	}
	defer b.close()
	ctx, cancel := withPatience(ctx, s.Dialect.Patience)
	defer cancel()
	if err := b.identify(ctx); err != nil {
		return b.withCrash(cmp.Or(b.Vitals().bootObstacle(0), b.explainNoAnswer(err)), 0)
	}
	return look(ctx, b)
}

// explainNoAnswer adds the likely cause to a wait in which the board printed, and never answered.
func (b *Board) explainNoAnswer(err error) error {
	if !errors.Is(err, console.ErrNoHandshake) || b.Vitals().HeardAt == 0 {
		return err
	}
	return fmt.Errorf("%w; it prints but does not read, as the chip's own USB socket does: use the one marked UART or COM, and %s", err, otherReader)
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
	identity.PaidKey = strings.HasPrefix(settings["API Key"], console.PaidKey)
	identity.NoKey = settings["API Key"] == "(empty)"
	identity.Proxy = !slices.Contains([]string{"", "(empty)"}, settings["Proxy Host"])
	prefix, _, _ := strings.Cut(settings["MQTT State"], "/"+string(wire.NodeState(identity.NodeID)))
	identity.Prefix = wire.Prefix(prefix)

	b.Console.Identify(identity.Role)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.identity = identity
	return nil
}
