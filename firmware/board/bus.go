package board

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"meshbench/firmware/wire"
)

// socket is where a peripheral is wired.
type socket struct {
	bus          wire.Bus
	pin, address int
}

// peripheral is a device that the probe plugged in.
type peripheral struct {
	wire.Peripheral
	// heard is what was written to it over I2C, and answered is whether it was read since.
	heard    []byte
	answered bool
}

func (*peripheral) present() bool { return true }

// write begins a new request with an address alone, or with what cannot go on from the last one.
func (p *peripheral) write(_ time.Time, data []byte) bool {
	if len(data) == 0 || p.answered && !bytes.HasPrefix(p.Request, slices.Concat(p.heard, data)) {
		p.heard = nil
	}
	p.heard, p.answered = append(p.heard, data...), false
	return true
}

func (p *peripheral) read(time.Time) ([]byte, bool) {
	p.answered = true
	return p.answer(p.heard), true
}

func (p *peripheral) answer(request []byte) []byte {
	if !bytes.Equal(request, p.Request) {
		return nil
	}
	return p.Reply
}

// UART sends a request and returns the reply, which is empty if nobody understood it.
func (b *Board) UART(tx, baud int, framing string, request []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	device := b.peripherals[socket{bus: wire.BusUART, pin: tx}]
	if device == nil || device.Baud != baud || cmp.Or(device.Framing, framing) != framing {
		return nil
	}
	return device.answer(request)
}

// SPI clocks bytes out, and returns as many that came in meanwhile.
func (b *Board) SPI(cs, mode int, out []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	in := clockIn(nil, len(out))
	device := b.peripherals[socket{bus: wire.BusSPI, pin: cs}]
	if device != nil && *cmp.Or(device.Mode, &mode) == mode && bytes.HasPrefix(out, device.Request) {
		copy(in[len(device.Request):], device.Reply)
	}
	return in
}

// AnaloguePin is the pin of a channel of ADC 1 or 2.
func AnaloguePin(unit, channel int) int {
	const channelsPerUnit = 10
	return (unit-1)*channelsPerUnit + channel + 1
}

// ADC returns conversion n of a reading, from 0. An unwired pin reads 0.
func (b *Board) ADC(pin, n int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	device := b.peripherals[socket{bus: wire.BusADC, pin: pin}]
	if device == nil {
		return 0
	}
	return device.Samples[n%len(device.Samples)]
}

// clockIn reads a clocked bus, whose data line idles high once the device is silent.
func clockIn(reply []byte, length int) []byte {
	data := bytes.Repeat([]byte{0xFF}, length)
	copy(data, reply)
	return data
}
