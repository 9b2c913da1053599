package hardware

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// plug wires a chip to a pin. It replies only to the very commands that its data sheet gives.
func (c tool) plug(sda, address int, request, reply string) {
	c.expose(wire.ProbeRequest{Peripheral: &wire.Peripheral{
		Bus: wire.BusI2C, Pin: sda, Address: address, Request: wire.Hex(request), Reply: wire.Hex(reply),
	}})
}

// Readings as the chips send them, and what they stand for.
const (
	climateBytes  = "\x18\x80\x00\x06\x00\x00"
	airBytes      = "\xBE\xEF\x92\x00\x00\x81"
	daylightBytes = "\x83\x90"
)

var (
	pluggedClimate  = wire.Climate{Celsius: 25, Humidity: 50}
	pluggedAir      = wire.Air{CO2PPM: 0xBEEF}
	pluggedDaylight = wire.Daylight{Lux: 0x8390 / 1.2}
)

// expectSlowClock checks that a call at a slow clock takes longer, as its bytes must.
func (c tool) expectSlowClock(key string, want types.GomegaMatcher) {
	GinkgoHelper()
	const hertz, twoBytes = 100, 180 * time.Millisecond
	fast := c.expect(step.Args("").WithInt(key, 400000), want)
	slow := c.expect(step.Args("").WithInt(key, hertz), want)
	Expect(slow.Took()-fast.Took()).To(BeNumerically(">", twoBytes), "%s with %s of %d", c.name, key, hertz)
}

// expectLossesNoticed has each of the first messages of a call go unacknowledged in turn.
// The call must then fail or be right, and the next one must be right.
// Before each, prepare sets new values, and returns how to have the driver start from nothing.
func (c tool) expectLossesNoticed(messages int, prepare func(lost int) (step.Args, types.GomegaMatcher)) {
	GinkgoHelper()
	for lost := 1; lost <= messages; lost++ {
		By(fmt.Sprintf("losing message %d of %s", lost, c.name))
		args, right := prepare(lost)
		c.suffer(wire.SensorFaults{LostMessage: lost})
		if reply := c.call(args); !failed(reply) {
			Expect(reply).To(right, "%s with message %d lost", c.name, lost)
		}
		c.suffer(wire.SensorFaults{})
		Expect(c.call(args)).To(right, "%s after message %d was lost", c.name, lost)
	}
}

// renewAll cuts the air sensor's power, and exposes every sensor to new values.
func (c tool) renewAll() (wire.Climate, wire.Air, wire.Daylight) {
	climate, air, daylight := newClimate(c.t), newAir(c.t), newDaylight(c.t)
	c.expose(wire.ProbeRequest{Air: &wire.Air{Unplugged: true}})
	c.expose(wire.ProbeRequest{Climate: &climate, Air: &air, Daylight: &daylight})
	return climate, air, daylight
}

func loseMessagesOfOwnTools(t *step.Trial) {
	climate, light, air := wiredThermometer(t), lightMeter(t), airMeter(t)
	air.expect("", readAir(wire.Air{CO2PPM: 400}))
	air.expectNoLeak(func() {
		climate.expectLossesNoticed(6, func(int) (step.Args, types.GomegaMatcher) {
			want, _, _ := climate.renewAll()
			return "", readClimate(want)
		})
		light.expectLossesNoticed(5, func(int) (step.Args, types.GomegaMatcher) {
			_, _, want := light.renewAll()
			return "", readDaylight(want)
		})
		air.expectLossesNoticed(4, func(lost int) (step.Args, types.GomegaMatcher) {
			_, want, _ := air.renewAll()
			return step.Args("").WithInt("scl_hz", 50000+lost), readAir(want)
		})
	})
}

