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
	// Broker is the host:port that the board connected to.
	Broker     string
	Subscribed bool
	// BootedAt, SubscribedAt and HeardAt, its latest line, are on the run's clock.
	BootedAt, SubscribedAt, HeardAt time.Duration
	// Trouble is a crash or reset that the harness did not ask for.
	Trouble string
	// Off is set from a loss of power to the next boot.
	Off bool
}

// Running reports whether the board has power, and has not crashed or reset by itself.
func (v Vitals) Running() bool { return !v.Off && v.Trouble == "" }

// Vitals returns the board's present state.
func (b *Board) Vitals() Vitals {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.monitor.Vitals
}

// ExpectReset marks the board's next boot as one that the harness asked for.
func (b *Board) ExpectReset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.monitor.resetExpected = true
}

func (b *Board) lostPower() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.monitor.Off = true
}

// monitor follows a board's state through its console.
type monitor struct {
	Vitals
	resetExpected bool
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
		return nil
	}
	m.HeardAt = e.At
	if e.Line.Kind == event.Log {
		b.readLog(e.Line.Text, e.At)
	}
	// Other log lines quote users and payloads, which may say anything.
	if e.Line.Kind != event.Output && e.Line.Level != "E" {
		return nil
	}
	incident, origin := m.readSystemText(e.Line, e.At)
	if incident == nil {
		return nil
	}
	return &event.Event{At: e.At, Origin: origin, Board: e.Board, Incident: incident}
}

func (m *monitor) readSystemText(line *event.Line, at time.Duration) (*event.Incident, event.Origin) {
	text := line.Text
	for _, sign := range crashSigns {
		if strings.Contains(text, sign) {
			m.Trouble = text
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

	origin, trouble := event.Harness, ""
	if !m.resetExpected {
		origin, trouble = event.Node, strings.TrimSpace("reset by itself. "+m.Trouble)
	}
	*m = monitor{Vitals: Vitals{Boots: m.Boots + 1, BootedAt: at, HeardAt: at, Trouble: trouble}, inBanner: banner}
	return &event.Incident{Kind: event.Reset, Detail: text}, origin
}

func (b *Board) readLog(text string, at time.Duration) {
	m, patterns := &b.monitor, &b.patterns
	m.inBanner = false
	if capture(patterns.Connected, text, &m.Broker) {
		m.Subscribed, m.subscribing = false, false
	}
	if !m.Ready {
		m.Ready = patterns.Ready.MatchString(text)
		capture(patterns.AppVersion, text, &m.Version)
		capture(patterns.ELFHash, text, &m.ELFHash)
	}
	if m.Subscribed {
		return
	}
	if patterns.Offline.MatchString(text) {
		m.Offline = text
	}
	// Which topic comes last differs by release and role, but all publish next.
	var topic string
	m.subscribing = capture(patterns.Subscribed, text, &topic) || m.subscribing
	if strings.HasSuffix(topic, string(wire.Decision)) || m.subscribing && patterns.Published.MatchString(text) {
		m.Subscribed, m.SubscribedAt = true, at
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
