package idf

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// System is one boot's clock and log.
type System struct {
	booted  time.Time
	console io.Writer
}

// Boot starts the uptime clock. The console must keep each Write in one piece.
func Boot(console io.Writer) *System { return &System{booted: time.Now(), console: console} }

// UptimeMS is the time since boot, which is every ts_ms on the wire.
func (s *System) UptimeMS() int64 { return time.Since(s.booted).Milliseconds() }

// Log returns the logger for one tag.
func (s *System) Log(tag string) Log { return Log{system: s, tag: tag} }

// Log writes ESP-IDF log lines under one tag.
type Log struct {
	system *System
	tag    string
}

// Infof logs at level I.
func (l Log) Infof(format string, args ...any) { l.write('I', format, args...) }

// Warnf logs at level W.
func (l Log) Warnf(format string, args ...any) { l.write('W', format, args...) }

// Errorf logs at level E.
func (l Log) Errorf(format string, args ...any) { l.write('E', format, args...) }

// lineBuffers spares an allocation for each line, most of which quote a whole payload.
var lineBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (l Log) write(level byte, format string, args ...any) {
	line := lineBuffers.Get().(*bytes.Buffer)
	defer lineBuffers.Put(line)
	line.Reset()
	fmt.Fprintf(line, "%c (%d) %s: ", level, l.system.UptimeMS(), l.tag)
	fmt.Fprintf(line, format, args...)
	line.WriteByte('\n')
	_, _ = l.system.console.Write(line.Bytes()) // a UART cannot fail
}

// Cut keeps the first limit bytes, as a C buffer does, even inside a character.
func Cut(text string, limit int) string { return text[:min(len(text), limit)] }

// Delay sleeps, and reports false if the boot or the caller ended first.
func Delay(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
