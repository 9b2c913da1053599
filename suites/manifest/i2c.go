package manifest

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

func i2cMeter(operations step.Args) step.Args {
	return withProtocol("i2c", `{"sda":6,"scl":7}`).With("address", "0x48").WithJSON("operations", operations)
}

// randomBytes begins with both ends of a byte's range.
func randomBytes(t *step.Trial, count int) wire.Hex {
	data := wire.Hex{0, 255}
	for len(data) < count {
		data = append(data, byte(t.Rand.IntN(256)))
	}
	return data[:count]
}

// numbers writes bytes as a manifest lists them.
func numbers(data []byte) step.Args {
	return step.Args(strings.ReplaceAll(fmt.Sprintf("%d", data), " ", ","))
}

// takeLongerThan matches a reply that took so much longer than another, give or take the console's pace.
func takeLongerThan(other step.Reply, by time.Duration) OmegaMatcher {
	return WithTransform(step.Reply.Took, BeNumerically("~", other.Took()+by, 150*time.Millisecond))
}

// The Coordinator's I2C ports are free, unlike the Sensor's.
var _ = Describe("The operations of an I2C manifest", Needs(rig.NeedConsole, rig.NeedProbe, rig.NeedWholeFirmware), Pins(dataPin, clockPin), func() {
	It("runs each operation in turn, refuses each unsound one, and frees the bus either way", ID("i2c-operations"), Slow,
		FunctionFailure("An I2C manifest's operations are not run or checked as it says."),
		Trials(func(t *step.Trial) {
			const readTwo = `{"type":"read","length":2}`
			d, raw := newDraft(t), 0x8000+t.Rand.IntN(0x8000)
			answer := func(request wire.Hex) {
				plugInto(t, wire.Coordinator, wire.Peripheral{
					Bus: wire.BusI2C, Pin: dataPin, Address: 0x48, Request: request, Reply: wire.Hex{byte(raw >> 8), byte(raw)},
				})
			}
			write := func(data ...byte) step.Args { return step.Args(`{"type":"write"}`).WithJSON("bytes", numbers(data)) }
			plain := endWith("protocol=i2c addr=0x48 SDA=6 SCL=7 -> value=%d.000 raw raw=%d", raw, raw)

			By("reading with no decoder, and with one that scales")
			answer(wire.Hex{1})
			meter := i2cMeter("[" + write(1) + "," + readTwo + "]")
			quick := d.install(meter).read()
			Expect(quick).To(plain)
			checkHeap := t.ExpectNoLeak(wire.Coordinator)
			Expect(d.install(meter.WithJSON("decode", `{"type":"raw_u16_be","field":"depth","unit":"mm","scale":0.25,"offset":-10.5}`)).read()).
				To(endWith("-> depth=%.3f mm raw=%d", float64(raw)/4-10.5, raw))

			By("waiting between a write and a read")
			Expect(d.install(i2cMeter("[" + write(1) + `,{"type":"delay_ms","value":2000},{"type":"delay_ms","delay_ms":500},` + readTwo + "]")).read()).
				To(And(plain, takeLongerThan(quick, 2500*time.Millisecond)))

			By("running the most operations, with the longest write and read")
			request := randomBytes(t, 32)
			answer(append(request, 7))
			longest := `[{"type":"read","length":1},` + write(request...) + "," + write(7) +
				step.Args(strings.Repeat(`,{"type":"delay_ms"}`, 4)) + `,{"type":"read","length":32}]`
			Expect(d.install(i2cMeter(longest).WithInt("i2c_port", 1)).read()).To(plain)

			answer(wire.Hex{1})
			for _, row := range []struct {
				operations     step.Args
				status, reason string
			}{
				{`{}`, invalidArg, "missing operations"},
				{`[]`, invalidSize, "operations count"},
				{"[" + readTwo + ",{}]", invalidArg, "operation 2 missing type"},
				{`[{"type":"erase"},` + readTwo + "]", "ESP_ERR_NOT_SUPPORTED", "operation 1 unsupported type=erase"},
				{`[{"type":"write"},` + readTwo + "]", invalidArg, "invalid write bytes"},
				{`[{"type":"write","bytes":[256]}]`, invalidArg, "invalid write bytes"},
				{`[{"type":"write","bytes":[-1]}]`, invalidArg, "invalid write bytes"},
				{`[{"type":"write","bytes":["1"]}]`, invalidArg, "invalid write bytes"},
				{"[" + write() + "]", invalidSize, "invalid write bytes"},
				{"[" + write(make([]byte, 33)...) + "]", invalidSize, "invalid write bytes"},
				{`[{"type":"delay_ms","value":2001},` + readTwo + "]", invalidArg, "delay_ms must be"},
				{`[{"type":"delay_ms","value":-1}]`, invalidArg, "delay_ms must be"},
				{`[{"type":"read","length":0}]`, invalidSize, "read length must be"},
				{`[{"type":"read","length":33}]`, invalidSize, "read length must be"},
				{"[" + write(1) + "]", "ESP_ERR_INVALID_RESPONSE", "no read operation"},
				{"[" + readTwo + `,{"type":"read","length":1}]`, invalidSize, "decode failed"},
			} {
				Expect(d.install(i2cMeter(row.operations)).read()).To(step.FailWith(row.status, row.reason), string(row.operations))
			}

			By("decoding one byte as one, and as two")
			short := i2cMeter("[" + write(1) + `,{"type":"read","length":1}]`)
			Expect(d.install(short.With("decode.type", "raw_u8")).read()).To(endWith("raw=%d", raw>>8))
			Expect(d.install(short.With("decode.type", "raw_u16_le")).read()).To(step.FailWith(invalidSize, "decode failed"))

			By("reading after a device was not found")
			Expect(d.install(meter.WithInt("address", 0x49)).read()).To(step.FailWith("ESP_ERR_NOT_FOUND", "addr=0x49"))
			Expect(d.install(meter).read()).To(plain)
			checkHeap()
		}))
})
