package broker

import "time"

// Faults tamper with a broker. They are asked one question at a time, and must
// neither wait nor call the broker.
type Faults interface {
	// Admit reports whether a client may connect.
	Admit(clientID string) bool
	// Fate decides on a message that is on its way to a client.
	Fate(clientID, topic string) Fate
}

// Fate is what becomes of a message on its way to one client. The zero value loses it.
type Fate struct {
	Copies int
	Hold   Hold
	// HangUp disconnects the client.
	HangUp bool
	// Halt stops the broker until the next Start.
	Halt bool
}

// Hold keeps a message back.
type Hold struct {
	For time.Duration
	// Aside lets later packets pass it. Otherwise they wait behind it.
	Aside bool
}

// SetFaults replaces the faults, with none if nil, and releases every message that is held.
func (b *Broker) SetFaults(faults Faults) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = faults
	for _, l := range b.links {
		l.outbox.release()
	}
}
