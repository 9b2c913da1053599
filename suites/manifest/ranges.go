package manifest

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// span is the values that a field may have, and a key word of the refusal of any other.
type span struct {
	field       string
	least, most int
	reason      string
}

// noPin is a number that the chip has no pin for.
const noPin step.Args = "22"

var (
	baudSpan    = span{"baud", 1200, 921600, "baud must be"}
	portSpan    = span{"uart_port", 1, 2, "uart_port must be"}
	timeoutSpan = span{"timeout_ms", 1, 3000, "timeout_ms must be"}
	riskMistake = mistake{"risk", `"low_control"`, "risk must be read_only"}
)

// expectSpans tries each field just outside its span, and then all of them at each end.
func (d draft) expectSpans(tool string, valid step.Args, spans ...span) {
	least, most := valid, valid
	for _, s := range spans {
		for _, value := range []int{s.least - 1, s.most + 1} {
			Expect(d.install(valid.WithInt(s.field, value)).call(tool)).To(step.FailWith(invalidArg, s.reason), "%s of %d", s.field, value)
		}
		least, most = least.WithInt(s.field, s.least), most.WithInt(s.field, s.most)
	}
	for _, manifest := range []step.Args{least, most} {
		Expect(d.install(manifest).call(tool).Text).NotTo(ContainSubstring("rejected"), string(manifest))
	}
}

func badPins(reason string, pins ...string) (mistakes []mistake) {
	for _, pin := range pins {
		mistakes = append(mistakes, mistake{"pins." + pin, noPin, reason})
	}
	return mistakes
}

// Nothing is wired to the buses. A refusal that failed could drive any pin.
var _ = Describe("The range of each field of a manifest", Needs(rig.NeedConsole, rig.NeedSimulation), HardeningFailure("A manifest's field is not held to its range, or a refusal leaks memory."), func() {
	It("holds each field of each bus to its range", ID("read-ranges"), Lasts(time.Minute), Trials(func(t *step.Trial) {
		d := newDraft(t)
		Expect(d.install(draftInput).read()).To(step.Return("pin=8"))
		checkHeap := t.ExpectNoLeak(wire.Coordinator)

		for _, bus := range []struct {
			valid    step.Args
			spans    []span
			mistakes []mistake
		}{
			{i2cMeter(`[{}]`), []span{
				{"i2c_port", 0, 1, "i2c_port must be"}, {"scl_hz", 1, 400_000, "scl_hz must be"},
				{"address", 0x03, 0x77, "7-bit user address"}, {"timeout_ms", 1, 1000, "timeout_ms must be"},
			}, append(badPins("SDA/SCL pins", "sda", "scl"),
				mistake{"port", "2", "i2c_port must be"}, mistake{"frequency_hz", "400001", "scl_hz must be"})},
			{uartMeter, []span{
				portSpan, baudSpan, timeoutSpan,
				{"read_length", 1, 128, "read_length must be"}, {"post_write_delay_ms", 0, 2000, "post_write_delay_ms must be"},
			}, append(badPins("tx/rx pins", "tx", "rx"), mistake{"pins.rx", "6", "tx/rx pins"}, mistake{"port", "0", "uart_port must be"})},
			{modbusMeter, []span{
				portSpan, baudSpan, timeoutSpan,
				{"slave_id", 1, 247, "slave_id must be"}, {"function_code", 3, 4, "function_code must be"},
				{"register", 0, 0xFFFF, "register must be"}, {"register_count", 1, 16, "register_count must be"},
			}, append(badPins("pin", "tx", "rx", "de_re"), mistake{"pins.rx", "6", "tx/rx pins"}, mistake{"port", "0", "uart_port must be"})},
			{spiMeter, []span{
				{"host", 2, 3, "host must be"}, {"mode", 0, 3, "mode must be"}, {"frequency_hz", 1, 10_000_000, "frequency_hz must be"},
				{"read_length", 1, 64, "read_length must be"}, {"dummy_bytes", 0, 64, "dummy_bytes must be"}, timeoutSpan,
			}, append(badPins("SPI pins", "mosi", "miso", "sclk", "cs"), mistake{"spi_host", "1", "host must be"})},
			{adcMeter, []span{
				{"adc_unit", 1, 2, "adc_unit must be"}, {"channel", 0, 9, "channel must be"},
				{"atten_db", 0, 12, "atten_db must be"}, {"samples", 1, 32, "samples must be"},
			}, []mistake{{"atten_db", "11", "atten_db must be"}, {"unit", "3", "adc_unit must be"}}},
		} {
			By(fmt.Sprint("trying the fields of ", bus.valid))
			d.expectSpans(readTool, bus.valid, bus.spans...)
			d.expectRejected(readTool, bus.valid, append(bus.mistakes, riskMistake)...)
		}
		d.expectRejected(readTool, draftInput, mistake{"pin", noPin, "invalid GPIO input pin"})
		checkHeap()
	}))

	It("holds each field of an output to its range, and drives nothing from a file that is no manifest for one",
		ID("control-ranges"), Needs(rig.NeedControl), Trials(func(t *step.Trial) {
			d := newDraft(t)

			By("naming a device that has no manifest")
			Expect(drive(t, "bench_absent", "")).To(step.FailWith("ESP_ERR_NOT_FOUND", "bench_absent.json"))
			Expect(drive(t, "../devices/bench_led", "")).To(step.FailWith(invalidArg, "device must be"))

			By("giving it a manifest that is no object, or is for a bus")
			Expect(d.install("[1]").control()).To(step.FailWith(invalidArg, "invalid manifest JSON"))
			checkHeap := t.ExpectNoLeak(wire.Coordinator)
			Expect(d.install(draftOutput.With("protocol", "i2c")).control()).To(step.FailWith("ESP_ERR_NOT_SUPPORTED", "protocol must be"))
			Expect(d.install(draftOutput.Without("risk")).control()).To(step.FailWith(invalidArg, "risk must be"))
			d.expectRejected(controlTool, draftOutput.With("protocol", "ledc_pwm"), mistake{"frequency_hz", "40001", "frequency_hz must be"})
			Expect(t.Effects()).To(BeEmpty())

			By("trying each field")
			const levels, ledc = "must be 0 or 1", "LEDC channel or timer"
			d.expectSpans(controlTool, draftPWM,
				span{"active_level", 0, 1, levels}, span{"safe_level", 0, 1, levels}, span{"default_level", 0, 1, levels},
				span{"max_duration_ms", 0, 30_000, "max_duration_ms must be"}, span{"cooldown_ms", 0, 60_000, "cooldown_ms must be"},
				span{"frequency_hz", 1, 40_000, "frequency_hz must be"}, span{"default_duty_pct", 0, 100, "default_duty_pct must be"},
				span{"ledc_channel", 0, 7, ledc}, span{"ledc_timer", 0, 3, ledc})
			// The controller cannot run as slowly as the least frequency.
			Expect(t.Effects()).To(HaveExactElements(pwm(40_000, 100).On(wire.Coordinator)))
			checkHeap()
		}))
})
