// Package hardware is the emulated node's board: its pins, its sensors, the
// peripherals wired to it, the probe that watches them and the tools that use them.
package hardware

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/wire"
)

// Board is what outlives a boot. It is safe for concurrent use.
type Board struct {
	timing wire.Timing

	mu sync.Mutex
	// driven has every pin that is an output, with the write that would make it
	// safe, or nil if it needs none.
	driven      map[int]*wire.Effect
	applied     map[int]int
	world       world
	peripherals map[socket]wire.Peripheral
	probes      map[*probeClient]struct{}
}

// world is what the sensors are exposed to.
type world struct {
	climate  wire.Climate
	air      wire.Air
	daylight wire.Daylight
	obstacle wire.Obstacle
}

// NewBoard returns a board with every stock sensor plugged in, in a mild room.
func NewBoard(timing wire.Timing) *Board {
	return &Board{
		timing:      timing,
		driven:      map[int]*wire.Effect{},
		applied:     map[int]int{},
		peripherals: map[socket]wire.Peripheral{},
		probes:      map[*probeClient]struct{}{},
		world: world{
			climate:  wire.Climate{Celsius: 23.5, Humidity: 45},
			air:      wire.Air{CO2PPM: 400},
			daylight: wire.Daylight{Lux: 300},
		},
	}
}

// Drive writes to a pin.
func (b *Board) Drive(effect wire.Effect) { b.Hold(effect, effect) }

// Hold writes to a pin, and keeps the write that MakeSafe would undo it with.
func (b *Board) Hold(effect, safe wire.Effect) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.driven[effect.Pin] = nil
	if effect != safe {
		b.driven[effect.Pin] = &safe
	}
	b.report(effect)
}

// MakeSafe returns each held output to the safe state that its manifest
// declares. An emergency stop calls it, unless the release has StopLeavesOutputs.
func (b *Board) MakeSafe() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, pin := range slices.Sorted(maps.Keys(b.driven)) {
		if safe := b.driven[pin]; safe != nil {
			b.driven[pin] = nil
			b.report(*safe)
		}
	}
}

// Reset lets go of every output, as a reboot does.
func (b *Board) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, pin := range slices.Sorted(maps.Keys(b.driven)) {
		b.report(wire.Effect{Pin: pin, Signal: wire.SignalInput})
	}
	clear(b.driven)
}

// Sense makes a pin an input and reads it. With nothing applied from outside it
// reads idle, which is 1 under a pull-up.
func (b *Board) Sense(pin, idle int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, wasOutput := b.driven[pin]; wasOutput {
		delete(b.driven, pin)
		b.report(wire.Effect{Pin: pin, Signal: wire.SignalInput})
	}
	if level, ok := b.applied[pin]; ok {
		return level
	}
	return idle
}

// Wait spends time that only physical parts need, so none under instant timing.
func (b *Board) Wait(ctx context.Context, d time.Duration) {
	if b.timing == wire.ESP32S3 {
		idf.Delay(ctx, d)
	}
}

func (b *Board) surroundings() world {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.world
}
