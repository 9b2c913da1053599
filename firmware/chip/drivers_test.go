package chip_test

import (
	"context"
	"encoding/json"
	"net"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
)

// pipeListener accepts the connections that are sent to it.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { close(l); return nil }
func (pipeListener) Addr() net.Addr { return nil }

// probe is a client of the board's probe. It sends a request, and returns the effects before the answer.
func (b *bench) probe() func(wire.ProbeRequest) []wire.Effect {
	ctx, stop := context.WithCancel(context.Background())
	b.t.Cleanup(stop)
	listener := make(pipeListener)
	go func() { _ = b.config.Board.ServeProbe(ctx, listener) }()
	conn, served := net.Pipe()
	listener <- served
	reports := json.NewDecoder(conn)
	return func(request wire.ProbeRequest) (effects []wire.Effect) {
		b.Expect(json.NewEncoder(conn).Encode(request)).To(Succeed())
		for {
			var report wire.ProbeReport
			b.Expect(reports.Decode(&report)).To(Succeed())
			if b.Expect(report.Error).To(BeEmpty()); report.Effect == nil {
				return effects
			}
			effects = append(effects, *report.Effect)
		}
	}
}

// effectsOf runs firmware that checks itself, in the surroundings that the requests set.
func effectsOf(t *testing.T, file string, requests ...wire.ProbeRequest) (effects []wire.Effect, console string) {
	t.Helper()
	firmware{file: file}.run(t, func(b *bench) {
		ask := b.probe()
		for _, request := range append(requests, wire.ProbeRequest{}) {
			ask(request)
		}
		console = b.finish()
		b.Expect(b.Off(t.Context())).To(Succeed())
		effects = ask(wire.ProbeRequest{})
	})
	return effects, console
}

func output(pin, level int) wire.Effect {
	return wire.Effect{Pin: pin, Signal: wire.SignalOutput, Level: level}
}

func level(pin, level int) wire.Effect {
	return wire.Effect{Pin: pin, Signal: wire.SignalLevel, Level: level}
}

func released(pin int) wire.Effect { return wire.Effect{Pin: pin, Signal: wire.SignalInput} }

func TestPinsDoWhatTheirLastOwnerSays(t *testing.T) {
	pulse := func(us int) wire.Effect { return wire.Effect{Pin: 5, Signal: wire.SignalPulse, PulseUS: us} }
	pwm := func(pin, percent int) wire.Effect {
		return wire.Effect{Pin: pin, Signal: wire.SignalPWM, DutyPercent: percent, FrequencyHz: 1000}
	}
	effects, console := effectsOf(t, "pins.c",
		wire.ProbeRequest{Input: &wire.PinLevel{Pin: 13, Level: 1}, Obstacle: &wire.Obstacle{DistanceCM: 42}})
	g := NewWithT(t)
	g.Expect(effects).To(Equal([]wire.Effect{
		output(4, 0), level(4, 1), level(4, 1), released(4), output(4, 0), released(4),
		output(6, 0), level(6, 1), level(6, 0),
		output(5, 0), pulse(1499),
		output(7, 1), pwm(7, 75), level(7, 0),
		pwm(5, 60), // its timer was taken
		released(5),
		released(6), released(7), // at power-off
	}))
	g.Expect(console).To(ContainSubstring("gpio: conflict found for GPIO[4]"))
}

func TestWaveformsBecomeLightsAndTones(t *testing.T) {
	effects, _ := effectsOf(t, "waveforms.c")
	colour := wire.Effect{Pin: 48, Signal: wire.SignalLight, R: 2, G: 1, B: 0x83}
	tone := func(hertz int) wire.Effect {
		return wire.Effect{Pin: 3, Signal: wire.SignalTone, FrequencyHz: hertz, VolumePercent: 31} // 61% on one channel
	}
	NewWithT(t).Expect(effects).To(Equal([]wire.Effect{
		output(48, 0), colour, colour, {Pin: 48, Signal: wire.SignalPWM, DutyPercent: 25, FrequencyHz: 38000}, released(48),
		output(3, 0), tone(440), tone(3000), released(3),
	}))
}

func TestBusesReachSensorsAndPeripheralsWithNoEffects(t *testing.T) {
	plug := func(device wire.Peripheral) wire.ProbeRequest { return wire.ProbeRequest{Peripheral: &device} }
	effects, console := effectsOf(t, "buses.c",
		plug(wire.Peripheral{Bus: wire.BusI2C, Pin: 6, Address: 0x48, Request: wire.Hex{1}, Reply: wire.Hex{0x27}}),
		plug(wire.Peripheral{Bus: wire.BusUART, Pin: 6, Baud: 1200, Request: wire.Hex("ID?"), Reply: wire.Hex("v7 ok")}),
		plug(wire.Peripheral{Bus: wire.BusSPI, Pin: 4, Request: wire.Hex{0x9F}, Reply: wire.Hex{0xEF}}),
		plug(wire.Peripheral{Bus: wire.BusADC, Pin: 4, Samples: []int{10, 20}}),
	)
	g := NewWithT(t)
	g.Expect(effects).To(BeEmpty())
	g.Expect(console).To(ContainSubstring("i2c.common: I2C bus id(0) has already been acquired"))
}
