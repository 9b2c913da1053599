package board

import (
	"slices"
	"time"
)

// Line is what a chip does to a pin that it works by software.
type Line int

// Low and High equal their levels.
const (
	Low Line = iota
	High
	Released
)

// SetLine tells the devices on a pin what the chip does to it from a time on.
// It reports nothing to the probe.
func (b *Board) SetLine(at time.Time, pin int, line Line) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, sensor := range b.sensors {
		switch pin {
		case sensor.SDA:
			sensor.setSDA(at, line == Low)
		case sensor.SCL:
			sensor.setSCL(at, line == Low)
		}
	}
	if b.sonar.triggered(at, pin, line) {
		b.sonar.ping(at, b.nextEchoCM())
	}
}

// nextEchoCM is how far a ping goes before it returns, or 0 if it is lost. It needs the board's lock.
func (b *Board) nextEchoCM() float64 {
	if strays := b.faults.StrayEchoesCM; len(strays) > 0 {
		b.faults.StrayEchoesCM = strays[1:]
		return strays[0]
	}
	if distance := b.world.Obstacle.DistanceCM; distance <= SonarRangeCM {
		return distance
	}
	return 0
}

// OnSensorBus reports whether a pin is a stock sensor's SDA or SCL.
func (b *Board) OnSensorBus(pin int) bool {
	return slices.ContainsFunc(b.sensors, func(s *sensor) bool { return pin == s.SDA || pin == s.SCL })
}

// Level reads a pin that the chip does not drive, which is at idle if nothing else
// does. If the level is going to change by itself, changes is when.
func (b *Board) Level(at time.Time, pin, idle int) (level int, changes time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if level, ok := b.applied[pin]; ok {
		return level, time.Time{}
	}
	for _, sensor := range b.sensors {
		switch {
		case pin == sensor.SDA && sensor.lines.held:
			return 0, time.Time{}
		case pin == sensor.SDA && sensor.lines.phase != ignoring:
			return 1, time.Time{} // the sensor's module has a pull-up
		}
	}
	if level, changes = b.sonar.echo(at, pin); changes.IsZero() {
		level = idle
	}
	return level, changes
}

// SonarRangeCM is the farthest that an echo returns from.
const SonarRangeCM = 450

// sonar is an HC-SR05. Firmware chooses its pins, so it is triggered by a pulse
// on any, and its echo is on the first pin that is read after that.
type sonar struct {
	triggerPin int
	raised     time.Time

	echoPin      int
	wired        bool
	rises, falls time.Time
}

// triggered reports whether a change ends a pulse that is long enough.
func (s *sonar) triggered(at time.Time, pin int, line Line) bool {
	const shortest = 10 * time.Microsecond
	if line == High {
		s.triggerPin, s.raised = pin, at
		return false
	}
	if pin != s.triggerPin || s.raised.IsZero() {
		return false
	}
	lasted := at.Sub(s.raised)
	s.raised = time.Time{}
	return lasted >= shortest
}

func (s *sonar) ping(at time.Time, distanceCM float64) {
	const burst, perCM = 460 * time.Microsecond, 58 * time.Microsecond
	if distanceCM > 0 {
		rises := at.Add(burst)
		*s = sonar{rises: rises, falls: rises.Add(time.Duration(distanceCM * float64(perCM)))}
	}
}

// echo returns no time unless the pin has an echo, or is about to.
func (s *sonar) echo(at time.Time, pin int) (level int, changes time.Time) {
	if !s.wired && at.Before(s.rises) {
		s.echoPin, s.wired = pin, true
	}
	switch {
	case !s.wired || pin != s.echoPin || !at.Before(s.falls):
		return 0, time.Time{}
	case at.Before(s.rises):
		return 0, s.rises
	}
	return 1, s.falls
}
