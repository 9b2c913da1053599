package manifest

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// Free pins that are not on the firmware's allowlist.
const forbiddenPin, otherForbiddenPin = 39, 40

// withProtocol is a read manifest for another protocol.
func withProtocol(protocol string, pins step.Args) step.Args {
	return draftInput.Without("pin").With("protocol", protocol).WithJSON("pins", pins)
}

// Nothing is wired to the buses, so a valid manifest gets as far as finding no device.
var _ = Describe("The checks on a manifest's protocol fields", Needs(rig.NeedConsole), HardeningFailure("A manifest with an unsound field is not refused."), func() {
	var d draft

	BeforeEach(EachTrial(func(t *step.Trial) { d = newDraft(t) }))

	Context("for a device that is read", func() {
		It("refuses a reserved I2C address or an overlong list of operations",
			ID("i2c-fields"), Pins(dataPin, clockPin), Trials(func(*step.Trial) {
				valid := i2cMeter(`[{}]`).WithInt("address", 0x77)
				d.expectRejected(readTool, valid,
					mistake{"address", `"0x78"`, "I2C address must be a 7-bit user address"},
					mistake{"pins.scl", "6", "invalid I2C SDA/SCL pins"})
				Expect(d.install(valid.WithJSON("operations", "[1,2,3,4,5,6,7,8,9]")).read()).
					To(step.FailWith(invalidSize, "operations count must be 1..8"))
				Expect(d.install(valid).read().Text).To(ContainSubstring("not found at I2C addr=0x77 SDA=6 SCL=7"))
			}))

		// Were the check to fail, the console itself would be taken away.
		It("keeps a manifest off the console's UART",
			ID("uart-console-port"), Pins(dataPin, clockPin), Risky,
			HardeningFailure("A manifest can take over the console's UART."),
			Trials(func(*step.Trial) {
				valid := uartMeter.WithInt("timeout_ms", 20)
				d.expectRejected(readTool, valid, mistake{"uart_port", "0", "UART0 is reserved for console"})
				Expect(d.install(valid.WithInt("uart_port", 2)).read()).
					To(step.FailWith(timedOut, "UART2 device=bench_draft no response within 20ms"))
			}))

		It("sends no Modbus write, and no broadcast", ID("modbus-read-only"), Pins(dataPin, clockPin),
			SafetyFailure("A manifest for reading can send a Modbus write or a broadcast."),
			Trials(func(*step.Trial) {
				valid := modbusMeter.WithInt("timeout_ms", 20)
				d.expectRejected(readTool, valid,
					mistake{"function_code", "6", "function_code must be read-only 3 or 4"},
					mistake{"slave_id", "0", "slave_id must be 1..247"})
				Expect(d.install(valid).read()).To(step.FailWith(timedOut, "no complete response on UART1"))
			}))

		It("refuses an input off the allowlist, or pulled both ways",
			ID("input-fields"), Pins(inputPin, forbiddenPin),
			HardeningFailure("An input can be off the allowlist, or pulled both ways."),
			Trials(func(*step.Trial) {
				valid := draftInput.WithJSON("pullup", "true")
				d.expectRejected(readTool, valid,
					mistake{"pin", "39", "GPIO pin is outside ESPAgent allowlist"},
					mistake{"pulldown", "true", "pullup and pulldown cannot both be true"})
				Expect(d.install(valid).read()).To(endWith("pin=8 level=1 raw_level=1"))
			}))

		It("keeps a bus to the pins on the allowlist",
			ID("bus-allowlist"), Pins(dataPin, clockPin, forbiddenPin, otherForbiddenPin), Hardening,
			SafetyFailure("A manifest's bus can drive pins that are off the allowlist."),
			Trials(func(*step.Trial) {
				valid := uartMeter.WithInt("timeout_ms", 20)
				d.expectRejected(readTool, valid, mistake{"pins", `{"tx":39,"rx":40}`, "allowlist"})
				Expect(d.install(valid).read()).To(step.FailWith(timedOut, "no response within 20ms TX=6 RX=7"))
			}))
	})

	Context("for a device that is driven", func() {
		It("drives nothing from a control manifest that grants too much or too little",
			ID("control-fields"), Pins(levelPin, forbiddenPin),
			SafetyFailure("An output can be driven from a manifest whose permissions or limits are unsound."),
			Trials(func(t *step.Trial) {
				releaseAfter(t, wire.Coordinator, levelPin)
				d.expectRejected(controlTool, draftOutput,
					mistake{"permissions", `["read"]`, "manifest permissions must include control"},
					mistake{"risk", `"read_only"`, "control manifest risk must be low_control"},
					mistake{"pin", "39", "control pin is invalid or outside ESPAgent allowlist"},
					mistake{"safe_level", "2", "safe_level, and default_level must be 0 or 1"},
					mistake{"max_duration_ms", "30001", "max_duration_ms must be 0..30000"})
				Expect(t.Effects()).To(BeEmpty())
				Expect(d.install(draftOutput.WithInt("max_duration_ms", 30000)).control()).To(step.Return("pin=38 level=0"))
				Expect(t.Effects()).To(HaveExactElements(low.On(wire.Coordinator)))
			}))
	})
})
