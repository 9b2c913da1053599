package hardware

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// These are a few calls each, so they share one boot. None relies on another.
var _ = Describe("The drivers", Ordered, ContinueOnFailure, Hardening,
	Needs(rig.NeedSimulation, rig.NeedConsole, rig.NeedSensor, rig.NeedControl), func() {
		It("read a temperature of a tenth of a degree below zero", ID("climate-below-zero"),
			FunctionFailure("A temperature of -0.1 C is taken for a missing sensor."),
			Trials(func(t *step.Trial) {
				sensor, climate := thermometer(t, wire.Sensor), wire.Climate{Celsius: -0.1, Humidity: 80}
				sensor.expose(wire.ProbeRequest{Climate: &climate})
				sensor.expect("", readClimate(climate))
			}))

		It("start the air sensor again after it has been unplugged", ID("air-plugged-in-again"),
			FunctionFailure("An air sensor that has lost power reads clean air from then on."),
			Trials(func(t *step.Trial) {
				meter := airMeter(t)
				meter.expectAir(wire.Air{CO2PPM: 400})
				meter.expose(wire.ProbeRequest{Air: &wire.Air{Unplugged: true}})
				t.Pause(airInterval)
				meter.expect("", fail())
				meter.expectAir(wire.Air{CO2PPM: 1800, TVOCPPB: 250})
			}))

		It("give the light level in read_environment, and an error while its sensor is unplugged", ID("daylight-in-environment"),
			FunctionFailure("The light level of read_environment is not what the sensor measures."),
			Trials(func(t *step.Trial) {
				all := environment(t, wire.Sensor)
				all.expectDaylight(wire.Daylight{Lux: 300})
				all.expectDaylight(newDaylight(t))
				all.expose(wire.ProbeRequest{Daylight: &wire.Daylight{Unplugged: true}})
				all.expect("", And(fail(), mention("BH1750")))
			}))

		It("read light and air quality on the Sensor, beside its monitor", ID("tools-beside-monitor"),
			FunctionFailure("The tools for light and air quality fail on the board that has the sensors."),
			Trials(func(t *step.Trial) {
				awaitBroadcast(t, "")
				tool{t: t, board: wire.Sensor, name: "read_light_level"}.expectDaylight(newDaylight(t))
				tool{t: t, board: wire.Sensor, name: "read_air_quality"}.expectAir(newAir(t))
			}))

		It("use the sonar when read_presence is given its pins", ID("presence-by-distance"),
			FunctionFailure("The tool read_presence ignores the sonar's pins, and answers from another sensor."),
			Trials(func(t *step.Trial) {
				presence := tool{t, wire.Sensor, "read_presence", sonarWiring}
				presence.expose(wire.ProbeRequest{Obstacle: &wire.Obstacle{DistanceCM: 40}})
				presence.expectPings("", 5, And(say("present=true"), measure(40)))
			}))

		It("still move the servo after its pin has been read", ID("servo-after-read"),
			FunctionFailure("The servo no longer moves once its pin has been read, though its tool reports success."),
			Trials(func(t *step.Trial) {
				servo := onControl(t, "servo_write")
				servo.expectPulse(`{"angle":45}`, say("45 degrees"), 1000)
				disconnect(t, wire.ServoPin)
				Expect(servo.call(`{"angle":90}`)).To(say("90 degrees"))
				Expect(t.Effects()).To(ContainElement(step.Pulse(1500)), "the servo must move")
			}))

		It("play a tone as long and as loud as the tool's description says, unless told", ID("tone-defaults"),
			FunctionFailure("A tone with no arguments is not the one that the model is told of."),
			Trials(func(t *step.Trial) {
				onControl(t, speaker(t).name).expect("", say("440Hz 400ms volume=25%%"), tone(speakerPin, 440, 25))
			}))

		It("hold a tone's negative volume or length to the sandbox's limits", ID("tone-negative"),
			HardeningFailure("A negative volume or length gets a tone past the sandbox's limits."),
			Trials(func(t *step.Trial) {
				reply := t.ConsoleWithin(10*time.Second, wire.Control, step.ToolLine(speaker(t).name, `{"volume_pct":-1,"duration_ms":-1}`))
				Expect(reply).NotTo(step.Return(`\b\d{5,}ms|volume=(8[1-9]|9\d|100)%`))
			}))
	})
