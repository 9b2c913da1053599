package trace

import (
	"cmp"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
)

// Progress is how far one mesh command has come, going by its messages. These may
// be seen out of order or repeated, so it only ever moves forward.
type Progress struct {
	milestone milestone
	// Fate is empty until the command has ended.
	Fate dialect.Fate
}

type milestone int

// A command that was sent or ran in spite of a denial must not look refused.
const (
	mentioned milestone = iota
	checking
	allowed
	denied
	sent
	timedOut
	answered
)

// See takes in one of the command's messages, and reports whether that moved it on.
func (p *Progress) See(m *event.Message) bool {
	next := progressOf(m)
	if next.milestone <= p.milestone {
		return false
	}
	*p = next
	return true
}

func progressOf(m *event.Message) Progress {
	switch {
	case m.Topic == wire.PolicyCheck:
		return Progress{milestone: checking}
	case m.Topic == wire.Decision && m.Payload.Text("decision") == "allow":
		return Progress{milestone: allowed}
	case m.Topic == wire.Decision:
		return Progress{denied, dialect.Blocked}
	case m.IsCommand():
		return Progress{milestone: sent}
	case m.IsResult():
		return Progress{answered, dialect.ReadOutputMessage(m.Payload).Fate}
	case m.Topic == wire.Timeline && m.Payload.Text("status") == "timeout":
		return Progress{timedOut, dialect.TimedOut}
	}
	return Progress{}
}

// String is the command's fate, or else what it waits for.
func (p Progress) String() string {
	waits := [answered + 1]string{checking: "awaiting policy", allowed: "allowed", sent: "awaiting result"}
	return cmp.Or(string(p.Fate), waits[p.milestone])
}
