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

// monitor follows a board's state through its console. A board prints files and
// what users say, so no one line proves a crash or a boot: see crashEvidence.
type monitor struct {
	Vitals
	patterns dialect.Patterns
	decode   Decoder

	// hasReset is set from the harness's first reset on. Earlier output may be a
	// buffer's old content, or a boot that opening the port caused.
	hasReset bool
	// resetExpected is set from resetAt, when the harness asked for a boot, to that boot.
	resetExpected bool
	resetAt       time.Duration
	// joinedLate is set if the port was away for part of the present boot.
	joinedLate bool
	// appStarted is set once the present boot has named its build.
	appStarted  bool
	subscribing bool
	// uptime is the stamp of the latest log line outside a reply, which came at loggedAt.
	uptime, loggedAt time.Duration

	suspected crashEvidence
	// lastLog may hold a crash's first line, as a panic can begin in the middle of a log line.
	lastLog string
	// lastLines are the latest that were not blank, oldest first.
	lastLines [3]*event.Event
	// pending are the incidents that are yet to be recorded.
	pending []*event.Event
}

// watcher is a Board as its console sees it.
type watcher struct{ *Board }

// See implements console.Watcher.
func (w watcher) See(e *event.Event, inReply bool) []*event.Event {
	return w.updateMonitor(e.At, func(m *monitor) { m.see(e, inReply) })
}

// Probed implements console.Watcher.
func (w watcher) Probed(at time.Duration) []*event.Event {
	return w.updateMonitor(at, func(m *monitor) {
		if m.settled() || m.resetExpected && m.rejoined {
			m.beginBoot(at)
		}
	})
}

// updateMonitor applies a change, and returns the incidents that this has shown.
func (b *Board) updateMonitor(at time.Duration, update func(*monitor)) (pending []*event.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	m := &b.monitor
	update(m)
	if pending, m.pending = m.pending, nil; !m.hasReset {
		return nil
	}
	for _, e := range pending {
		e.At = at
	}
	return pending
}

// record is updateMonitor for what the harness concludes between two lines.
func (b *Board) record(update func(*monitor)) {
	for _, e := range b.updateMonitor(b.recorder.Now(), update) {
		e.Board = b.Console.Role()
		b.recorder.Add(e)
	}
}

func (m *monitor) tell(origin event.Origin, incident event.Incident) {
	m.pending = append(m.pending, &event.Event{Origin: origin, Incident: &incident})
}

func (m *monitor) see(e *event.Event, inReply bool) {
	if e.Line == nil {
		m.seeLink(e.Incident)
		return
	}
	m.HeardAt = e.At
	switch e.Line.Kind {
	case event.Log:
		m.seeLog(e.Line, e.At, inReply)
	case event.Output:
		m.seeSystemText(e.Line.Text, e.At, inReply)
	case event.Prompt:
		m.suspected.answered()
	case event.Echo:
		m.suspected = crashEvidence{}
	}
	if e.Line.Text != "" {
		m.lastLines = [...]*event.Event{m.lastLines[1], m.lastLines[2], e}
	}
}

// seeLink allows for a USB port that its board's reset takes away, and that
// returns only when some or all of the boot lines have gone by.
func (m *monitor) seeLink(link *event.Incident) {
	if link.Kind == event.LinkUp {
		m.rejoined, m.joinedLate = m.resetExpected, !m.settled()
		return
	}
	if link.Expected = m.resetExpected; !link.Expected {
		m.concludeSilence()
	}
}

