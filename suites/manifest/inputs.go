package manifest

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var (
	spiMeter = withProtocol("spi", `{"mosi":6,"miso":7,"sclk":8,"cs":4}`)
	adcMeter = draftInput.Without("pin").With("protocol", "adc").WithInt("channel", 3)
)

var _ = Describe("A manifest for SPI or a single pin", Needs(rig.NeedConsole, rig.NeedProbe, rig.NeedWholeFirmware), FunctionFailure("A device is not read as its manifest says."), func() {
	// secondUnitPin is channel 2 of the second ADC.
	const secondUnitPin = 13

	It("reads SPI in each mode, an ADC on each unit, and an input with each pull",
		ID("spi-adc-input"), Slow, Pins(dataPin, clockPin, inputPin, analogPin, secondUnitPin), Trials(func(t *step.Trial) {
			d := newDraft(t)
			answerSPI := func(mode int, request, reply []byte) {
				plugInto(t, wire.Coordinator, wire.Peripheral{Bus: wire.BusSPI, Pin: selectPin, Mode: &mode, Request: request, Reply: reply})
			}

			By("reading SPI with the defaults")
			answerSPI(0, nil, []byte{0xA5, 0x5A})
			Expect(d.install(spiMeter).read()).To(endWith("host=2 mode=0 hz=1000000 CS=4 bytes=1 hex=A5"))
			checkHeap := t.ExpectNoLeak(wire.Coordinator)

			By("reading SPI in the other modes, up to the 64 bytes that one transfer holds")
			for mode := 1; mode <= 3; mode++ {
				host, command, reply := 2+mode%2, randomBytes(t, mode), randomBytes(t, 16+14*mode)
				answerSPI(mode, slices.Concat(command, make([]byte, mode)), reply)
				meter := spiMeter.WithInt("host", host).WithInt("mode", mode).WithInt("frequency_hz", 250_000).
					WithJSON("command_bytes", numbers(command)).WithInt("dummy_bytes", mode).WithInt("read_length", len(reply))
				Expect(d.install(meter).read()).To(endWith("host=%d mode=%d hz=250000 CS=4 bytes=%d hex=% X", host, mode, len(reply), []byte(reply)))
			}

			By("refusing SPI commands that are too long")
			Expect(d.install(spiMeter.WithJSON("command_bytes", numbers(make([]byte, 65)))).read()).To(step.FailWith(invalidSize, "command_bytes"))
			Expect(d.install(spiMeter.WithJSON("command_bytes", "[1]").WithInt("dummy_bytes", 64).WithInt("read_length", 64)).read()).
				To(step.FailWith(invalidSize, "too long"))

			By("reading the first ADC with the defaults, and at each attenuation")
			plugInto(t, wire.Coordinator, wire.Peripheral{Bus: wire.BusADC, Pin: analogPin, Samples: []int{0, 10, 20, 31, 4095}})
			for _, meter := range []step.Args{adcMeter, adcMeter.WithInt("atten_db", 2), adcMeter.WithInt("atten_db", 6)} {
				Expect(d.install(meter).read()).To(endWith("unit=1 channel=3 samples=4 raw_avg=15.25 adc=15.250 raw"))
			}

			By("reading the most samples from the second")
			plugInto(t, wire.Coordinator, wire.Peripheral{Bus: wire.BusADC, Pin: secondUnitPin, Samples: []int{4095, 4094}})
			Expect(d.install(adcMeter.WithInt("adc_unit", 2).WithInt("channel", 2).WithInt("samples", 32)).read()).
				To(endWith("unit=2 channel=2 samples=32 raw_avg=4094.50 adc=4094.500 raw"))

			By("reading an input that floats on each pull")
			Expect(d.install(draftInput.WithJSON("pullup", "true").WithJSON("invert", "false")).read()).To(endWith("level=1 raw_level=1"))
			Expect(d.install(draftInput.WithJSON("pulldown", "true").WithJSON("pullup", "false")).read()).To(endWith("level=0 raw_level=0"))
			checkHeap()
		}))

	It("reads the most bytes that SPI's field allows, after a command", ID("spi-longest-read"), Pins(dataPin, clockPin, inputPin, selectPin), Hardening,
		HardeningFailure("An SPI manifest whose fields are all in range cannot be read."),
		Trials(func(t *step.Trial) {
			plugInto(t, wire.Coordinator, wire.Peripheral{Bus: wire.BusSPI, Pin: selectPin, Request: wire.Hex{3}, Reply: wire.Hex{0xA5, 0x5A}})
			Expect(newDraft(t).install(spiMeter.WithJSON("command_bytes", "[3]").WithInt("read_length", 64)).read()).
				To(step.Return("bytes=64 hex=A5 5A FF"))
		}))
})
