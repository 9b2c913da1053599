package board

import (
	"time"

	"meshbench/firmware/wire"
)

// Wiring is where an I2C device is, or where firmware looks for one.
type Wiring struct{ SDA, SCL, Address int }

// i2cDevice takes whole messages, and reports whether it acknowledges each.
type i2cDevice interface {
	present() bool
	write(at time.Time, data []byte) bool
	read(at time.Time) ([]byte, bool)
}

// addressee returns the device that a message reaches, or nil. It needs the board's lock.
func (b *Board) addressee(at Wiring) i2cDevice {
	if b.faults.LostMessage > 0 {
		if b.faults.LostMessage--; b.faults.LostMessage == 0 {
			return nil
		}
	}
	if device := b.peripherals[socket{wire.BusI2C, at.SDA, at.Address}]; device != nil {
		return device
	}
	for _, sensor := range b.sensors {
		if sensor.Wiring == at && sensor.present() {
			return sensor
		}
	}
	return nil
}

// WriteI2C sends a message that ends at a time, and reports whether it was
// acknowledged. An empty one only asks whether the device is there.
func (b *Board) WriteI2C(at time.Time, to Wiring, data []byte) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	device := b.addressee(to)
	return device != nil && device.write(at, data)
}

// ReadI2C returns length bytes, or nil if the read was not acknowledged.
func (b *Board) ReadI2C(at time.Time, from Wiring, length int) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if device := b.addressee(from); device != nil {
		if reply, ok := device.read(at); ok {
			return clockIn(reply, length)
		}
	}
	return nil
}

// i2cPhase is what the next byte on the lines is to a device.
type i2cPhase int

const (
	ignoring i2cPhase = iota
	addressing
	receiving
	sending
)

// i2cLines makes messages of the edges on a bus whose master is software.
// The zero value is an idle bus.
type i2cLines struct {
	// sdaLow and sclLow are the master's doing, and held is the device's hold on SDA.
	sdaLow, sclLow, held bool
	phase                i2cPhase
	// clocks counts the byte's rising edges. The ninth is for its acknowledgement.
	clocks  int
	current byte
	// message is what has been received, or what is left to send.
	message []byte
}

const bitsPerByte = 8

// setSDA finds starts and stops, which are changes while the clock is high.
func (s *sensor) setSDA(at time.Time, low bool) {
	l := &s.lines
	changed := low != l.sdaLow && !l.held
	if l.sdaLow = low; !changed || l.sclLow {
		return
	}
	if l.phase == receiving {
		s.write(at, l.message)
	}
	if *l = (i2cLines{sdaLow: low}); low {
		l.phase = addressing
	}
}

func (s *sensor) setSCL(at time.Time, low bool) {
	l := &s.lines
	changed := low != l.sclLow
	l.sclLow = low
	switch {
	case !changed || l.phase == ignoring:
	case low:
		s.prepareBit(at)
	default:
		l.sampleBit()
	}
}

func (l *i2cLines) sampleBit() {
	high := !l.sdaLow && !l.held
	l.clocks++
	switch {
	case l.clocks > bitsPerByte && high:
		l.phase = ignoring // not acknowledged
	case l.clocks <= bitsPerByte && l.phase != sending:
		if l.current <<= 1; high {
			l.current |= 1
		}
	}
}

// prepareBit decides whether the device holds SDA low for the next clock.
func (s *sensor) prepareBit(at time.Time) {
	l := &s.lines
	if l.clocks == bitsPerByte {
		l.held = s.takeByte(at)
		return
	}
	if l.clocks > bitsPerByte {
		if l.clocks = 0; l.phase == sending {
			l.current, l.message = clockIn(l.message, 1)[0], l.message[min(1, len(l.message)):]
		}
	}
	l.held = l.phase == sending && l.current<<l.clocks&0x80 == 0
}

// takeByte reports whether the device acknowledges the byte that has just passed.
func (s *sensor) takeByte(at time.Time) (acknowledged bool) {
	l := &s.lines
	switch {
	case l.phase == sending:
		return false // that is for the master to do
	case l.phase == receiving:
		l.message = append(l.message, l.current)
		return true
	case int(l.current>>1) != s.Address || !s.present():
	case l.current&1 == 0:
		l.phase, acknowledged = receiving, s.write(at, nil)
	default:
		l.phase = sending
		l.message, acknowledged = s.read(at)
	}
	if !acknowledged {
		l.phase = ignoring
	}
	return acknowledged
}
