package manifest

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/tidwall/gjson"

	"meshbench/firmware/board"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

const maxI2CBytes = 32

func (d *Devices) readI2C(ctx context.Context, m manifest) tool.Result {
	sda, scl, address := m.pin("sda"), m.pin("scl"), m.address("address", -1)
	operations := m.Get("operations")
	switch {
	case sda == scl, !allExist(sda, scl):
		return m.invalid("invalid I2C SDA/SCL pins")
	case d.forbids(sda, scl):
		return m.invalid(offAllowlist)
	case outside(m.aliased("i2c_port", "port", 0), 0, 1):
		return m.invalid("i2c_port must be 0 or 1")
	case outside(m.aliased("scl_hz", "frequency_hz", 100_000), 1, 400_000):
		return m.invalid("scl_hz must be 1..400000")
	case outside(address, 0x03, 0x77):
		return m.invalid("I2C address must be a 7-bit user address")
	case outside(m.IntOr("timeout_ms", 100), 1, 1000):
		return m.invalid("timeout_ms must be 1..1000")
	case !operations.IsArray():
		return tool.Errorf(idf.ErrInvalidArg, "manifest missing operations array")
	case outside(len(operations.Array()), 1, 8):
		return tool.Errorf(idf.ErrInvalidSize, "operations count must be 1..8")
	}
	device := board.Wiring{SDA: sda, SCL: scl, Address: address}
	if !d.Board.WriteI2C(time.Now(), device, nil) {
		return tool.Errorf(idf.ErrNotFound, "device=%s not found at I2C addr=0x%02x SDA=%d SCL=%d (%s)", m.device, address, sda, scl, idf.ErrNotFound)
	}
	data, ran := d.operate(ctx, device, operations.Array())
	if ran.Status != idf.OK {
		return ran
	}
	raw, ok := rawValue(m.Text("decode.type"), data)
	if !ok {
		return tool.Errorf(idf.ErrInvalidSize, "decode failed for device=%s (%s)", m.device, idf.ErrInvalidSize)
	}
	return m.reading("addr=0x%02x SDA=%d SCL=%d -> %s raw=%d", address, sda, scl, m.decoded(float64(raw), "value"), raw)
}

// operate checks each operation as it is reached, and returns the last read.
func (d *Devices) operate(ctx context.Context, device board.Wiring, operations []gjson.Result) ([]byte, tool.Result) {
	var last []byte
	for i, entry := range operations {
		op, number := tool.Args(entry.Raw), i+1
		switch op.Text("type") {
		case "":
			return nil, tool.Errorf(idf.ErrInvalidArg, "operation %d missing type", number)
		case "write":
			data, status := byteList(op.Get("bytes"), maxI2CBytes)
			if status != idf.OK {
				return nil, tool.Errorf(status, "operation %d invalid write bytes", number)
			}
			if !d.Board.WriteI2C(time.Now(), device, data) {
				return nil, tool.Errorf(idf.ErrInvalidResponse, "I2C write op %d failed (%s)", number, idf.ErrInvalidResponse)
			}
		case "delay_ms":
			delay := op.IntOr("value", op.IntOr("delay_ms", 0))
			if outside(delay, 0, 2000) {
				return nil, tool.Errorf(idf.ErrInvalidArg, "operation %d delay_ms must be 0..2000", number)
			}
			d.Board.Wait(ctx, millis(delay))
		case "read":
			length := op.IntOr("length", 0)
			if outside(length, 1, maxI2CBytes) {
				return nil, tool.Errorf(idf.ErrInvalidSize, "operation %d read length must be 1..%d", number, maxI2CBytes)
			}
			if last = d.Board.ReadI2C(time.Now(), device, length); last == nil {
				return nil, tool.Errorf(idf.ErrInvalidResponse, "I2C read op %d failed (%s)", number, idf.ErrInvalidResponse)
			}
		default:
			return nil, tool.Errorf(idf.ErrNotSupported, "operation %d unsupported type=%s", number, op.Text("type"))
		}
	}
	if last == nil {
		return nil, tool.Errorf(idf.ErrInvalidResponse, "manifest executed but no read operation produced data")
	}
	return last, tool.Result{}
}

func rawValue(format string, data []byte) (raw uint16, ok bool) {
	switch {
	case format == "raw_u8":
		return uint16(data[0]), true
	case len(data) < 2:
		return 0, false
	case format == "raw_u16_le":
		return binary.LittleEndian.Uint16(data), true
	}
	return binary.BigEndian.Uint16(data), true
}
