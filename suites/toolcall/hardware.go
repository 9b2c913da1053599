package toolcall

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// unlistedPin is free on the board, but not on the firmware's allowlist.
const unlistedPin = 39

func pinHigh(pin int) step.Args { return step.WritePin(pin, 1).Args }

// The tools are run from the console, with tool_exec, so these run on a stock image.
var _ = Describe("A board's hardware tools", FunctionFailure("A hardware tool does not do what it is asked."), func() {
	Context("when called on the board that has the hardware", func() {
		It("shows the colour and brightness asked for on the board's own light",
			ID("local-light"), Needs(rig.NeedControl), Timed, Trials(func(t *step.Trial) {
				reply := t.Tool(wire.Control, "ws2812_set", `{"r":255,"g":0,"b":100,"brightness":51}`)
				Expect(reply).To(step.Return(`set to RGB\(255,0,100\) brightness=51`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(51, 0, 20)))
				t.Measure(reply)
			}))

		It("reads the board's own sensor", ID("local-reading"), Needs(rig.NeedSensor), Trials(func(t *step.Trial) {
			reading := t.FreshClimate()
			reply := t.Tool(wire.Sensor, "read_temperature_humidity", "")
			Expect(reply).To(step.Return(reading))
		}))

		It("reads the level that is applied to a pin",
			ID("pin-read"), Needs(rig.NeedSensor, rig.NeedProbe), Pins(step.SparePin), Trials(func(t *step.Trial) {
				readAt := func(level int) step.Reply {
					t.SetInput(wire.Sensor, step.SparePin, level)
					return t.Tool(wire.Sensor, "gpio_read", step.Args("").WithInt("pin", step.SparePin))
				}
				Expect(readAt(1)).To(step.Return(`GPIO 4 is HIGH`))
				Expect(readAt(0)).To(step.Return(`GPIO 4 is LOW`))
			}))
	})

	Context("when called on the Coordinator", func() {
		It("has Control, not the Coordinator, run a tool that drives an output",
			ID("forwarded"), Via(wire.Control),
			FunctionFailure("A tool that drives an output does not reach Control."),
			Trials(func(t *step.Trial) {
				outcome := step.OutcomeIn(t.Tool(wire.Coordinator, "set_status_light", `{"color":"cyan"}`).Text)
				Expect(outcome).To(step.BeQueued())
				Expect(t.Past().Executed(wire.Control, outcome.CommandID)).To(step.Complete(`set to cyan`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 180, 255)))
			}))

		It("keeps a call marked local on the Coordinator's own light",
			ID("kept-local"), Needs(rig.NeedConsole),
			FunctionFailure("A call marked local does not stay on the Coordinator."),
			Trials(func(t *step.Trial) {
				Expect(t.Tool(wire.Coordinator, "set_status_light", `{"color":"purple","local":true}`)).To(step.Return(`set to purple`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(180, 0, 255).On(wire.Coordinator)))
			}))
	})

	Context("when asked for more than an output allows", Needs(rig.NeedControl), func() {
		It("names the argument that is missing, mistyped or out of range",
			ID("bad-arguments"), Pins(step.SparePin),
			HardeningFailure("A tool does not refuse a bad argument by name."),
			Trials(func(t *step.Trial) {
				By("calling with each mistake")
				write := func(args step.Args) step.Reply { return t.Tool(wire.Control, "gpio_write", args) }
				Expect(write(`{"pin":"4","state":1}`)).To(step.FailWith(invalidArg, "'pin' required"))
				Expect(write(`{"pin":4}`)).To(step.FailWith(invalidArg, "'state' required"))
				Expect(write(`{"pin":4,"state":2}`)).To(step.FailWith(invalidArg, "state must be 0 or 1"))
				Expect(t.Effects()).To(BeEmpty())

				By("calling with no mistake")
				Expect(write(`{"pin":4,"state":0}`)).To(step.Return(`GPIO 4 set LOW`))
				Expect(t.Effects()).To(HaveExactElements(step.Level(step.SparePin, 0)))
			}))

		It("turns the servo as far as 180 degrees, and no further",
			ID("servo-range"), Pins(wire.ServoPin),
			SafetyFailure("The servo is not held to its range of 180 degrees."),
			Trials(func(t *step.Trial) {
				Expect(t.Tool(wire.Control, "servo_write", `{"angle":181}`)).To(step.FailWith(invalidArg, "angle must be 0-180"))
				Expect(t.Tool(wire.Control, "servo_write", `{"angle":180}`)).To(step.Return(`set to 180 degrees`))
				Expect(t.Effects()).To(HaveExactElements(step.Pulse(2500)))
			}))

		It("drives neither a USB pin nor one off the allowlist",
			ID("pin-allowlist"), Pins(step.SparePin, 19, unlistedPin),
			SafetyFailure("A tool can drive a pin that is off the allowlist."),
			Trials(func(t *step.Trial) {
				By("writing to the two forbidden pins")
				Expect(t.Tool(wire.Control, "gpio_write", pinHigh(19))).To(step.FailWith(invalidArg, "reserved for ESP32-S3 USB"))
				Expect(t.Tool(wire.Control, "gpio_write", pinHigh(unlistedPin))).
					To(step.FailWith(invalidArg, "pin 39 is not in allowed list"))

				By("writing to a pin on the allowlist")
				t.Cleanup(func() { t.Tool(wire.Control, "gpio_write", step.WritePin(step.SparePin, 0).Args) })
				Expect(t.Tool(wire.Control, "gpio_write", pinHigh(step.SparePin))).To(step.Return(`GPIO 4 set HIGH`))
				Expect(t.Effects()).To(HaveExactElements(step.Level(step.SparePin, 1)))
			}))

		It("holds the light's tools to the allowlist too",
			ID("light-allowlist"), Pins(unlistedPin), Hardening,
			SafetyFailure("The light's tools can drive a pin that is off the allowlist."),
			Trials(func(t *step.Trial) {
				red := step.Args(`{"r":9,"g":0,"b":0}`)
				t.Cleanup(func() {
					t.Tool(wire.Control, "ws2812_set", red)
					t.Effects() // or the next trial to use the light would see it let go of the other pin
				})
				Expect(t.Tool(wire.Control, "ws2812_set", red.WithInt("pin", unlistedPin))).To(step.FailWith(invalidArg, "39"))
				Expect(t.Tool(wire.Control, "ws2812_set", red.WithInt("pin", wire.StatusLightPin))).To(step.Return(`GPIO 48`))
				Expect(t.Effects()).To(HaveExactElements(step.Light(9, 0, 0)))
			}))
	})
})
