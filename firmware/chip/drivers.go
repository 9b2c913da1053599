package chip

import (
	"iter"
	"time"

	"meshbench/firmware/board"
	"meshbench/firmware/wire"
)

// The bits of a gpio_mode_t.
const (
	padInput = 1 << iota
	padOutput
	padOpenDrain
)

// source is an output of one unit of a peripheral. The zero value is the GPIO latch.
type source struct {
	name string
	unit int
}

// The sources whose signals are effects. Any other is part of a bus.
const (
	ledcSource = "ledc"
	rmtSource  = "rmt"
	i2sSource  = "i2s"
)

// pad is the chip's end of a pin.
type pad struct {
	mode             int
	latch, idle      int
	source           source
	inverted, driven bool
}

// pads is GPIO, and the matrix through which peripherals reach pins. A pin
// follows whatever was connected to it last, and one source may have several.
type pads struct {
	*boot
	board *board.Board
	pin   [wire.LastPin + 1]pad
}

func (b *boot) serveDrivers() {
	p := &pads{boot: b, board: b.config.Board}
	b.handle("gpio.mode", func(c call) answer { p.setMode(c.at, c.int(0), c.int(1)); return answer{} })
	b.handle("gpio.pull_up", func(c call) answer { p.pin[c.int(0)].idle = c.int(1); return answer{} })
	b.handle("gpio.connect", p.connect)
	b.handle("gpio.write", p.write)
	b.handle("gpio.read", p.read)
	p.serveLEDC()
	p.serveWaveforms()
	p.serveBuses()
}

func (p *pads) setMode(at time.Time, pin, mode int) {
	pad := &p.pin[pin]
	hadLatch := p.showsLatch(pin)
	pad.mode, pad.source, pad.inverted = mode, source{}, false
	p.board.SetLine(at, pin, pad.line())
	switch {
	case !p.showsLatch(pin):
		p.release(at, pin)
	case !hadLatch:
		p.drive(at, wire.Effect{Pin: pin, Signal: wire.SignalOutput, Level: pad.latch})
	}
}

func (p *pads) connect(c call) answer {
	pin, from := c.int(0), source{c.text[0], c.int(1)}
	pad := &p.pin[pin]
	changed := pad.source != from
	pad.mode, pad.source, pad.inverted = pad.mode&padInput|padOutput, from, c.int(2) == 1
	p.board.SetLine(c.at, pin, board.Released)
	switch {
	case from.name != ledcSource && from.name != rmtSource && from.name != i2sSource:
		p.release(c.at, pin)
	case changed:
		p.drive(c.at, wire.Effect{Pin: pin, Signal: wire.SignalOutput, Level: c.int(2)})
	}
	return answer{}
}

func (p *pads) write(c call) answer {
	pin := c.int(0)
	p.pin[pin].latch = c.int(1)
	p.board.SetLine(c.at, pin, p.pin[pin].line())
	if p.showsLatch(pin) {
		p.drive(c.at, wire.Effect{Pin: pin, Signal: wire.SignalLevel, Level: c.int(1)})
	}
	return answer{}
}

// read answers with the level, and the time until which the firmware may count on it.
func (p *pads) read(c call) answer {
	pad, until := &p.pin[c.int(0)], c.at.Add(lookahead)
	switch {
	case pad.mode&padInput == 0:
		return values(0, p.uptime(until))
	case pad.line() != board.Released:
		return values(int64(pad.line()), p.uptime(until))
	}
	level, changes := p.board.Level(c.at, c.int(0), pad.idle)
	if !changes.IsZero() && changes.Before(until) {
		until = changes
	}
	return values(int64(level), p.uptime(until))
}

func (pad *pad) line() board.Line {
	if pad.mode&padOutput == 0 || pad.source != (source{}) || pad.mode&padOpenDrain != 0 && pad.latch == 1 {
		return board.Released
	}
	return board.Line(pad.latch)
}

// showsLatch reports whether writes to a pin are effects. Those that work a
// sensor's bus with an open drain are traffic.
func (p *pads) showsLatch(pin int) bool {
	pad := &p.pin[pin]
	traffic := pad.mode&padOpenDrain != 0 && p.board.OnSensorBus(pin)
	return pad.mode&padOutput != 0 && pad.source == (source{}) && !traffic
}

// connected yields the pins that follow a source, and whether each is inverted.
func (p *pads) connected(from source) iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		for pin := range p.pin {
			if p.pin[pin].source == from && !yield(pin, p.pin[pin].inverted) {
				return
			}
		}
	}
}

func (p *pads) drive(at time.Time, effect wire.Effect) {
	p.pin[effect.Pin].driven = true
	p.at(at, func() { p.board.Drive(effect) })
}

func (p *pads) release(at time.Time, pin int) {
	if p.pin[pin].driven {
		p.pin[pin].driven = false
		p.at(at, func() { p.board.Release(pin) })
	}
}

// uptime is a time as the port counts it.
func (p *pads) uptime(at time.Time) int64 { return int64(at.Sub(p.began)) }
