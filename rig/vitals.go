package rig

import (
	"strings"
	"time"
)

// The crashes that no firmware can cause.
const (
	brownout = "Brownout detector"
	powerCut = "Its power or its reset line was interrupted"
)

// SupplyFailed reports whether a crash or a reset is the fault of the bench's power.
func SupplyFailed(crash string) bool {
	return strings.Contains(crash, brownout) || strings.Contains(crash, powerCut)
}

// Vitals is what a board's console has shown of its present boot. A prompt, the
// ready line and the subscriptions are three states, reached in any order.
type Vitals struct {
	// Boots counts the boots seen since the console was opened.
	Boots            int
	Version, ELFHash string
	InLoader         bool
	Ready            bool
	// Offline is the line in which the board gave up on Wi-Fi or MQTT.
	Offline string
	NoWiFi  bool
	// NoClock is set if it could not reach a time server, and NoGateway if it was
	// built without its WebSocket gateway.
	NoClock, NoGateway bool
	// Warning is the latest log message above the level of information.
	Warning string
	// Broker is the host:port that the board connected to.
	Broker      string
	Connections int
	Subscribed  bool
	// BootedAt, SubscribedAt and HeardAt, its latest line, are on the run's clock.
	// SubscribedAt is zero if the start of the boot was missed.
	BootedAt, SubscribedAt, HeardAt time.Duration
	// Trouble is a crash or reset that the harness did not ask for, and Crash the
	// first line and the backtrace of the latest crash since one that it did ask for.
	Trouble, Crash string
	// Off is set from a loss of power to the next boot.
	Off bool

	// wasReady is set once any boot that the harness asked for has become ready.
	wasReady bool
	swing    swing
	// rejoined is set if the port has come back since the harness asked for a reset.
	rejoined bool
}

// Running reports whether the board has power, and has not crashed or reset by itself.
func (v Vitals) Running() bool { return !v.Off && v.Trouble == "" }

// settled reports whether the board has got as far with booting as it will.
func (v Vitals) settled() bool { return v.NoWiFi || v.Ready && (v.Subscribed || v.Offline != "") }

// Vitals returns the board's present state.
func (b *Board) Vitals() Vitals {
	b.mu.Lock()
	defer b.mu.Unlock()
	v := b.monitor.Vitals
	if s := &b.monitor.suspected; s.panicked() {
		v.Trouble, v.Crash = s.cause, strings.TrimSpace(s.cause+" "+s.backtrace)
	}
	return v
}

// ExpectReset marks the board's next boot as one that the harness asked for, and
// returns the number of boots before it.
func (b *Board) ExpectReset() (boots int) {
	now := b.recorder.Now()
	b.record(func(m *monitor) {
		if m.hasReset {
			m.concludeSequence()
		}
		m.suspected, m.rejoined = crashEvidence{}, false
		m.resetExpected, m.resetAt, m.hasReset, boots = true, now, true, m.Boots
	})
	return boots
}

func (b *Board) lostPower() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.monitor.Off = true
}
