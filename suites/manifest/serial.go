package manifest

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var (
	uartMeter   = withProtocol("uart", `{"tx":6,"rx":7}`)
	modbusMeter = withProtocol("modbus_rtu", `{"tx":6,"rx":7}`).WithInt("register", 0)
)

// framing is a line's settings, as a manifest gives them and as a device names them.
type framing struct {
	fields []string
	name   string
}

var framings = []framing{
	{nil, "8N1"},
	{[]string{"data_bits", "7", "parity", `"even"`}, "7E1"},
	{[]string{"data_bits", "6", "parity", `"odd"`, "stop_bits", "2"}, "6O2"},
	{[]string{"data_bits", "5", "parity", `"none"`, "stop_bits", "1"}, "5N1"},
}

func (f framing) in(manifest step.Args) step.Args {
	for pair := range slices.Chunk(f.fields, 2) {
		manifest = manifest.WithJSON(pair[0], step.Args(pair[1]))
	}
	return manifest
}

// answerSerial plugs a device with the default baud rate into the Coordinator.
func answerSerial(t *step.Trial, framing string, request, reply []byte) {
	plugInto(t, wire.Coordinator, wire.Peripheral{Bus: wire.BusUART, Pin: dataPin, Baud: 9600, Framing: framing, Request: request, Reply: reply})
}

