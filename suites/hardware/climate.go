package hardware

import (
	"fmt"
	"math"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// thermometer reads the AHT20 as the monitor does.
func thermometer(t *step.Trial, board wire.Role) tool {
	return tool{t, board, "read_temperature_humidity", `{"local":true}`}
}

// wiredThermometer names some of the wiring, which has a driver of its own read the AHT20.
func wiredThermometer(t *step.Trial) tool {
	return tool{t, wire.Coordinator, "read_temperature_humidity", `{"scl_hz":100000}`}
}

// newClimate is one that the sensor is unlikely to have read before.
func newClimate(t *step.Trial) wire.Climate {
	return wire.Climate{Celsius: float64(t.Rand.IntN(850)) / 10, Humidity: float64(t.Rand.IntN(1000)) / 10}
}

func climatePattern(c wire.Climate) string {
	return fmt.Sprintf(`temperature=%s C,? humidity=%s%%`, tenths(c.Celsius), tenths(c.Humidity))
}

// tenths is the pattern of a value that is rounded to one decimal.
func tenths(value float64) string {
	return regexp.QuoteMeta(fmt.Sprintf("%.1f", math.Round(value*10)/10))
}

func readClimate(c wire.Climate) types.GomegaMatcher { return step.Return(climatePattern(c)) }

// expectNewClimate checks that the tool gives a climate that it has only now been exposed to.
func (c tool) expectNewClimate() step.Reply {
	GinkgoHelper()
	climate := newClimate(c.t)
	c.expose(wire.ProbeRequest{Climate: &climate})
	return c.expect("", readClimate(climate))
}

func readClimateRange(t *step.Trial) {
	tools := []tool{thermometer(t, wire.Sensor), environment(t, wire.Sensor), wiredThermometer(t)}
	for _, climate := range []wire.Climate{
		{Celsius: -40, Humidity: 0},
		{Celsius: 85, Humidity: 100},
		{Celsius: 0, Humidity: 0.1},
		{Celsius: -0.2, Humidity: 99.9},
		{Celsius: -5.26, Humidity: 33.36},
		{Celsius: -5.24, Humidity: 33.34},
		{Celsius: 23.46, Humidity: 66.66},
		{Celsius: 49.94, Humidity: 49.94}, // just under half of full scale, so most bits are set
		newClimate(t),
	} {
		By(fmt.Sprintf("reading %v C and %v%%", climate.Celsius, climate.Humidity))
		for _, tool := range tools {
			tool.expose(wire.ProbeRequest{Climate: &climate})
			tool.expect("", readClimate(climate))
		}
		Expect(t.Send(step.ReadClimate())).To(step.Complete(climatePattern(climate)))
	}
}

func readFaultyClimate(t *step.Trial) {
	unplugged := wire.ProbeRequest{Climate: &wire.Climate{Unplugged: true}}
	uncalibrated, stuck := wire.SensorFaults{ClimateUncalibrated: true}, wire.SensorFaults{ClimateLateMS: 200}

	By("reading it with its wiring named")
	wired := wiredThermometer(t)
	wired.expectNoLeak(func() {
		wired.expose(unplugged)
		wired.expect("", step.FailWith(notFound, "not found"))
		wired.expectNewClimate()
		wired.suffer(uncalibrated)
		wired.expect("", step.FailWith(invalidState, "calibrated"))
		wired.suffer(stuck)
		wired.expect("", step.FailWith(timeout, "Error"))
		for _, late := range []int{20, 38} {
			wired.suffer(wire.SensorFaults{ClimateLateMS: late})
			wired.expectNewClimate()
		}
	})

	By("reading it as the monitor does")
	plain := thermometer(t, wire.Coordinator)
	plain.suffer(uncalibrated)
	plain.expect("", step.FailWith(notFound, "aht="+invalidState))
	plain.suffer(wire.SensorFaults{})
	plain.expectNewClimate()
	plain.expectNoLeak(func() {
		plain.suffer(stuck)
		plain.expect("", step.FailWith(notFound, "aht="+timeout))
		plain.suffer(wire.SensorFaults{})
		plain.expectNewClimate()
		plain.expose(unplugged)
		plain.expect("", fail())
		plain.expect("", step.FailWith(notFound, "aht="+notFound+" sgp30=ESP_OK gy30=ESP_OK"))
		plain.expectNewClimate()
	})
}

var _ = Describe("The temperature and humidity sensor", Needs(rig.NeedSimulation, rig.NeedConsole), func() {
	It("is read to a tenth over its whole range by each of its tools, and not at all while it is faulty", ID("climate"), Via(wire.Sensor),
		FunctionFailure("A temperature or a humidity is misread, or a faulty sensor gives a reading."),
		Trials(func(t *step.Trial) {
			readClimateRange(t)
			readFaultyClimate(t)
		}))
})
