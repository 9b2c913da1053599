package record

import (
	"time"

	"meshbench/rig/event"
)

// byteTime is a byte's at 115200 baud. Most lines of a board follow the one before with no
// pause, and their times then take no room. At other speeds the times are still exact.
const byteTime = 86805 * time.Nanosecond

// The ways to store a time.
const (
	atOnce = iota
	withNoPause
	afterGap
)

// times is what the writer and the reader of a batch both know of one source's times so far.
type times struct {
	at       time.Duration
	uptimeMS int64
	// skewMS is how far the board's clock was ahead of the recording's.
	skewMS int64
}

// onWire guesses how long an event took to print. It uses neither of the event's times.
func (t *times) onWire(e *event.Event) time.Duration {
	if e.Line == nil {
		return 0
	}
	size := len(e.Line.Text) + len("\r\n")
	if e.Line.Kind == event.Log {
		size += len(e.Line.Level) + len(" () ") + len(e.Line.Tag) + len(": ")
		for rest := t.uptimeMS; rest > 0; rest /= 10 {
			size++
		}
	}
	return time.Duration(size) * byteTime
}

// advance moves on to an event's arrival, and guesses the uptime at which it began to be printed.
func (t *times) advance(at, onWire time.Duration) (uptimeMS int64) {
	began := max(t.at, at-onWire)
	t.at = at
	return began.Milliseconds() + t.skewMS
}

func (t *times) put(c *columns, e *event.Event) {
	onWire := t.onWire(e)
	switch gap := e.At - t.at; gap {
	case 0:
		c[timeWays].putUint(atOnce)
	case onWire:
		c[timeWays].putUint(withNoPause)
	default:
		c[timeWays].putUint(afterGap)
		c[gaps].putInt(int64(gap))
	}
	guess := t.advance(e.At, onWire)
	if e.Line == nil {
		return
	}
	if c[uptimeWays].putFlag(e.Line.UptimeMS != 0); e.Line.UptimeMS != 0 {
		c[uptimes].putInt(e.Line.UptimeMS - guess)
		t.learn(e.Line.UptimeMS, guess)
	}
}

func (t *times) take(c *columns, e *event.Event) {
	onWire := t.onWire(e)
	switch e.At = t.at; c[timeWays].uint() {
	case withNoPause:
		e.At += onWire
	case afterGap:
		e.At += time.Duration(c[gaps].int())
	}
	guess := t.advance(e.At, onWire)
	if e.Line != nil && c[uptimeWays].flag() {
		e.Line.UptimeMS = guess + c[uptimes].int()
		t.learn(e.Line.UptimeMS, guess)
	}
}

func (t *times) learn(uptimeMS, guess int64) {
	t.uptimeMS, t.skewMS = uptimeMS, t.skewMS+uptimeMS-guess
}
