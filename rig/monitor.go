package rig

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/rig/event"
)

// ESP-IDF prints these whatever the application is.
var crashSigns = []string{
	"Guru Meditation Error", "abort() was called at PC", "assert failed:", "ESP_ERROR_CHECK failed",
	"***ERROR*** A stack overflow", "Stack canary watchpoint triggered", "CORRUPT HEAP:",
	"Task watchdog got triggered", brownout,
}

// monitor follows a board's state through its console.
type monitor struct {
	Vitals
	patterns dialect.Patterns
	decode   Decoder

	// inCharge is set from the harness's first reset on. Earlier output may be a
	// buffer's old content, or a boot that opening the port caused.
	inCharge      bool
	resetExpected bool
	// joinedLate is set if the port was away for part of the present boot, and
	// presumed if its return is all that showed that there was one.
	joinedLate, presumed bool
	subscribing          bool
	// lastLog may hold a crash's first line, as a panic waits for no log line to
	// end. It may also only quote one, so what follows must bear it out.
	lastLog string
}

// watch updates the vitals, and returns the incident that an event reveals.
func (b *Board) watch(e *event.Event) *event.Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	revealed := b.monitor.see(e)
	if revealed == nil || !b.monitor.inCharge {
		return nil
	}
	revealed.At, revealed.Board = e.At, e.Board
	return revealed
}

func incident(origin event.Origin, kind event.IncidentKind, detail string) *event.Event {
	return &event.Event{Origin: origin, Incident: &event.Incident{Kind: kind, Detail: detail}}
}

func (m *monitor) see(e *event.Event) *event.Event {
	if e.Line == nil {
		return m.seeLink(e)
	}
	m.HeardAt = e.At
	switch e.Line.Kind {
	case event.Log:
		return m.seeLog(e.Line, e.At)
	case event.Output:
		return m.seeSystemText(e.Line.Text, e.At)
	}
	return nil
}

// seeLink allows for a USB port that its board's reset takes away, and that
// returns only when some or all of the boot lines have gone by.
func (m *monitor) seeLink(e *event.Event) (reset *event.Event) {
	if e.Incident.Kind != event.LinkUp {
		return nil
	}
	if m.resetExpected {
		reset = m.beginBoot("", e.At)
		m.presumed = true
	}
	m.joinedLate = !m.settled()
	return reset
}

func (m *monitor) seeLog(line *event.Line, at time.Duration) *event.Event {
	text := line.Text
	m.lastLog = text
	if line.Level == "W" || line.Level == "E" {
		m.Warning = text
	}
	if !m.Ready {
		m.followStartUp(text)
	}
	m.followMQTT(text, at)
	m.followSwing(text)
	m.wasReady = m.wasReady || m.Ready && m.inCharge && !m.resetExpected

	switch {
	case m.Ready && !m.resetExpected && m.patterns.WiFiLost.MatchString(text):
		lost := incident(event.Harness, event.LinkLost, text)
		lost.Incident.Link = event.WiFiLink
		return lost
	case line.Level == "E":
		// Lines of other levels quote users and payloads, which may say anything.
		return m.seeSystemText(text, at)
	}
	return nil
}

func (m *monitor) followStartUp(text string) {
	m.Ready = m.patterns.Ready.MatchString(text)
	m.NoClock = m.NoClock || m.patterns.NoClock.MatchString(text)
	m.NoGateway = m.NoGateway || m.patterns.NoGateway.MatchString(text)
	capture(m.patterns.AppVersion, text, &m.Version)
	capture(m.patterns.ELFHash, text, &m.ELFHash)
}

