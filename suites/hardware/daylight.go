package hardware

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/board"
	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

func lightMeter(t *step.Trial) tool {
	return tool{t: t, board: wire.Coordinator, name: "read_light_level"}
}

func newDaylight(t *step.Trial) wire.Daylight {
	return wire.Daylight{Lux: float64(1 + t.Rand.IntN(54000))}
}

func readDaylight(daylight wire.Daylight) types.GomegaMatcher {
	counts := board.LightCounts(daylight.Lux)
	return step.Return(fmt.Sprintf(`\b%s lux \(?raw=%d\b`, tenths(float64(counts)/board.CountsPerLux), counts))
}

func (c tool) expectDaylight(daylight wire.Daylight) {
	GinkgoHelper()
	c.expose(wire.ProbeRequest{Daylight: &daylight})
	c.expect("", readDaylight(daylight))
}

var _ = Describe("The light sensor", Needs(rig.NeedSimulation, rig.NeedConsole), func() {
	It("is read from darkness to saturation, and gives an error while it is unplugged", ID("daylight"),
		FunctionFailure("The light level is misread."),
		Trials(func(t *step.Trial) {
			meter := lightMeter(t)
			meter.expectNoLeak(func() {
				// The first two fill one byte and spill into the next, and the third sets the top bit.
				for _, lux := range []float64{212.5, 213.3, 27306.7, 0, 0.8, 100000, newDaylight(t).Lux} {
					By(fmt.Sprintf("reading %v lux", lux))
					meter.expectDaylight(wire.Daylight{Lux: lux})
				}
				By("unplugging it, and plugging it in again")
				meter.expose(wire.ProbeRequest{Daylight: &wire.Daylight{Unplugged: true}})
				meter.expect("", And(step.FailWith(notFound, "not found"), mention("0x23")))
				meter.expectDaylight(newDaylight(t))
			})
		}))
})
