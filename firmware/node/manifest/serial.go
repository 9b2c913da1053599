package manifest

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const (
	uartPortRange = "uart_port must be 1..2; UART0 is reserved for console"
	baudRange     = "baud must be 1200..921600"
)

// line is a UART's settings.
type line struct{ port, tx, rx, baud, timeoutMS int }

func (m manifest) line(defaultTimeoutMS int) line {
	return line{
		port: m.aliased("uart_port", "port", 1), tx: m.pin("tx"), rx: m.pin("rx"),
		baud: m.IntOr("baud", 9600), timeoutMS: m.IntOr("timeout_ms", defaultTimeoutMS),
	}
}

// framing names a line's data bits, parity and stop bits. A value that it does not know is the default.
func (m manifest) framing() string {
	dataBits, stopBits := m.IntOr("data_bits", 8), m.IntOr("stop_bits", 1)
	if outside(dataBits, 5, 8) {
		dataBits = 8
	}
	if stopBits != 2 {
		stopBits = 1
	}
	parity := map[string]string{"even": "E", "odd": "O"}[m.Get("parity").Str]
	return fmt.Sprintf("%d%s%d", dataBits, cmp.Or(parity, "N"), stopBits)
}

func (l line) badPort() bool    { return outside(l.port, 1, 2) }
func (l line) badPins() bool    { return l.tx == l.rx || !allExist(l.tx, l.rx) }
func (l line) badBaud() bool    { return outside(l.baud, 1200, 921_600) }
func (l line) badTimeout() bool { return outside(l.timeoutMS, 1, 3000) }

// receive takes up to length bytes of a reply. A shorter one is known to be
// whole only once the timeout has passed.
func (d *Devices) receive(ctx context.Context, l line, reply []byte, length int) []byte {
	if len(reply) < length {
		d.Board.Wait(ctx, millis(l.timeoutMS))
		return reply
	}
	return reply[:length]
}

func (d *Devices) readUART(ctx context.Context, m manifest) tool.Result {
	l, length, pause := m.line(500), m.IntOr("read_length", 64), m.IntOr("post_write_delay_ms", 50)
	switch {
	case l.badPort():
		return m.invalid(uartPortRange)
	case l.badPins():
		return m.invalid("invalid UART tx/rx pins")
	case d.forbids(l.tx, l.rx):
		return m.invalid(offAllowlist)
	case l.badBaud():
		return m.invalid(baudRange)
	case l.badTimeout():
		return m.invalid(busTimeoutRange)
	case outside(length, 1, 128):
		return m.invalid("read_length must be 1..128")
	case outside(pause, 0, 2000):
		return m.invalid("post_write_delay_ms must be 0..2000")
	}
	command, status := m.uartCommand()
	if status != idf.OK {
		return tool.Errorf(status, "invalid UART command for device=%s (%s)", m.device, status)
	}
	d.Board.Wait(ctx, millis(pause))
	reply := d.receive(ctx, l, d.Board.UART(l.tx, l.baud, m.framing(), command), length)
	if len(reply) == 0 {
		return tool.Errorf(idf.ErrTimeout, "UART%d device=%s no response within %dms TX=%d RX=%d", l.port, m.device, l.timeoutMS, l.tx, l.rx)
	}
	return m.reading(`uart=%d baud=%d TX=%d RX=%d bytes=%d ascii="%s" hex=% X`, l.port, l.baud, l.tx, l.rx, len(reply), printable(reply), reply)
}

func (m manifest) uartCommand() ([]byte, idf.Err) {
	text := m.Text("command_ascii")
	switch {
	case m.Get("command_bytes").Exists():
		return byteList(m.Get("command_bytes"), maxCommandBytes)
	case text != "":
	case m.Get("command.bytes").Exists():
		return byteList(m.Get("command.bytes"), maxCommandBytes)
	case m.Text("command.ascii") != "":
		text = m.Text("command.ascii")
	default:
		return nil, idf.OK // it only listens
	}
	if text += m.Text("terminator"); len(text) > maxCommandBytes {
		return nil, idf.ErrInvalidSize
	}
	return []byte(text), idf.OK
}

