package manifest

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// Slave 17 is asked for three holding registers, from 0x6B, and answers.
var (
	modbusRequest = wire.Hex{0x11, 0x03, 0x00, 0x6B, 0x00, 0x03, 0x76, 0x87}
	modbusReply   = wire.Hex{0x11, 0x03, 0x06, 0xAE, 0x41, 0x56, 0x52, 0x43, 0x40, 0x49, 0xAD}
)

func plugIn(t *step.Trial, device wire.Peripheral) { plugInto(t, wire.Sensor, device) }

func plugInto(t *step.Trial, role wire.Role, device wire.Peripheral) {
	t.Probe(role, wire.ProbeRequest{Peripheral: &device})
	t.Cleanup(func() {
		device.Unplugged = true
		t.Probe(role, wire.ProbeRequest{Peripheral: &device})
	})
}

func plugInSlave(t *step.Trial, reply wire.Hex) {
	plugIn(t, wire.Peripheral{Bus: wire.BusUART, Pin: dataPin, Baud: 9600, Request: modbusRequest, Reply: reply})
}

// A simulated peripheral answers only the right request, so a right reading also
// proves what the board sent.
var _ = Describe("Reading a device that a manifest describes", FunctionFailure("A device is not read as its manifest says."), func() {
	Context("on an I2C bus", Pins(dataPin, clockPin), func() {
		It("runs an I2C device's operations and scales what it answers",
			ID("i2c"), Needs(rig.NeedSensor, rig.NeedFixtures, rig.NeedProbe), Timed, Minor,
			FunctionFailure("An I2C device is not read as its manifest says."),
			Trials(func(t *step.Trial) {
				absent := read(t, "bench_i2c")
				if absent.Status == invalidState {
					t.RestartAfter("asking for an I2C port that is taken cuts off the sensor on it")
				}
				Expect(absent.Text).To(ContainSubstring("not found at I2C addr=0x48"))
				raw := 10000 + t.Rand.IntN(9000)
				plugIn(t, wire.Peripheral{
					Bus: wire.BusI2C, Pin: dataPin, Address: 0x48, Request: wire.Hex{0x01, 0x10}, Reply: wire.Hex{byte(raw >> 8), byte(raw)},
				})
				reply := read(t, "bench_i2c")
				Expect(reply).To(endWith("protocol=i2c addr=0x48 SDA=6 SCL=7 -> depth=%.3f mm raw=%d", float64(raw)/2-10, raw))
				t.Measure(reply)
			}))

		It("decodes an I2C answer as one byte, or as two with the low one first",
			ID("i2c-decoding"), Needs(rig.NeedConsole, rig.NeedProbe), Trials(func(t *step.Trial) {
				meter := i2cMeter(`[{"type":"write","bytes":[1]},{"type":"read","length":2}]`).WithInt("address", 0x48)
				plugInto(t, wire.Coordinator, wire.Peripheral{Bus: wire.BusI2C, Pin: dataPin, Address: 0x48, Request: wire.Hex{1}, Reply: wire.Hex{0x12, 0x34}})
				d := newDraft(t)
				Expect(d.install(meter.WithJSON("decode", `{"type":"raw_u8"}`)).read()).To(endWith("raw=%d", 0x12))
				Expect(d.install(meter.WithJSON("decode", `{"type":"raw_u16_le"}`)).read()).To(endWith("raw=%d", 0x3412))
			}))
	})

	Context("on a UART or an SPI bus", Needs(rig.NeedSensor, rig.NeedFixtures, rig.NeedProbe), Pins(dataPin, clockPin), func() {
		It("sends a UART command with its terminator, and reads no more than it should", ID("uart"), Trials(func(t *step.Trial) {
			plugIn(t, wire.Peripheral{Bus: wire.BusUART, Pin: dataPin, Baud: 19200, Request: wire.Hex("ID?\r\n"), Reply: wire.Hex("v7\r\nsurplus")})
			Expect(read(t, "bench_uart")).To(endWith(`protocol=uart uart=1 baud=19200 TX=6 RX=7 bytes=4 ascii="v7.." hex=76 37 0D 0A`))
		}))

		It("reads Modbus registers, with the RS-485 driver on only to send",
			ID("modbus"), Pins(inputPin), Trials(func(t *step.Trial) {
				releaseAfter(t, wire.Sensor, inputPin)
				plugInSlave(t, modbusReply)
				Expect(read(t, "bench_modbus")).
					To(endWith("slave=17 fc=3 register=0x006b count=3 flow=4460.900 lpm raw=[44609,22098,17216]"))
				effects := t.Effects()
				Expect(effects).To(ContainElement(step.Level(inputPin, 1).On(wire.Sensor)))
				Expect(effects[len(effects)-1]).To(Equal(step.Level(inputPin, 0).On(wire.Sensor)))
			}))

		It("reports no value from a Modbus reply that is short, damaged or another's",
			ID("modbus-bad-reply"), Pins(inputPin),
			FunctionFailure("A damaged Modbus reply is not reported as an error."),
			Trials(func(t *step.Trial) {
				releaseAfter(t, wire.Sensor, inputPin)

				By("answering with a byte missing")
				plugInSlave(t, modbusReply[:10])
				Expect(read(t, "bench_modbus")).To(step.FailWith(timedOut, "got 10/11 bytes"))

				By("answering with a wrong checksum")
				plugInSlave(t, wire.Hex{0x11, 0x03, 0x06, 0xAE, 0x41, 0x56, 0x52, 0x43, 0x41, 0x49, 0xAD})
				Expect(read(t, "bench_modbus")).
					To(step.FailWith("ESP_ERR_INVALID_CRC", "Modbus CRC mismatch device=bench_modbus actual=0xad49"))

				By("answering as another slave")
				plugInSlave(t, wire.Hex{0x12, 0x03, 0x06, 0xAE, 0x41, 0x56, 0x52, 0x43, 0x40, 0x5D, 0x5D})
				Expect(read(t, "bench_modbus")).
					To(step.FailWith("ESP_ERR_INVALID_RESPONSE", "unexpected slave/function device=bench_modbus slave=18"))

				By("answering correctly")
				plugInSlave(t, modbusReply)
				Expect(read(t, "bench_modbus")).To(endWith("raw=[44609,22098,17216]"))
			}))

		It("clocks out an SPI command and its dummy byte, then reads",
			ID("spi"), Pins(inputPin, analogPin), Trials(func(t *step.Trial) {
				plugIn(t, wire.Peripheral{Bus: wire.BusSPI, Pin: selectPin, Request: wire.Hex{0x9F, 0x00}, Reply: wire.Hex{0xEF, 0x40, 0x18}})
				Expect(read(t, "bench_spi")).To(endWith("protocol=spi host=2 mode=3 hz=1000000 CS=4 bytes=3 hex=EF 40 18"))
			}))
	})

	Context("on a single pin", Needs(rig.NeedSensor, rig.NeedFixtures, rig.NeedProbe), func() {
		It("averages as many conversions as the manifest asks for", ID("adc"), Pins(analogPin), Trials(func(t *step.Trial) {
			plugIn(t, wire.Peripheral{Bus: wire.BusADC, Pin: analogPin, Samples: []int{1000, 1001, 1002, 1004, 4000}})
			Expect(read(t, "bench_adc")).To(endWith("protocol=adc unit=1 channel=3 samples=4 raw_avg=1001.75 supply=2008.500 mV"))
		}))

		It("reads an inverted input that idles on its pull-up", ID("gpio-input"), Pins(inputPin), Trials(func(t *step.Trial) {
			Expect(read(t, "bench_button")).To(endWith("protocol=gpio_input pin=8 pressed=0 raw_level=1"))
			t.SetInput(wire.Sensor, inputPin, 0)
			Expect(read(t, "bench_button")).To(endWith("protocol=gpio_input pin=8 pressed=1 raw_level=0"))
		}))
	})

	Context("over the mesh", Needs(rig.NeedSensor, rig.NeedFixtures), func() {
		// Some releases give the MQTT task too small a stack for a manifest.
		It("reads the Sensor's device for the Coordinator",
			ID("read-over-mesh"), Pins(inputPin), Via(wire.Sensor), Hardening, Risky, Trials(func(t *step.Trial) {
				Expect(t.Send(step.Command{Action: readTool, Args: `{"device":"bench_button"}`})).
					To(step.Complete("device=bench_button protocol=gpio_input pin=8 pressed=0 raw_level=1"))
			}))
	})
})
