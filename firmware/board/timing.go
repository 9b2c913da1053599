package board

import (
	"fmt"
	"time"

	"meshbench/firmware/wire"
)

// Timing is how long the hardware takes. Its zero value adds no delay to anything.
type Timing struct {
	// ByteTime is one byte on the console's wire.
	ByteTime time.Duration
	// ReceiveBuffer is the console input kept while nobody reads it. Zero loses nothing.
	ReceiveBuffer int
	// Bootloader, TerminalProbe, WiFiJoin and BrokerConnect are the pauses of a boot, in order.
	Bootloader, TerminalProbe, WiFiJoin, BrokerConnect time.Duration
	// Poll is the MQTT loop's sleep, and that of whoever waits for a message. Zero is event-driven.
	Poll time.Duration
}

// TimingOf returns a timing model.
func TimingOf(model wire.Timing) (Timing, error) {
	switch model {
	case wire.Instant:
		return Timing{}, nil
	case wire.ESP32S3:
		return Timing{
			ByteTime:      10 * time.Second / 115200, // 8N1 is ten bits a byte
			ReceiveBuffer: 256,
			Bootloader:    300 * time.Millisecond,
			TerminalProbe: 500 * time.Millisecond,
			WiFiJoin:      time.Second,
			BrokerConnect: 300 * time.Millisecond,
			Poll:          100 * time.Millisecond,
		}, nil
	}
	return Timing{}, fmt.Errorf("unknown timing %q: use %s or %s", model, wire.Instant, wire.ESP32S3)
}
