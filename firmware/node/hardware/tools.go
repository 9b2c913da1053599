// Package hardware has the emulated node's tools for its pins and sensors.
package hardware

import (
	"slices"
	"sync/atomic"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
)

// drivers is one boot's view of the board.
type drivers struct {
	board   *board.Board
	system  *idf.System
	release profile.Devices
	// lit is the pin that the one channel for lights is on, if any.
	lit *atomic.Pointer[int]
}

// Tools returns the tools that act on this board's own pins and sensors.
// Forwarding a call to another node is the caller's business.
func Tools(board *board.Board, system *idf.System, release profile.Devices) []tool.Tool {
	d := drivers{board: board, system: system, release: release, lit: new(atomic.Pointer[int])}
	return slices.Concat(d.gpioTools(), d.lightTools(), d.actuatorTools(), d.sensorTools(), d.presenceTools())
}

func invalid(format string, args ...any) tool.Result {
	return tool.Errorf(idf.ErrInvalidArg, format, args...)
}

func isUSB(pin int) bool { return pin == 19 || pin == 20 }

// refusePin explains why a pin off the allowlist cannot be used. The format takes the pin.
func refusePin(pin int, format string) tool.Result {
	if isUSB(pin) {
		format = "pin %d is reserved for ESP32-S3 USB Serial/JTAG (GPIO19/20); choose a different pin"
	}
	return invalid(format, pin)
}

const notAllowed = "pin %d is not in allowed list"
