package board

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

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
	world       Surroundings
	faults      wire.SensorFaults
	peripherals map[socket]*peripheral
	sensors     []*sensor
	sonar       sonar
	probes      map[*probeClient]struct{}
}

// Surroundings are what the sensors are exposed to.
type Surroundings struct {
	Climate  wire.Climate
	Air      wire.Air
	Daylight wire.Daylight
	Obstacle wire.Obstacle
}

// New returns a board with every stock sensor plugged in, in a mild room.
func New(timing wire.Timing) *Board {
	b := &Board{
		timing:      timing,
		driven:      map[int]*wire.Effect{},
		applied:     map[int]int{},
		peripherals: map[socket]*peripheral{},
		probes:      map[*probeClient]struct{}{},
		world: Surroundings{
			Climate:  wire.Climate{Celsius: 23.5, Humidity: 45},
			Air:      wire.Air{CO2PPM: 400},
			Daylight: wire.Daylight{Lux: 300},
		},
	}
	b.sensors = stockSensors(&b.world, &b.faults, timing)
	return b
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
	for _, sensor := range b.sensors {
		sensor.lines = i2cLines{}
	}
	b.sonar = sonar{}
}

// Release stops driving a pin.
func (b *Board) Release(pin int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, wasOutput := b.driven[pin]; wasOutput {
		delete(b.driven, pin)
		b.report(wire.Effect{Pin: pin, Signal: wire.SignalInput})
	}
}

// Sense makes a pin an input and reads it. With nothing applied from outside it
// reads idle, which is 1 under a pull-up.
func (b *Board) Sense(pin, idle int) int {
	b.Release(pin)
	level, _ := b.Level(time.Now(), pin, idle)
	return level
}

// Wait spends time that only physical parts need, so none under instant timing.
func (b *Board) Wait(ctx context.Context, d time.Duration) {
	if b.timing == wire.ESP32S3 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}

// Surroundings returns what the probe last set.
func (b *Board) Surroundings() Surroundings {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.world
}
