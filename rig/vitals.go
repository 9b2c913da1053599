package rig

import (
	"regexp"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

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
	// NoClock is set if it could not reach a time server.
	NoClock bool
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
}

// Running reports whether the board has power, and has not crashed or reset by itself.
func (v Vitals) Running() bool { return !v.Off && v.Trouble == "" }

// settled reports whether the board has got as far with booting as it will.
func (v Vitals) settled() bool { return v.NoWiFi || v.Ready && (v.Subscribed || v.Offline != "") }

// Vitals returns the board's present state.
func (b *Board) Vitals() Vitals {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.monitor.Vitals
}

// ExpectReset marks the board's next boot as one that the harness asked for, and
// returns the number of boots before it.
func (b *Board) ExpectReset() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.monitor.resetExpected, b.monitor.inCharge = true, true
	return b.monitor.Boots
}

func (b *Board) lostPower() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.monitor.Off = true
}

// monitor follows a board's state through its console.
type monitor struct {
	Vitals
	// inCharge is set from the harness's first reset on. Earlier output may be a
	// buffer's old content, or a boot that opening the port caused.
	inCharge      bool
	resetExpected bool
	// joinedLate is set if the port was away for part of the present boot, and
	// presumed if its return is all that showed that there was one.
	joinedLate, presumed bool
	// inBanner is set from the ROM's first line to its reset cause.
	inBanner    bool
	subscribing bool
}

// ESP-IDF prints these whatever the application is.
var crashSigns = []string{
	"Guru Meditation Error", "abort() was called at PC", "assert failed:", "ESP_ERROR_CHECK failed",
	"***ERROR*** A stack overflow", "Stack canary watchpoint triggered", "CORRUPT HEAP:",
	"Task watchdog got triggered", Brownout,
}

// Brownout is the crash that is the fault of the bench's power supply.
const Brownout = "Brownout detector"

// watch updates the vitals, and returns the incident that an event reveals.
func (b *Board) watch(e *event.Event) *event.Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	m := &b.monitor

	if e.Line == nil {
		return m.seeLink(e)
	}
	m.HeardAt = e.At
	if e.Line.Kind == event.Log {
		b.readLog(e.Line, e.At)
		if m.inCharge && m.Ready && !m.resetExpected && b.patterns.WiFiLost.MatchString(e.Line.Text) {
			lost := &event.Incident{Kind: event.LinkLost, Link: event.WiFiLink, Detail: e.Line.Text}
			return &event.Event{At: e.At, Origin: event.Harness, Board: e.Board, Incident: lost}
		}
	}
	// Other log lines quote users and payloads, which may say anything.
	if e.Line.Kind != event.Output && e.Line.Level != "E" {
		return nil
	}
	incident, origin := m.readSystemText(e.Line, e.At)
	if calls, traced := strings.CutPrefix(e.Line.Text, "Backtrace:"); traced && m.Crash != "" {
		if named := b.nameCalls(e.Line.Text); named != "" {
			calls, incident, origin = named, &event.Incident{Kind: event.Decoded, Detail: named}, event.Harness
		}
		m.Crash += " Backtrace: " + strings.TrimSpace(calls)
	}
	if incident == nil || !m.inCharge {
		return nil
	}
	return &event.Event{At: e.At, Origin: origin, Board: e.Board, Incident: incident}
}

func (b *Board) nameCalls(backtrace string) string {
	if b.decode == nil {
		return ""
	}
	return b.decode(b.monitor.ELFHash, backtrace)
}

// seeLink allows for a USB port that its board's reset takes away, and that
// returns only when some or all of the boot lines have gone by.
func (m *monitor) seeLink(e *event.Event) (reset *event.Event) {
	if e.Incident.Kind != event.LinkUp {
		return nil
	}
	if m.resetExpected {
		reset = &event.Event{At: e.At, Origin: m.begin(e.At), Board: e.Board, Incident: &event.Incident{Kind: event.Reset}}
		m.presumed = true
	}
	m.joinedLate = !m.settled()
	return reset
}

func (m *monitor) readSystemText(line *event.Line, at time.Duration) (*event.Incident, event.Origin) {
	text := line.Text
	for _, sign := range crashSigns {
		if strings.Contains(text, sign) {
			m.Trouble, m.Crash = text, text
			return &event.Incident{Kind: event.Crash, Detail: text}, event.Node
		}
	}
	if strings.Contains(text, "waiting for download") {
		m.InLoader = true
	}
	// Either line marks a boot: a reset in mid-line hides the first inside a log.
	banner := strings.Contains(text, "ESP-ROM:")
	cause := strings.Contains(text, "rst:0x") && strings.Contains(text, "boot:0x")
	if !banner && !cause {
		return nil, ""
	}
	repeat := cause && m.inBanner
	if m.inBanner = banner; repeat {
		return nil, ""
	}

	// A port that came back in time for the banner shows a boot already counted.
	if m.presumed && !m.Ready {
		m.Boots, m.resetExpected = m.Boots-1, true
	}
	origin := m.begin(at)
	m.inBanner = banner
	return &event.Incident{Kind: event.Reset, Detail: text}, origin
}

// begin starts on a new boot, and says who caused it.
func (m *monitor) begin(at time.Duration) event.Origin {
	last := *m
	// The build's lines may be missed, and only flashing changes them.
	*m = monitor{inCharge: last.inCharge, Vitals: Vitals{
		Boots: last.Boots + 1, BootedAt: at, HeardAt: at, Version: last.Version, ELFHash: last.ELFHash,
	}}
	if last.resetExpected {
		return event.Harness
	}
	m.Trouble, m.Crash = strings.TrimSpace("reset by itself. "+last.Crash), last.Crash
	return event.Node
}

func (b *Board) readLog(line *event.Line, at time.Duration) {
	m, patterns, text := &b.monitor, &b.patterns, line.Text
	m.inBanner = m.inBanner && !m.Ready
	if line.Level == "W" || line.Level == "E" {
		m.Warning = text
	}
	if capture(patterns.Connected, text, &m.Broker) {
		m.Connections++
		m.Subscribed, m.subscribing = false, false
	}
	if !m.Ready {
		m.Ready = patterns.Ready.MatchString(text)
		m.NoClock = m.NoClock || patterns.NoClock.MatchString(text)
		capture(patterns.AppVersion, text, &m.Version)
		capture(patterns.ELFHash, text, &m.ELFHash)
	}
	if m.Subscribed {
		return
	}
	if noWiFi := patterns.NoWiFi.MatchString(text); noWiFi || patterns.NoMQTT.MatchString(text) {
		m.Offline, m.NoWiFi = text, noWiFi
	}
	// Which topic comes last differs by release and role, but all publish next.
	var topic string
	m.subscribing = capture(patterns.Subscribed, text, &topic) || m.subscribing
	missed := m.joinedLate && m.Broker == ""
	if strings.HasSuffix(topic, string(wire.Decision)) || (m.subscribing || missed) && patterns.Published.MatchString(text) {
		m.Subscribed, m.Ready = true, m.Ready || m.joinedLate
		if !m.joinedLate {
			m.SubscribedAt = at
		}
	}
}

// capture stores a pattern's first group, if the pattern matches.
func capture(pattern *regexp.Regexp, text string, into *string) bool {
	match := pattern.FindStringSubmatch(text)
	if len(match) > 1 {
		*into = match[1]
	}
	return match != nil
}
