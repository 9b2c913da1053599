package rig

import (
	"cmp"
	"strings"
	"time"

	"meshbench/rig/event"
)

// The task watchdog is the one crash after which a board runs on.
const (
	watchdogTag = "task_wdt"
	watchdog    = "Task watchdog got triggered"
)

// crashSigns begin ESP-IDF's panics, whatever the application is.
var crashSigns = []string{
	"Guru Meditation Error", "abort() was called at PC", "assert failed:", "ESP_ERROR_CHECK failed",
	"***ERROR*** A stack overflow", "Stack canary watchpoint triggered", "Stack smashing protect failure",
	"CORRUPT HEAP:", "Mem alloc fail", brownout,
}

// crashEvidence is what has been seen of a crash or reset, which a reply may only have quoted.
// A boot or silence confirms it, and a board that goes on as before clears it.
type crashEvidence struct {
	// cause is the first line of a panic, which came at causedAt.
	cause    string
	causedAt time.Duration
	// confirmed is set once the panic handler's own lines have followed.
	confirmed bool
	backtrace string
	// rom is the ROM's line with the cause of a reset, and inLog a first line that
	// was inside the last log line before it.
	rom, inLog string
	// inReply is set if they came in a reply, and replied once that has ended.
	inReply, replied bool
	// awaitsBacktrace is set while the backtrace of a recorded crash is still to come.
	awaitsBacktrace bool
}

// answered takes a prompt. Only a boot could have brought one after a real panic.
func (s *crashEvidence) answered() {
	if s.rom == "" {
		*s = crashEvidence{awaitsBacktrace: s.awaitsBacktrace}
	} else {
		s.replied = true
	}
}

// seeLaterLog takes a log line, which is later if its stamp shows the same boot.
func (s *crashEvidence) seeLaterLog(later bool, at time.Duration) {
	// Other tasks run on between the first line of some panics and their abort.
	const abortWithin = time.Second
	if s.rom != "" && later || s.rom == "" && (s.confirmed || at-s.causedAt > abortWithin) {
		*s = crashEvidence{awaitsBacktrace: s.awaitsBacktrace}
	}
}

// panicked reports whether a whole panic is the last thing that the board printed unasked.
func (s *crashEvidence) panicked() bool { return s.confirmed && !s.inReply }

// seeSystemText reads what the ROM and the panic handler print.
func (m *monitor) seeSystemText(text string, at time.Duration, inReply bool) {
	s, booting := &m.suspected, !m.settled()
	_, backtrace, traced := strings.Cut(text, "Backtrace:")
	switch {
	case strings.Contains(text, "rst:0x") && strings.Contains(text, "boot:0x"):
		// The ROM's first line would not do: a reset in mid-line hides it inside a log.
		if s.rom != "" && !inReply && !s.inReply {
			m.beginBoot(at)
		}
		if s.rom, s.inLog, s.inReply = text, crashIn(m.lastLog), inReply; m.resetExpected || !m.settled() {
			m.beginBoot(at)
		}
	case strings.Contains(text, "waiting for download"):
		if s.rom != "" && !inReply {
			m.beginBoot(at)
		}
		m.InLoader = !m.settled()
	case traced && s.awaitsBacktrace && s.cause == "":
		s.awaitsBacktrace = false
		m.trace("Backtrace:" + backtrace)
	case traced && backtrace != "", strings.Contains(text, "register dump:"), text == "Rebooting...", text == "CPU halted.":
		m.confirmPanic(traced, inReply)
		if traced && s.backtrace == "" {
			s.backtrace = "Backtrace:" + backtrace
		}
		if traced && booting && s.confirmed {
			m.crash()
		}
	case s.cause == "":
		s.cause, s.causedAt, s.inReply = crashIn(text), at, inReply
	}
}

// confirmPanic takes a line of the panic handler's. A backtrace with no known first
// line is an abort in the application's own words, which come just before it.
func (m *monitor) confirmPanic(traced, inReply bool) {
	s := &m.suspected
	s.cause = cmp.Or(s.cause, crashIn(m.lastLog))
	if last := m.lastLines[2]; s.cause == "" && traced && last != nil {
		s.cause = last.Line.Text
	}
	s.confirmed, s.inReply = s.cause != "", inReply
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

// concludeSilence records a suspected crash, since nothing has come to clear it.
func (m *monitor) concludeSilence() {
	switch s := m.suspected; {
	case s.replied:
	case s.rom != "":
		m.beginBoot(m.HeardAt)
	case s.cause != "" && (!m.resetExpected || !SupplyFailed(s.cause)): // a board that is switched off may report a brownout
		m.crash()
	}
}

// concludeSequence is concludeSilence for a board that has not been waited for,
// so that a first line alone is not enough.
func (m *monitor) concludeSequence() {
	if m.suspected.confirmed || m.suspected.rom != "" {
		m.concludeSilence()
	}
}

// crash records the suspected panic.
func (m *monitor) crash() {
	s := m.suspected
	m.suspected, m.lastLog = crashEvidence{rom: s.rom}, ""
	m.Trouble, m.Crash = s.cause, s.cause
	m.tell(event.Node, event.Incident{Kind: event.Crash, Detail: s.cause})
	if s.backtrace != "" {
		m.trace(s.backtrace)
	}
}

// trace adds a backtrace to the crash, by name if the build's symbols are at hand.
func (m *monitor) trace(backtrace string) {
	if m.decode != nil {
		if calls := m.decode(m.ELFHash, backtrace); calls != "" {
			m.Crash += " Backtrace: " + calls
			m.tell(event.Harness, event.Incident{Kind: event.Decoded, Detail: calls})
			return
		}
	}
	m.Crash += " " + backtrace
}