func printable(data []byte) []byte {
	text := slices.Clone(data)
	for i, b := range text {
		if b < ' ' || b > '~' {
			text[i] = '.'
		}
	}
	return text
}

// modbusQuery asks a slave for registers.
type modbusQuery struct{ slave, function, register, count int }

func (d *Devices) readModbus(ctx context.Context, m manifest) tool.Result {
	l, enable := m.line(800), m.aliased("pins.de_re", "pins.de", -1)
	q := modbusQuery{
		slave: m.IntOr("slave_id", 1), function: m.IntOr("function_code", 4),
		register: m.address("register", m.address("register_address", -1)), count: m.IntOr("register_count", 1),
	}
	switch {
	case l.badPort():
		return m.invalid(uartPortRange)
	case l.badPins():
		return m.invalid("invalid Modbus UART tx/rx pins")
	case enable >= 0 && !wire.PinExists(enable):
		return m.invalid("invalid Modbus de_re pin")
	case d.forbids(l.tx, l.rx), enable >= 0 && d.forbids(enable):
		return m.invalid(offAllowlist)
	case l.badBaud():
		return m.invalid(baudRange)
	case l.badTimeout():
		return m.invalid(busTimeoutRange)
	case outside(q.slave, 1, 247):
		return m.invalid("slave_id must be 1..247")
	case outside(q.function, 3, 4):
		return m.invalid("function_code must be read-only 3 or 4")
	case outside(q.register, 0, 0xffff):
		return m.invalid("register must be 0..0xffff")
	case outside(q.count, 1, 16):
		return m.invalid("register_count must be 1..16")
	}
	if enable >= 0 {
		// An RS-485 driver is on only while the request goes out.
		for _, level := range []int{0, 1, 0} {
			d.Board.Drive(wire.Effect{Pin: enable, Signal: wire.SignalLevel, Level: level})
		}
	}
	const framing = 5 // slave, function, byte count and CRC
	length := framing + 2*q.count
	reply := d.receive(ctx, l, d.Board.UART(l.tx, l.baud, m.framing(), q.frame()), length)
	if len(reply) < length {
		return tool.Errorf(idf.ErrTimeout, "Modbus device=%s no complete response on UART%d, got %d/%d bytes", m.device, l.port, len(reply), length)
	}
	return m.modbusReading(l, q, reply)
}

func (q modbusQuery) frame() []byte {
	frame := []byte{byte(q.slave), byte(q.function)}
	frame = binary.BigEndian.AppendUint16(frame, uint16(q.register))
	frame = binary.BigEndian.AppendUint16(frame, uint16(q.count))
	return binary.LittleEndian.AppendUint16(frame, wire.ModbusCRC(frame))
}

func (m manifest) modbusReading(l line, q modbusQuery, reply []byte) tool.Result {
	body := reply[:len(reply)-2]
	sent, computed := binary.LittleEndian.Uint16(reply[len(body):]), wire.ModbusCRC(body)
	slave, function, size, data := int(body[0]), int(body[1]), int(body[2]), body[3:]
	switch {
	case sent != computed:
		return tool.Errorf(idf.ErrInvalidCRC, "Modbus CRC mismatch device=%s actual=0x%04x expected=0x%04x", m.device, sent, computed)
	case slave != q.slave, function != q.function:
		return tool.Errorf(idf.ErrInvalidResponse, "Modbus unexpected slave/function device=%s slave=%d function=%d", m.device, slave, function)
	case size != len(data):
		return tool.Errorf(idf.ErrInvalidResponse, "Modbus byte count mismatch device=%s got=%d expected=%d", m.device, size, len(data))
	}
	var registers []string
	for register := range slices.Chunk(data, 2) {
		registers = append(registers, strconv.Itoa(int(binary.BigEndian.Uint16(register))))
	}
	return m.reading("uart=%d slave=%d fc=%d register=0x%04x count=%d %s raw=[%s]", l.port, q.slave, q.function, q.register, q.count,
		m.decoded(float64(binary.BigEndian.Uint16(data)), "register"), strings.Join(registers, ","))
}