var _ = Describe("A manifest for a serial line", Needs(rig.NeedConsole, rig.NeedProbe, rig.NeedWholeFirmware), Pins(dataPin, clockPin), Slow, func() {
	It("sends a UART command in each of its forms and framings, and waits as long as it says", ID("uart-commands"),
		FunctionFailure("A UART device is not asked or read as its manifest says."),
		Trials(func(t *step.Trial) {
			d, meter := newDraft(t), uartMeter.WithInt("read_length", 4)
			reply, answered := []byte{0x1F, ' ', '~', 0x7F}, endWith(`uart=1 baud=9600 TX=6 RX=7 bytes=4 ascii=". ~." hex=1F 20 7E 7F`)

			By("listening to a device that speaks unasked")
			answerSerial(t, "8N1", nil, reply)
			Expect(d.install(meter).read()).To(answered)
			checkHeap := t.ExpectNoLeak(wire.Coordinator)

			By("sending the longest command in each form")
			data, text := randomBytes(t, 64), strings.Repeat("Q", 62)
			for i, form := range []struct {
				manifest step.Args
				request  []byte
			}{
				{meter.WithJSON("command_bytes", numbers(data)), data},
				{meter.WithJSON("command.bytes", numbers(data)), data},
				{meter.With("command_ascii", text).With("terminator", "\r\n"), []byte(text + "\r\n")},
				{meter.With("command.ascii", text+"??"), []byte(text + "??")},
			} {
				answerSerial(t, framings[i].name, form.request, reply)
				Expect(d.install(framings[i].in(form.manifest)).read()).To(answered, "%s in %s", form.manifest, framings[i].name)
			}

			By("refusing commands that are too long, or are not bytes")
			for _, row := range []struct {
				manifest step.Args
				status   string
			}{
				{meter.WithJSON("command_bytes", numbers(make([]byte, 65))), invalidSize},
				{meter.WithJSON("command.bytes", numbers(make([]byte, 65))), invalidSize},
				{meter.With("command_ascii", text+"Q").With("terminator", "\r\n"), invalidSize},
				{meter.WithJSON("command_bytes", "[]"), invalidSize},
				{meter.WithJSON("command_bytes", "[256]"), invalidArg},
				{meter.WithJSON("command_bytes", "[-1]"), invalidArg},
				{meter.With("command_bytes", "1"), invalidArg},
			} {
				Expect(d.install(row.manifest).read()).To(step.FailWith(row.status, "invalid UART command"), string(row.manifest))
			}

			By("reading a reply that is longer than the default, the longest one, and a single byte")
			asking := uartMeter.With("command_ascii", "?")
			answerSerial(t, "8N1", []byte("?"), []byte(strings.Repeat("z", 200)))
			Expect(d.install(asking).read()).To(step.Return(` bytes=64 ascii="z{64}" hex=7A 7A`))
			Expect(d.install(asking.WithInt("read_length", 128)).read()).To(step.Return(` bytes=128 ascii="z{64,}" hex=7A 7A`))
			answerSerial(t, "8N1", []byte("?"), []byte("z"))
			Expect(d.install(asking).read()).To(endWith(`bytes=1 ascii="z" hex=7A`))

			By("pausing after the command, and giving up on silence")
			asking = asking.WithInt("read_length", 1).WithInt("post_write_delay_ms", 0)
			quick := d.install(asking).read()
			Expect(d.install(asking.WithInt("post_write_delay_ms", 700)).read()).To(And(step.Return("bytes=1 "), takeLongerThan(quick, 700*time.Millisecond)))
			unheard := asking.With("command_ascii", "!")
			Expect(d.install(unheard).read()).To(step.FailWith(timedOut, "within 500ms"))
			Expect(d.install(unheard.WithInt("timeout_ms", 900)).read()).To(And(step.FailWith(timedOut, "within 900ms"), takeLongerThan(quick, 900*time.Millisecond)))
			checkHeap()
		}))

	It("asks any Modbus slave for any registers, and takes only the answer to that", ID("modbus-registers"), Pins(inputPin),
		FunctionFailure("A Modbus slave is not asked or read as its manifest says."),
		Trials(func(t *step.Trial) {
			d := newDraft(t)
			releaseAfter(t, wire.Coordinator, inputPin)

			By("reading one register with the defaults")
			request := withCRC(1, 4, 0, 0, 0, 1)
			answerSerial(t, "8N1", request, withCRC(1, 4, 2, 0xFF, 0xFE))
			quick := d.install(modbusMeter).read()
			Expect(quick).To(endWith("uart=1 slave=1 fc=4 register=0x0000 count=1 register=65534.000 raw raw=[65534]"))
			Expect(t.Effects()).NotTo(ContainElement(HaveField("Signal", wire.SignalLevel)), "it has no driver to switch")
			checkHeap := t.ExpectNoLeak(wire.Coordinator)

			By("switching an RS-485 driver on only to send")
			Expect(d.install(modbusMeter.WithInt("pins.de", inputPin)).read()).To(endWith("raw=[65534]"))
			receiving, sending := step.Level(inputPin, 0).On(wire.Coordinator), step.Level(inputPin, 1).On(wire.Coordinator)
			Expect(slices.DeleteFunc(t.Effects(), func(e step.Effect) bool { return e.Pin != inputPin })).To(HaveExactElements(receiving, sending, receiving))

			By("refusing the answer to another question, and giving up on silence")
			d.install(modbusMeter)
			answerSerial(t, "8N1", request, withCRC(1, 3, 2, 0, 1))
			Expect(d.read()).To(step.FailWith("ESP_ERR_INVALID_RESPONSE", "function=3"))
			answerSerial(t, "8N1", request, withCRC(1, 4, 4, 0, 1))
			Expect(d.read()).To(step.FailWith("ESP_ERR_INVALID_RESPONSE", "byte count"))
			answerSerial(t, "8N1", request, nil)
			Expect(d.read()).To(And(step.FailWith(timedOut, "got 0/7"), takeLongerThan(quick, 800*time.Millisecond)))

			for i, count := range []int{16, 2, 3 + t.Rand.IntN(13), 1} {
				slave, function, register := byte(128+t.Rand.IntN(120)), byte(3+i%2), 0x100+t.Rand.IntN(0xFF00)
				By(fmt.Sprintf("reading %d registers from %#x of slave %d, in %s", count, register, slave, framings[i].name))
				reply, values := []byte{slave, function, byte(2 * count)}, make([]string, count)
				for j := range values {
					value := 10_000 + t.Rand.IntN(55_536)
					reply, values[j] = binary.BigEndian.AppendUint16(reply, uint16(value)), strconv.Itoa(value)
				}
				answerSerial(t, framings[i].name, withCRC(slave, function, byte(register>>8), byte(register), 0, byte(count)), withCRC(reply...))
				meter := modbusMeter.Without("register").WithInt("register_address", register).WithInt("register_count", count).
					WithInt("slave_id", int(slave)).WithInt("function_code", int(function)).WithInt("uart_port", 2).
					WithJSON("decode", `{"field":"flow","unit":"lpm","scale":0.5,"offset":-3}`)
				Expect(d.install(framings[i].in(meter)).read()).To(endWith("uart=2 slave=%d fc=%d register=0x%04x count=%d flow=%.3f lpm raw=[%s]",
					slave, function, register, count, float64(binary.BigEndian.Uint16(reply[3:]))/2-3, strings.Join(values, ",")))
			}
			checkHeap()
		}))
})

func withCRC(frame ...byte) []byte {
	return binary.LittleEndian.AppendUint16(frame, wire.ModbusCRC(frame))
}
