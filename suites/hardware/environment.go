package hardware

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/event"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// monitorRest is how long the Sensor's monitor sleeps between two readings.
const monitorRest = 3 * time.Second

func environment(t *step.Trial, board wire.Role) tool {
	return tool{t: t, board: board, name: "read_environment"}
}

// broadcast is the Sensor's log of an ESP-NOW frame, which no instrument receives.
var broadcast = regexp.MustCompile(`(\d+) bytes: (env:.*)`)

// awaitBroadcast waits for a frame that matches a pattern.
func awaitBroadcast(t *step.Trial, pattern string) *event.Event {
	return t.FromNow().Within(2*monitorRest).Line(wire.Sensor, regexp.MustCompile(`bytes: env:.*`+pattern))
}

// expectMonitored exposes the Sensor to new values, and waits for them in a broadcast and in telemetry.
func expectMonitored(t *step.Trial) *event.Event {
	GinkgoHelper()
	climate, air := newClimate(t), newAir(t)
	telemetry := t.FromNow().Within(2 * monitorRest)
	t.Probe(wire.Sensor, wire.ProbeRequest{Climate: &climate, Air: &air})
	frame := awaitBroadcast(t, fmt.Sprintf(`co2=%d,.*temp_x10=%v,.*hum_x10=%v,`,
		air.CO2PPM, math.Round(climate.Celsius*10), math.Round(climate.Humidity*10)))
	topic := wire.NodeTelemetry(t.Board(wire.Sensor).Identity().NodeID)
	message := telemetry.Message(topic, step.Fields{"co2": strconv.Itoa(air.CO2PPM), "tvoc": strconv.Itoa(air.TVOCPPB)})
	Expect(message.Get("temp").Num).To(Equal(climate.Celsius), "temp in telemetry")
	Expect(message.Get("humidity").Num).To(Equal(climate.Humidity), "humidity in telemetry")
	return frame
}

var _ = Describe("The three sensors together", Needs(rig.NeedSimulation), func() {
	It("are read in one call, which says while the air sensor warms up", ID("environment"), Needs(rig.NeedConsole),
		FunctionFailure("The readings of read_environment are stale, or not marked as warming up."),
		Trials(func(t *step.Trial) {
			all, first := environment(t, wire.Coordinator), newAir(t)

			By("reading them for the first time")
			all.expose(wire.ProbeRequest{Air: &first})
			reply := all.expectNewClimate()
			Expect(reply).To(And(readAir(first), mention("warming_up=true")))
			Expect(reply).To(step.Return(`HW0 SDA=21 SCL=18\b.*HW1 SDA=14 SCL=15\b.*SDA=11 SCL=12\b`))
			Expect(reply.Took()).To(BeNumerically(">", airInterval), "the first measurement of air is due after a second")
			started := reply.From

			By("reading them again within the second")
			all.expose(wire.ProbeRequest{Air: new(newAir(t))})
			t.PauseUntil(reply.To + margin/2) // the air was measured before the light, and is next after the climate
			Expect(all.expectNewClimate()).To(readAir(first))

			By("reading the ends of the air sensor's range")
			all.expectNoLeak(func() {
				all.expectAir(wire.Air{CO2PPM: 60000, TVOCPPB: 60000})
				all.expectAir(wire.Air{CO2PPM: 400})
			})

			By("reading them as the monitor does, which must not start the warm-up again")
			thermometer(t, wire.Coordinator).expectNewClimate()

			By("reading them on either side of the end of the warm-up")
			t.PauseUntil(started + airWarmUp - margin)
			all.expect("", mention("warming_up=true"))
			Expect(all.expectAir(newAir(t))).NotTo(mention("warming_up=true"))

			By("damaging the air sensor's readings")
			all.readDamagedAir()

			By("reading them while the climate sensor is busy, uncalibrated and unplugged")
			all.suffer(wire.SensorFaults{ClimateLateMS: 200})
			all.expect("", step.FailWith(timeout, "AHT20"))
			all.suffer(wire.SensorFaults{ClimateUncalibrated: true})
			all.expect(`{"aht_scl_hz":50000}`, step.FailWith(invalidState, "AHT20"))
			all.expose(wire.ProbeRequest{Climate: &wire.Climate{Unplugged: true}, Faults: &wire.SensorFaults{}})
			all.expect("", step.FailWith(notFound, "AHT20"))
			Expect(all.expectNewClimate()).To(mention("warming_up=true"))
		}))

	It("are broadcast every three seconds and published, each apart from the others' faults", ID("monitor"),
		Needs(rig.NeedSensor), Lasts(time.Minute),
		FunctionFailure("The Sensor's broadcasts or telemetry are wrong, or do not recover after a sensor is plugged in again."),
		Trials(func(t *step.Trial) {
			By("waiting for the air sensor to warm up")
			t.FromNow().Within(airWarmUp).Line(wire.Sensor, regexp.MustCompile(`bytes: env:.*warmup=0`))

			By("exposing it to new values")
			frame := expectMonitored(t)
			groups := broadcast.FindStringSubmatch(frame.Line.Text)
			Expect(groups[1]).To(Equal(strconv.Itoa(len(groups[2])+1)), "a frame is its text and a zero byte")
			Expect(groups[2]).To(ContainSubstring("warmup=0"))
			last := awaitBroadcast(t, "")
			Expect(awaitBroadcast(t, "").At-last.At).To(BeNumerically("~", monitorRest+margin, margin), "the time between broadcasts")

			By("unplugging the air sensor")
			t.Probe(wire.Sensor, wire.ProbeRequest{Climate: &wire.Climate{Celsius: -12.5, Humidity: 7}, Air: &wire.Air{Unplugged: true}})
			awaitBroadcast(t, `co2=-1,.*temp_x10=-125,.*hum_x10=70,`)
			thermometer(t, wire.Sensor).expect("", say("aht=ESP_OK sgp30=%s", notFound))

			By("plugging it in again, and unplugging the climate sensor")
			t.Probe(wire.Sensor, wire.ProbeRequest{Climate: &wire.Climate{Unplugged: true}, Air: &wire.Air{CO2PPM: 777}})
			awaitBroadcast(t, `co2=777,.*temp_x10=-1,.*hum_x10=-1,.*warmup=1`)
			expectMonitored(t)

			By("damaging the air sensor's readings")
			t.Probe(wire.Sensor, wire.ProbeRequest{Faults: &wire.SensorFaults{AirBadByte: 5}})
			awaitBroadcast(t, `co2=-1,`)
			t.Probe(wire.Sensor, wire.ProbeRequest{Faults: &wire.SensorFaults{}})

			By("taking the buses' pins away, by reading every pin")
			Expect(t.Tool(wire.Sensor, "gpio_read_all", "")).To(step.Return(`21=`))
			expectMonitored(t)
		}))
})
