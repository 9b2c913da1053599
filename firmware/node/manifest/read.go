package manifest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const (
	maxCommandBytes  = 64
	maxTransferBytes = 128
	offAllowlist     = "GPIO pin is outside ESPAgent allowlist"
	busTimeoutRange  = "timeout_ms must be 1..3000"
)

func (d *Devices) read(ctx context.Context, args tool.Args) tool.Result {
	m, opened := d.open(args.Text("device"), use{
		noun: "manifest", role: wire.Sensor, permission: "read", needsSidecar: !d.Release.ReadsNeedNoSidecar,
	})
	if opened.Status != idf.OK {
		return opened
	}
	read, known := map[string]func(context.Context, manifest) tool.Result{
		"i2c": d.readI2C, "uart": d.readUART, "modbus_rtu": d.readModbus,
		"spi": d.readSPI, "adc": d.readADC, "gpio_input": d.readInput,
	}[m.Text("protocol")]
	if !known {
		return m.reject(idf.ErrNotSupported, "protocol must be i2c, uart, modbus_rtu, spi, adc, or gpio_input for this phase")
	}
	if risk := m.Get("risk"); risk.Type == gjson.String && risk.Str != "read_only" {
		return m.invalid("manifest risk must be read_only for virtual_device_read")
	}
	return read(ctx, m)
}

func (m manifest) reading(format string, args ...any) tool.Result {
	return tool.OKf("virtual_device_read device=%s protocol=%s %s", m.device, m.Text("protocol"), fmt.Sprintf(format, args...))
}

// decoded scales a raw value, and names it.
func (m manifest) decoded(raw float64, defaultField string) string {
	return fmt.Sprintf("%s=%.3f %s", cmp.Or(m.Text("decode.field"), defaultField),
		raw*m.FloatOr("decode.scale", 1)+m.FloatOr("decode.offset", 0), cmp.Or(m.Text("decode.unit"), "raw"))
}

func allExist(pins ...int) bool {
	return !slices.ContainsFunc(pins, func(pin int) bool { return !wire.PinExists(pin) })
}

// forbids reports whether a bus may not be put on the pins.
func (d *Devices) forbids(pins ...int) bool {
	if d.Release.BusesUseAnyPin {
		return false
	}
	return slices.ContainsFunc(pins, func(pin int) bool { return !wire.PinAllowed(pin) })
}

func millis(n int) time.Duration { return time.Duration(n) * time.Millisecond }

func (d *Devices) readSPI(_ context.Context, m manifest) tool.Result {
	selectPin := m.pin("cs")
	pins := []int{m.pin("mosi"), m.pin("miso"), m.pin("sclk"), selectPin}
	host, mode, hertz := m.aliased("host", "spi_host", 2), m.IntOr("mode", 0), m.IntOr("frequency_hz", 1_000_000)
	length, dummies := m.IntOr("read_length", 1), m.IntOr("dummy_bytes", 0)
	switch {
	case !allExist(pins...):
		return m.invalid("invalid SPI pins")
	case d.forbids(pins...):
		return m.invalid(offAllowlist)
	case outside(host, 2, 3):
		return m.invalid("host must be 2 or 3")
	case outside(mode, 0, 3):
		return m.invalid("mode must be 0..3")
	case outside(hertz, 1, 10_000_000):
		return m.invalid("frequency_hz must be 1..10000000")
	case outside(length, 1, 64):
		return m.invalid("read_length must be 1..64")
	case outside(dummies, 0, 64):
		return m.invalid("dummy_bytes must be 0..64")
	case outside(m.IntOr("timeout_ms", 1000), 1, 3000):
		return m.invalid(busTimeoutRange)
	}
	given := m.Get("command_bytes")
	command, status := byteList(given, maxCommandBytes)
	if given.Exists() && status != idf.OK {
		return tool.Errorf(status, "invalid SPI command_bytes for device=%s", m.device)
	}
	command = append(command, make([]byte, dummies)...)
	if len(command)+length > maxTransferBytes {
		return tool.Errorf(idf.ErrInvalidSize, "SPI transfer too long for device=%s", m.device)
	}
	received := d.Board.SPI(selectPin, mode, append(command, make([]byte, length)...))
	return m.reading("host=%d mode=%d hz=%d CS=%d bytes=%d hex=% X", host, mode, hertz, selectPin, length, received[len(command):])
}

func (d *Devices) readADC(_ context.Context, m manifest) tool.Result {
	unit, channel, count := m.aliased("adc_unit", "unit", 1), m.IntOr("channel", -1), m.IntOr("samples", 4)
	switch {
	case outside(unit, 1, 2):
		return m.invalid("adc_unit must be 1 or 2")
	case outside(channel, 0, 9):
		return m.invalid("channel must be 0..9 on ESP32-S3")
	case !slices.Contains([]int{0, 2, 6, 12}, m.IntOr("atten_db", 12)):
		return m.invalid("atten_db must be 0, 2, 6, or 12")
	case outside(count, 1, 32):
		return m.invalid("samples must be 1..32")
	}
	sum := 0
	for n := range count {
		sum += d.Board.ADC(board.AnaloguePin(unit, channel), n)
	}
	mean := float64(sum) / float64(count)
	return m.reading("unit=%d channel=%d samples=%d raw_avg=%.2f %s", unit, channel, count, mean, m.decoded(mean, "adc"))
}

func (d *Devices) readInput(_ context.Context, m manifest) tool.Result {
	pin := m.IntOr("pin", -1)
	switch {
	case !wire.PinExists(pin):
		return m.invalid("invalid GPIO input pin")
	case !wire.PinAllowed(pin):
		return m.invalid(offAllowlist)
	case m.True("pullup") && m.True("pulldown"):
		return m.invalid("pullup and pulldown cannot both be true")
	}
	idle := 0
	if m.True("pullup") {
		idle = 1
	}
	level := d.Board.Sense(pin, idle)
	value := level
	if m.True("invert") {
		value = 1 - level
	}
	return m.reading("pin=%d %s=%d raw_level=%d", pin, cmp.Or(m.Text("field"), "level"), value, level)
}
