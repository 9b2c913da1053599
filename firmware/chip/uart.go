package chip

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	serial "meshbench/firmware/board/uart"
)

// uart is when each direction of the console's wire is next free.
type uart struct{ sentUntil, receivedUntil time.Time }

// Write types into the console. Bytes that the firmware has no room for are lost.
func (c *Chip) Write(text []byte) (int, error) {
	text = bytes.Clone(text)
	c.at(time.Now(), func() {
		for burst := range slices.Chunk(text, serial.Burst) {
			c.uart.receivedUntil = c.carry(c.uart.receivedUntil, time.Now(), burst)
			c.at(c.uart.receivedUntil, func() { c.receive(burst) })
		}
	})
	return len(text), nil
}

func (c *Chip) receive(burst []byte) {
	if c.boot == nil {
		return
	}
	for _, b := range burst[:min(len(burst), cap(c.boot.typed)-len(c.boot.typed))] {
		c.boot.typed <- b
	}
}

// carry returns when bytes that are ready at a time have crossed the wire.
func (c *Chip) carry(free, ready time.Time, bytes []byte) time.Time {
	return later(free, ready).Add(time.Duration(len(bytes)) * c.timing.ByteTime)
}

// print sends text to the console, from a time on.
func (b *boot) print(at time.Time, text []byte) {
	text = serial.AppendWithCRLF(make([]byte, 0, len(text)+1), text)
	b.usage.ConsoleBytes += int64(len(text))
	b.uart.sentUntil = b.carry(b.uart.sentUntil, at, text)
	b.at(b.uart.sentUntil, func() { b.config.Console(text) })
}

// log prints a line as ESP-IDF's own components do. The level is E, W or I.
func (b *boot) log(at time.Time, level byte, tag, message string) {
	b.print(at, fmt.Appendf(nil, "%c (%d) %s: %s\n", level, at.Sub(b.began).Milliseconds(), tag, message))
}