func (m *monitor) followMQTT(text string, at time.Duration) {
	if capture(m.patterns.Connected, text, &m.Broker) {
		m.Connections++
		m.Subscribed, m.subscribing = false, false
	}
	if m.Subscribed {
		return
	}
	if noWiFi := m.patterns.NoWiFi.MatchString(text); noWiFi || m.patterns.NoMQTT.MatchString(text) {
		m.Offline, m.NoWiFi = text, noWiFi
	}
	// Which topic comes last differs by release and role, but all publish next.
	var topic string
	m.subscribing = capture(m.patterns.Subscribed, text, &topic) || m.subscribing
	missed := m.joinedLate && m.Broker == ""
	if strings.HasSuffix(topic, string(wire.Decision)) || (m.subscribing || missed) && m.patterns.Published.MatchString(text) {
		m.Subscribed, m.Ready = true, m.Ready || m.joinedLate
		if !m.joinedLate {
			m.SubscribedAt = at
		}
	}
}

// seeSystemText reads what the ROM and the panic handler print.
func (m *monitor) seeSystemText(text string, at time.Duration) *event.Event {
	switch {
	case crashIn(text) != "":
		return m.crash(text)
	case strings.Contains(text, "register dump") && crashIn(m.lastLog) != "":
		return m.crash(crashIn(m.lastLog))
	case strings.HasPrefix(text, "Backtrace:") && m.Crash != "":
		return m.trace(text)
	case strings.Contains(text, "rst:0x") && strings.Contains(text, "boot:0x"):
		// The ROM's first line would not do: a reset in mid-line hides it inside a log.
		return m.beginBoot(text, at)
	case strings.Contains(text, "waiting for download"):
		m.InLoader = true
	}
	return nil
}

// crashIn returns a line from its first sign of a crash on, or "".
func crashIn(text string) (crash string) {
	for _, sign := range crashSigns {
		if at := strings.Index(text, sign); at >= 0 && len(text)-at > len(crash) {
			crash = text[at:]
		}
	}
	return crash
}

func (m *monitor) crash(text string) *event.Event {
	m.lastLog = ""
	if m.resetExpected && strings.Contains(text, brownout) {
		return nil // a board that is being switched off sees its supply sink
	}
	m.Trouble, m.Crash = text, text
	return incident(event.Node, event.Crash, text)
}

// trace adds a backtrace to the crash, by name if the build's symbols are at hand.
func (m *monitor) trace(backtrace string) *event.Event {
	if m.decode != nil {
		if calls := m.decode(m.ELFHash, backtrace); calls != "" {
			m.Crash += " Backtrace: " + calls
			return incident(event.Harness, event.Decoded, calls)
		}
	}
	m.Crash += " " + backtrace
	return nil
}

// beginBoot starts on the boot whose cause the ROM has printed.
func (m *monitor) beginBoot(cause string, at time.Duration) *event.Event {
	last := *m
	// A port that came back in time for the ROM's lines shows a boot already counted.
	if last.presumed && !last.Ready && cause != "" {
		last.Boots, last.resetExpected = last.Boots-1, true
	}
	// The build's lines may be missed, and only flashing changes them.
	*m = monitor{patterns: last.patterns, decode: last.decode, inCharge: last.inCharge, Vitals: Vitals{
		Boots: last.Boots + 1, BootedAt: at, HeardAt: at, Version: last.Version, ELFHash: last.ELFHash, wasReady: last.wasReady,
	}}
	if last.resetExpected {
		return incident(event.Harness, event.Reset, cause)
	}

	untold := crashIn(last.lastLog)
	switch {
	case strings.Contains(cause, "BROWNOUT_RST"):
		untold = brownout + " reset the chip"
	case strings.Contains(cause, "(POWERON)") && untold == "" && last.Crash == "":
		untold = powerCut
	}
	if untold != "" {
		cause = untold + "; " + cause
	}
	m.Crash = cmp.Or(untold, last.Crash)
	m.Trouble = strings.TrimSpace("reset by itself. " + m.Crash)
	return incident(event.Node, event.Reset, cause)
}

// capture stores a pattern's first group, if the pattern matches.
func capture(pattern *regexp.Regexp, text string, into *string) bool {
	match := pattern.FindStringSubmatch(text)
	if len(match) > 1 {
		*into = match[1]
	}
	return match != nil
}
