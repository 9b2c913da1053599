package board

import (
	"bytes"
	"slices"

	"meshbench/firmware/wire"
)

// socket is where a peripheral is wired.
type socket struct {
	bus          wire.Bus
	pin, address int
}

func (b *Board) peripheral(at socket) (wire.Peripheral, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	device, ok := b.peripherals[at]
	return device, ok
}

// I2C is a conversation with one device.
type I2C struct {
	device  wire.Peripheral
	written []byte
}

// OpenI2C reports false if nothing acknowledges the address.
func (b *Board) OpenI2C(sda, address int) (*I2C, bool) {
	device, ok := b.peripheral(socket{wire.BusI2C, sda, address})
	return &I2C{device: device}, ok
}

// Send writes to the device.
func (c *I2C) Send(data []byte) { c.written = append(c.written, data...) }

// Receive reads the device's answer to all that was sent.
func (c *I2C) Receive(length int) []byte { return clockIn(answer(c.device, c.written), length) }

// UART sends a request and returns the reply, which is empty if nobody understood it.
func (b *Board) UART(tx, baud int, request []byte) []byte {
	device, _ := b.peripheral(socket{bus: wire.BusUART, pin: tx})
	if device.Baud != baud {
		return nil
	}
	return answer(device, request)
}

// SPI sends a command and returns the length bytes that follow it.
func (b *Board) SPI(cs int, command []byte, length int) []byte {
	device, _ := b.peripheral(socket{bus: wire.BusSPI, pin: cs})
	return clockIn(answer(device, command), length)
}

// ADC returns count conversions of a channel. An unwired one reads 0.
func (b *Board) ADC(unit, channel, count int) []int {
	const channelsPerUnit = 10
	device, ok := b.peripheral(socket{bus: wire.BusADC, pin: (unit-1)*channelsPerUnit + channel + 1})
	if !ok {
		return make([]int, count)
	}
	return slices.Repeat(device.Samples, count)[:count]
}

func answer(device wire.Peripheral, request []byte) []byte {
	if !bytes.Equal(request, device.Request) {
		return nil
	}
	return device.Reply
}

// clockIn reads a clocked bus, whose data line idles high once the device is silent.
func clockIn(reply []byte, length int) []byte {
	data := bytes.Repeat([]byte{0xFF}, length)
	copy(data, reply)
	return data
}
