// Package fault injects faults between the embedded broker and the nodes.
package fault

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"meshbench/firmware/wire"
)

// Kind is what happens to a message on its way to a node.
type Kind string

// The kinds of fault. The last three lose the message, and strike once.
const (
	// Delay holds it, and those behind it, for Fault.Delay or until healed.
	Delay     Kind = "delay"
	Drop      Kind = "drop"
	Duplicate Kind = "duplicate"
	// Reorder lets later messages pass it for Fault.Delay, or until healed.
	Reorder Kind = "reorder"
	// CutOff keeps the node from the broker until healed.
	CutOff Kind = "cut-off"
	// BrokerDown stops the broker until healed.
	BrokerDown Kind = "broker-down"
	// PowerCut switches the node off.
	PowerCut Kind = "power-cut"
)

// Kinds lists the kinds of fault.
func Kinds() []Kind { return []Kind{Delay, Drop, Duplicate, Reorder, CutOff, BrokerDown, PowerCut} }

// Commands stands for the topics of commands, to a role or to a node.
const Commands wire.Topic = "command"

// Fault says what happens to which messages.
type Fault struct {
	Kind Kind `yaml:"kind"`
	// To is the node that the messages are for.
	To wire.Role `yaml:"to"`
	// Topic is the end of their topic; empty means any.
	Topic wire.Topic `yaml:"topic"`
	// Chance is the share of them that is struck; zero means all.
	Chance float64 `yaml:"chance"`
	// Delay of zero means until healed.
	Delay time.Duration `yaml:"delay"`
}

// String describes the fault, as in "drop security/decision to control".
func (f Fault) String() string {
	text := fmt.Sprintf("%s %s to %s", f.Kind, cmp.Or(string(f.Topic), "anything"), f.To.Short())
	if f.Delay > 0 {
		text += " by " + f.Delay.String()
	}
	if f.Chance > 0 {
		text += fmt.Sprintf(" (%.0f%%)", 100*f.Chance)
	}
	return text
}

func (f Fault) covers(topic string) bool {
	return f.Topic == "" || strings.HasSuffix(topic, "/"+string(f.Topic))
}

func (f Fault) once() bool { return slices.Contains([]Kind{CutOff, BrokerDown, PowerCut}, f.Kind) }
