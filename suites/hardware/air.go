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

// The SGP30's data sheet asks for these.
const (
	airInterval = time.Second
	airWarmUp   = 15 * time.Second
)

// margin keeps a call clear of a limit in time. It covers a line's way through the console.
const margin = 400 * time.Millisecond

func airMeter(t *step.Trial) tool {
	return tool{t: t, board: wire.Coordinator, name: "read_air_quality"}
}

func newAir(t *step.Trial) wire.Air {
	return wire.Air{CO2PPM: 401 + t.Rand.IntN(59000), TVOCPPB: 1 + t.Rand.IntN(59000)}
}

func readAir(air wire.Air) types.GomegaMatcher {
	return step.Return(fmt.Sprintf(`CO2eq=%d ppm,? TVOC=%d ppb`, air.CO2PPM, air.TVOCPPB))
}

// expectAir checks that the tool gives some air, once the sensor can be asked again.
func (c tool) expectAir(air wire.Air) step.Reply {
	GinkgoHelper()
	c.expose(wire.ProbeRequest{Air: &air})
	c.t.Pause(airInterval)
	return c.expect("", readAir(air))
}

func readAirRange(t *step.Trial) {
	const remaining = `([\d.]+) s remaining`
	meter, first := airMeter(t), newAir(t)
	twin := tool{t: t, board: wire.Coordinator, name: "sgp30_read_air_quality"}

	By("reading it for the first time")
	meter.expose(wire.ProbeRequest{Air: &first})
	reply := meter.expect("", And(readAir(first), mention("warming up"), Not(mention("cached"))))
	Expect(reply.Took()).To(BeNumerically("~", airInterval+margin/2, margin/2), "the first measurement is due after a second")
	Expect(step.Number(remaining, reply.Text)).To(BeNumerically("~", 14, 0.11))
	started := reply.From

	By("reading it again within the second")
	meter.expose(wire.ProbeRequest{Air: new(newAir(t))})
	t.PauseUntil(reply.To + airInterval - margin)
	twin.expect("", And(readAir(first), mention("cached")))

	meter.expectNoLeak(func() {
		for _, air := range []wire.Air{{CO2PPM: 400}, {CO2PPM: 60000, TVOCPPB: 60000}, {CO2PPM: 0x1FF, TVOCPPB: 0x80}} {
			By(fmt.Sprintf("reading %d ppm and %d ppb", air.CO2PPM, air.TVOCPPB))
			reply = twin.expectAir(air)
			Expect(reply).NotTo(mention("cached"))
			Expect(step.Number(remaining, reply.Text)).To(BeNumerically("~", (started + airWarmUp - reply.From).Seconds(), 0.2))
		}
	})

	By("reading it on either side of the end of its warm-up")
	t.PauseUntil(started + airWarmUp - margin)
	meter.expect("", mention("warming up"))
	warm := newAir(t)
	Expect(meter.expectAir(warm)).NotTo(Or(mention("warming up"), mention("cached")))
	meter.expect("", And(readAir(warm), mention("cached"), Not(mention("warming up"))))

	By("reading it on another port, which starts it anew")
	meter.expose(wire.ProbeRequest{Air: &first})
	reply = meter.expect(`{"i2c_port":0}`, And(readAir(first), Not(mention("cached"))))
	Expect(step.Number(remaining, reply.Text)).To(BeNumerically("~", 14, 0.11))
}

// readDamagedAir damages each byte of the sensor's readings in turn, and then none.
func (c tool) readDamagedAir() {
	GinkgoHelper()
	for bad := 1; bad <= 6; bad++ {
		c.suffer(wire.SensorFaults{AirBadByte: bad})
		if bad == 1 {
			c.t.Pause(airInterval) // for the last sound reading to leave the cache
		}
		Expect(c.call("")).To(step.FailWith(invalidCRC, "SGP30"), "%s with byte %d damaged", c.name, bad)
	}
	c.suffer(wire.SensorFaults{})
	c.expectAir(newAir(c.t))
}

var _ = Describe("The air quality sensor", Needs(rig.NeedSimulation, rig.NeedConsole), func() {
	It("is asked once a second at most, warms up for 15 s, and is read over its whole range unless it is faulty", ID("air"),
		FunctionFailure("Air quality is misread, stale, damaged, or not marked as cached or warming up."),
		Trials(func(t *step.Trial) {
			meter := airMeter(t)
			meter.expose(wire.ProbeRequest{Air: &wire.Air{Unplugged: true}})
			meter.expect("", step.FailWith(notFound, "SGP30"))
			readAirRange(t)
			meter.expect("", step.Return("")) // back on its own port
			meter.expectNoLeak(meter.readDamagedAir)
		}))
})