func loseMessagesOfEnvironment(t *step.Trial) {
	all, plain := environment(t, wire.Coordinator), thermometer(t, wire.Coordinator)
	all.expectLossesNoticed(10, func(lost int) (step.Args, types.GomegaMatcher) {
		climate, air, _ := all.renewAll()
		return step.Args("").WithInt("aht_scl_hz", 50000+lost), And(readClimate(climate), readAir(air))
	})
	plain.expectLossesNoticed(6, func(int) (step.Args, types.GomegaMatcher) {
		plain.expose(wire.ProbeRequest{Climate: &wire.Climate{Unplugged: true}})
		plain.expect("", fail())
		climate := newClimate(t)
		plain.expose(wire.ProbeRequest{Climate: &climate})
		return "", readClimate(climate)
	})
}

var _ = Describe("The sensors' I2C buses", Needs(rig.NeedSimulation, rig.NeedConsole), func() {
	It("go where each sensor's own tool is told, and are refused where they cannot", ID("wiring"),
		FunctionFailure("A sensor's tool ignores the wiring that it is given, or sends the wrong commands."),
		Trials(func(t *step.Trial) {
			const elsewhere = step.Args(`{"sda_gpio":6,"scl_gpio":7}`)
			climate, light, air := wiredThermometer(t), lightMeter(t), airMeter(t)
			stockClimate, stockAir, stockDaylight := climate.renewAll()

			climate.expectNoLeak(func() {
				for _, sensor := range []tool{climate, light, air} {
					By("giving " + sensor.name + " wiring that cannot work")
					sensor.expect(`{"sda_gpio":-1}`, step.FailWith(invalidState, "SDA/SCL"))
					sensor.expect(step.Args("").WithInt("scl_gpio", absentPin), step.FailWith(invalidState, "SDA/SCL"))
					sensor.expect(`{"scl_gpio":7}`, And(step.FailWith(notFound, "not found"), mention("SCL=7")))
					sensor.expect(`{"sda_gpio":6}`, And(step.FailWith(notFound, "not found"), mention("SDA=6")))
					sensor.expect(`{"i2c_port":2}`, step.FailWith(invalidArg, "Error"))
					sensor.expect(`{"scl_hz":0}`, step.FailWith(invalidArg, "Error"))
				}
				for _, sensor := range []tool{climate, light} {
					sensor.expect(`{"sda_gpio":6,"scl_gpio":6}`, step.FailWith(invalidState, "SDA/SCL"))
					for _, args := range []step.Args{`{"address":57}`, `{"addr":36}`, `{"address":312}`, `{"address":291}`} {
						sensor.expect(args, step.FailWith(invalidArg, "address must be"))
					}
				}

				By("reading the climate elsewhere")
				climate.plug(6, 0x38, "\xBA\xE1\x08\x00\xAC\x33\x00", climateBytes)
				climate.expect(elsewhere, And(readClimate(pluggedClimate), mention("SDA=6 SCL=7 addr=0x38")))
				climate.expectSlowClock("scl_hz", readClimate(stockClimate))
				for _, args := range []step.Args{`{"sda_gpio":21}`, `{"scl_gpio":18}`, `{"i2c_port":1}`, `{"address":56}`} {
					tool{t: t, board: wire.Coordinator, name: climate.name}.expect(args, readClimate(stockClimate))
				}

				By("reading the light elsewhere")
				light.expect(`{"address":92}`, step.FailWith(notFound, "0x5c"))
				light.plug(6, 0x5C, "\x01\x07\x20", daylightBytes)
				light.expect(elsewhere.WithInt("address", 0x5C), And(readDaylight(pluggedDaylight), mention("SDA=6 SCL=7 addr=0x5c")))
				light.expectSlowClock("scl_hz", readDaylight(stockDaylight))
			})

			By("reading the air elsewhere, changing one thing at a time")
			air.plug(6, 0x58, "\x20\x03\x20\x08", airBytes)
			air.expect("", And(readAir(stockAir), mention("SDA=14 SCL=15")))
			air.expect(`{"scl_gpio":7}`, step.FailWith(notFound, "SCL=7"))
			air.expectSlowClock("scl_hz", readAir(stockAir))
			air.expect(`{"scl_hz":100,"sda_gpio":6}`, And(readAir(pluggedAir), mention("SDA=6 SCL=15")))
			air.expect(`{"i2c_port":-1}`, readAir(stockAir))

			By("reading the others while the air sensor keeps its own port")
			air.expect("", readAir(stockAir))
			climate.expect("", readClimate(stockClimate))
			light.expect("", readDaylight(stockDaylight))
		}))

	It("go where read_environment is told, and come back when it is not", ID("environment-wiring"),
		FunctionFailure("The tool read_environment ignores the wiring that it is given, or sends the wrong commands."),
		Trials(func(t *step.Trial) {
			all := environment(t, wire.Coordinator)
			climate, air, _ := all.renewAll()
			stock := And(readClimate(climate), readAir(air))
			all.plug(6, 0x38, "\xBA\xBE\x08\x00\xAC\x33\x00", climateBytes)
			all.plug(8, 0x58, "\x20\x03\x20\x08", airBytes)
			all.expect("", stock)

			// Each differs from the stock wiring in one thing, which a driver that keeps its buses must notice.
			all.expectNoLeak(func() {
				for _, row := range []struct {
					args step.Args
					want types.GomegaMatcher
				}{
					{`{"aht_sda_gpio":6}`, And(readClimate(pluggedClimate), readAir(air))},
					{`{"sgp30_sda_gpio":8}`, And(readClimate(climate), readAir(pluggedAir))},
					{`{"aht_scl_gpio":7}`, And(step.FailWith(notFound, "AHT20"), mention("SDA=21 SCL=7"))},
					{`{"sgp30_scl_gpio":9}`, And(step.FailWith(notFound, "SGP30"), mention("SDA=14 SCL=9"))},
					{`{"aht_scl_gpio":21}`, step.FailWith(invalidArg, "AHT20")},
					{`{"aht_i2c_port":2}`, step.FailWith(invalidArg, "AHT20")},
					{`{"sgp30_i2c_port":0}`, step.FailWith(invalidState, "SGP30")},
					{`{"aht_scl_hz":0}`, step.FailWith(invalidArg, "AHT20")},
					{`{"sgp30_scl_hz":0}`, step.FailWith(invalidArg, "SGP30")},
					{`{"gy30_sda_gpio":12}`, step.FailWith(invalidArg, "GY-30")},
					{`{"gy30_scl_gpio":22}`, step.FailWith(invalidArg, "GY-30")},
					{`{"gy30_addr":36}`, step.FailWith(invalidArg, "0x23 or 0x5C")},
					{`{"bh1750_addr":93}`, step.FailWith(invalidArg, "0x23 or 0x5C")},
					{`{"gy30_addr":92}`, Not(step.FailWith(invalidArg, ""))},
				} {
					all.expect(row.args, row.want)
					all.expect("", stock)
				}
			})

			By("reading them as the monitor does, after they were wired elsewhere")
			all.expect(`{"aht_sda_gpio":6,"sgp30_sda_gpio":8}`, readClimate(pluggedClimate))
			thermometer(t, wire.Coordinator).expect("", readClimate(climate))
			all.expect("", stock)
		}))

	It("never give a wrong reading when a message is lost, and a right one next time", ID("lost-message"),
		FunctionFailure("A reading is made up when an I2C message fails, or its tool does not recover."),
		Trials(func(t *step.Trial) {
			loseMessagesOfEnvironment(t)

			By("unplugging the air sensor, so that read_environment gives up both ports")
			all := environment(t, wire.Coordinator)
			all.expose(wire.ProbeRequest{Air: &wire.Air{Unplugged: true}})
			all.expect(`{"aht_scl_hz":50000}`, step.FailWith(notFound, "SGP30"))
			all.expose(wire.ProbeRequest{Air: &wire.Air{CO2PPM: 400}})

			loseMessagesOfOwnTools(t)
		}))
})
