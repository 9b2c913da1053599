package chip

import (
	"strconv"
	"time"

	"meshbench/firmware/board"
	"meshbench/firmware/wire"
)

func (p *pads) serveBuses() {
	p.handle("i2c.transfer", p.transferI2C)
	p.handle("spi.transfer", p.transferSPI)
	p.handle("adc.connect", func(c call) answer { p.setMode(c.at, board.AnaloguePin(c.int(0), c.int(1)), 0); return answer{} })
	p.handle("adc.read", func(c call) answer {
		return values(int64(p.board.ADC(board.AnaloguePin(c.int(0), c.int(1)), c.int(2))))
	})
	var ports [3]serialPort
	for i := range ports {
		ports[i] = serialPort{pads: p, tx: source{"uart.tx", i}, baud: 115200, framing: "8N1"}
	}
	p.handle("uart.config", func(c call) answer { return ports[c.int(0)].configure(c) })
	p.handle("uart.flush", func(c call) answer { return ports[c.int(0)].flush(c) })
	p.handle("uart.write", func(c call) answer { return ports[c.int(0)].write(c) })
	p.handle("uart.read", func(c call) answer { return ports[c.int(0)].read(c) })
}

// clocked is how long so many cycles take.
func clocked(cycles, hertz int) time.Duration {
	return time.Duration(cycles) * time.Second / time.Duration(hertz)
}

// How an I2C transfer fails.
const (
	i2cRefused = 1 + iota
	i2cStuck
)

func (p *pads) transferI2C(c call) answer {
	const clockTimeout, bitsPerByte = 2 * time.Millisecond, 9
	const longest = 1 << 20 // more than the chip has memory for
	port, hertz, length := c.int(0), c.int(4), int(min(uint64(c.arg[5]), longest))
	device := board.Wiring{SDA: c.int(1), SCL: c.int(2), Address: c.int(3)}
	if p.pin[device.SDA].source != (source{"i2c.sda", port}) || p.pin[device.SCL].source != (source{"i2c.scl", port}) {
		return answer{status: i2cStuck, takes: clockTimeout}
	}
	var a answer
	if len(c.data) > 0 || length == 0 {
		if a.takes = clocked(bitsPerByte*(1+len(c.data)), hertz); !p.board.WriteI2C(c.at.Add(a.takes), device, c.data) {
			a.status = i2cRefused
		}
	}
	if length > 0 && a.status == 0 {
		if a.data = p.board.ReadI2C(c.at.Add(a.takes+clocked(bitsPerByte, hertz)), device, length); a.data == nil {
			a.status = i2cRefused
		}
		a.takes += clocked(bitsPerByte*(1+len(a.data)), hertz)
	}
	return a
}

func (p *pads) transferSPI(c call) answer {
	const nobody = -1
	host, selected, hertz, out := c.int(0), c.int(1), c.int(2), make([]byte, c.int(3))
	copy(out, c.data)
	if !wire.PinExists(selected) || p.pin[selected].source != (source{"spi.cs", host}) {
		selected = nobody
	}
	return answer{data: p.board.SPI(selected, c.int(4), out), takes: clocked(8*len(out), hertz)}
}

// serialPort is a UART other than the console's. All that is written between two reads is one request.
type serialPort struct {
	*pads
	tx      source
	baud    int
	framing string

	request, reply    []byte
	sentAt, repliedAt time.Time
}

// configure takes the baud rate, and ESP-IDF's codes for the data bits, parity and stop bits.
func (s *serialPort) configure(c call) answer {
	const fewestDataBits = 5
	parity, stopBits := map[int]string{0: "N", 2: "E", 3: "O"}, map[int]string{1: "1", 2: "1.5", 3: "2"}
	s.baud, s.framing = c.int(1), strconv.Itoa(fewestDataBits+c.int(2))+parity[c.int(3)]+stopBits[c.int(4)]
	return answer{}
}

func (s *serialPort) carry(from time.Time, bytes []byte) time.Time {
	const bitsPerByte = 10
	return from.Add(clocked(bitsPerByte*len(bytes), s.baud))
}

// write answers with when the bytes will have left.
func (s *serialPort) write(c call) answer {
	s.request = append(s.request, c.data...)
	s.sentAt = s.carry(later(s.sentAt, c.at), c.data)
	return values(s.uptime(s.sentAt))
}

// deliver has the device reply to what was written, or speak unasked.
func (s *serialPort) deliver(at time.Time) {
	if len(s.request) > 0 {
		at = s.sentAt
	} else if len(s.reply) > 0 {
		return
	}
	for pin := range s.connected(s.tx) {
		reply := s.board.UART(pin, s.baud, s.framing, s.request)
		s.reply, s.repliedAt = append(s.reply, reply...), s.carry(at, reply)
	}
	s.request = nil
}

// flush drops a reply that has arrived.
func (s *serialPort) flush(c call) answer {
	if len(s.request) > 0 {
		s.deliver(c.at)
	}
	if !s.repliedAt.After(c.at) {
		s.reply = nil
	}
	return answer{}
}

// read answers once the whole reply has arrived, which is when the driver is told of it, or with nothing if that is too late.
func (s *serialPort) read(c call) answer {
	s.deliver(c.at)
	if len(s.reply) == 0 || s.repliedAt.After(c.at) && s.uptime(s.repliedAt) > c.arg[2] {
		return answer{}
	}
	count := min(c.int(1), len(s.reply))
	a := answer{data: s.reply[:count], takes: max(s.repliedAt.Sub(c.at), 0)}
	s.reply = s.reply[count:]
	return a
}
