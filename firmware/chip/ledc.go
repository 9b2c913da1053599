package chip

import (
	"fmt"
	"time"

	"meshbench/firmware/board"
	"meshbench/firmware/wire"
)

// ledc is the PWM controller. Its timers share one clock.
type ledc struct {
	*pads
	timers   [4]ledcTimer
	channels [8]ledcChannel
}

type ledcTimer struct{ clock, hertz, steps int }

type ledcChannel struct {
	timer int
	// next becomes the duty at an update.
	duty, next int
	running    bool
}

func (p *pads) serveLEDC() {
	l := &ledc{pads: p}
	p.handle("ledc.timer", l.setTimer)
	p.handle("ledc.channel", l.setChannel)
	p.handle("ledc.duty", func(c call) answer { l.channels[c.int(0)].next = c.int(1); return answer{} })
	p.handle("ledc.update", l.update)
	p.handle("ledc.stop", l.stop)
}

// setTimer answers with the reason, if it refuses.
func (l *ledc) setTimer(c call) answer {
	id, bits := c.int(0), c.int(2)
	timer := ledcTimer{hertz: c.int(1), steps: 1 << bits}
	if timer.clock = ledcClock(timer.hertz * timer.steps); timer.clock == 0 {
		return answer{data: fmt.Appendf(nil, "requested frequency %d and duty resolution %d can not be achieved", timer.hertz, bits)}
	}
	for i, other := range l.timers {
		if i != id && other.clock != 0 && other.clock != timer.clock {
			return answer{data: []byte("timer clock conflict")}
		}
	}
	if l.timers[id] == timer {
		return answer{}
	}
	l.timers[id] = timer
	for i, channel := range l.channels {
		if channel.running && channel.timer == id {
			l.output(c.at, i)
		}
	}
	return answer{}
}

// ledcClock returns the first clock that divides down to a rate, or 0.
func ledcClock(rate int) int {
	const apb, crystal, rc = 80_000_000, 40_000_000, 17_500_000
	const one, largest = 1 << 8, 1<<18 - 1 // the divisor has eight fractional bits
	for _, clock := range []int{apb, crystal, rc} {
		if divisor := (clock*one + rate/2) / rate; divisor >= one && divisor <= largest {
			return clock
		}
	}
	return 0
}

func (l *ledc) setChannel(c call) answer {
	id, timer, duty := c.int(0), c.int(1), c.int(2)
	// A servo that has had no pulse yet has been told nothing.
	resting := !l.channels[id].running && duty == 0 && l.timers[timer].hertz == board.ServoHertz &&
		l.pin[wire.ServoPin].source == source{ledcSource, id}
	l.channels[id] = ledcChannel{timer: timer, duty: duty, next: duty, running: true}
	if !resting {
		l.output(c.at, id)
	}
	return answer{}
}

func (l *ledc) update(c call) answer {
	channel := &l.channels[c.int(0)]
	channel.duty, channel.running = channel.next, true
	l.output(c.at, c.int(0))
	return answer{}
}

func (l *ledc) stop(c call) answer {
	l.channels[c.int(0)].running = false
	for pin, inverted := range l.connected(source{ledcSource, c.int(0)}) {
		level := c.int(1)
		if inverted {
			level = 1 - level
		}
		l.drive(c.at, wire.Effect{Pin: pin, Signal: wire.SignalLevel, Level: level})
	}
	return answer{}
}

func (l *ledc) output(at time.Time, id int) {
	channel := l.channels[id]
	timer := l.timers[channel.timer]
	if timer.clock == 0 {
		return
	}
	for pin, inverted := range l.connected(source{ledcSource, id}) {
		high := min(float64(channel.duty)/float64(timer.steps), 1)
		if inverted {
			high = 1 - high
		}
		l.drive(at, board.PWM(pin, timer.hertz, high))
	}
}