func (m *monitor) seeLog(line *event.Line, at time.Duration, inReply bool) {
	text, uptime := line.Text, time.Duration(line.UptimeMS)*time.Millisecond
	// Only a board that has finished booting can be quoting a file or a user.
	quotable := inReply && m.settled() && !m.resetExpected
	switch {
	case quotable:
	case m.showsBoot(text, uptime, at):
		late := m.resetExpected && m.rejoined
		m.beginBoot(at)
		if m.joinedLate = late; late && uptime < at-m.resetAt {
			m.BootedAt = at - uptime
		}
	default:
		m.suspected.seeLaterLog(uptime > m.uptime, at)
	}
	if line.Tag == watchdogTag && strings.HasPrefix(text, watchdog) && (!quotable || m.fitsClock(uptime, at)) {
		m.suspected = crashEvidence{cause: text}
		m.crash()
		m.suspected.awaitsBacktrace = true
	} else {
		m.lastLog = text
	}
	// While a reset is in doubt, only a stamp beyond the old boot's last shows that it goes on.
	if !quotable && m.suspected.rom == "" {
		m.uptime, m.loggedAt = uptime, at
	}

	if line.Level == "W" || line.Level == "E" {
		m.Warning = text
	}
	if !m.Ready {
		m.followStartUp(text)
	}
	m.followMQTT(text, at)
	m.followSwing(text)
	m.wasReady = m.wasReady || m.Ready && m.hasReset && !m.resetExpected
	if m.Ready && !m.resetExpected && m.patterns.WiFiLost.MatchString(text) {
		m.tell(event.Harness, event.Incident{Kind: event.LinkLost, Link: event.WiFiLink, Detail: text})
	}
}

// showsBoot reports whether a log line belongs to a boot that has not been
// counted, as when the ROM's lines are switched off, missed or in doubt.
func (m *monitor) showsBoot(text string, uptime, at time.Duration) bool {
	// Tasks take their stamps before they queue for the console.
	const disorder = time.Second
	rejoined := m.resetExpected && m.rejoined
	switch {
	case m.suspected.rom != "" && uptime < m.uptime-disorder, rejoined && uptime > 0 && uptime <= at-m.resetAt:
		return true
	case m.patterns.AppVersion.MatchString(text):
		return m.Boots == 0 || m.appStarted || m.settled() || rejoined
	}
	return (rejoined || m.Ready && m.hasReset && (m.resetExpected || m.suspected.rom != "")) && m.patterns.Ready.MatchString(text)
}

// fitsClock reports whether a stamp is what the board's clock would read now.
func (m *monitor) fitsClock(uptime, at time.Duration) bool {
	const slack = 5 * time.Second
	return uptime >= m.uptime && uptime <= m.uptime+at-m.loggedAt+slack
}

func (m *monitor) followStartUp(text string) {
	m.Ready = m.patterns.Ready.MatchString(text)
	m.NoClock = m.NoClock || m.patterns.NoClock.MatchString(text)
	m.NoGateway = m.NoGateway || m.patterns.NoGateway.MatchString(text)
	m.appStarted = capture(m.patterns.AppVersion, text, &m.Version) || m.appStarted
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

// beginBoot starts on a new boot, and tells how the last one ended.
func (m *monitor) beginBoot(at time.Duration) {
	rom, untold := m.suspected.rom, m.suspected.inLog
	if m.suspected.confirmed || !m.resetExpected && m.suspected.cause != "" {
		m.crash()
		untold = ""
	}
	last := *m
	// The build's lines may be missed, and only flashing changes them.
	*m = monitor{
		patterns: last.patterns, decode: last.decode, hasReset: last.hasReset, resetAt: last.resetAt, pending: last.pending, lastLines: last.lastLines,
		Vitals: Vitals{Boots: last.Boots + 1, BootedAt: at, HeardAt: at, Version: last.Version, ELFHash: last.ELFHash, wasReady: last.wasReady},
	}
	if last.resetExpected {
		m.tell(event.Harness, event.Incident{Kind: event.Reset, Detail: rom})
		return
	}

	switch {
	case strings.Contains(rom, "BROWNOUT_RST"):
		untold = brownout + " reset the chip"
	case strings.Contains(rom, "(POWERON)") && untold == "" && last.Crash == "":
		untold = powerCut
	}
	m.Crash = cmp.Or(untold, last.Crash)
	m.Trouble = strings.TrimSpace("reset by itself. " + m.Crash)
	m.tell(event.Node, event.Incident{Kind: event.Reset, Detail: strings.Trim(untold+"; "+rom, "; ")})
}

// capture stores a pattern's first group, if the pattern matches.
func capture(pattern *regexp.Regexp, text string, into *string) bool {
	match := pattern.FindStringSubmatch(text)
	if len(match) > 1 {
		*into = match[1]
	}
	return match != nil
}
