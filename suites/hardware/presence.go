package hardware

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const triggerPin = 6

const sonarWiring = step.Args(`{"confirmed":true,"trig_gpio":6,"echo_gpio":7}`)

// measure matches a distance to within a millimetre or two, as a loop that polls can time an echo.
func measure(cm float64) types.GomegaMatcher {
	return WithTransform(func(r step.Reply) float64 { return step.Number(`distance_cm=([\d.]+)`, r.Text) }, BeNumerically("~", cm, 0.21))
}

// expectPings calls the sonar, and checks that it sent so many pulses on its trigger, and did nothing else.
func (c tool) expectPings(args step.Args, pings int, want types.GomegaMatcher) step.Reply {
	GinkgoHelper()
	reply := c.call(args)
	Expect(reply).To(want, "%s %s", c.name, args)
	low, high := step.Level(triggerPin, 0).On(c.board), step.Level(triggerPin, 1).On(c.board)
	levels := append([]step.Effect{low}, slices.Repeat([]step.Effect{high, low}, pings)...)
	Expect(slices.Compact(c.t.Effects())).To(HaveExactElements(levels), "%s %s", c.name, args)
	return reply
}

var _ = Describe("The sensors of presence", Needs(rig.NeedSimulation, rig.NeedSensor), func() {
	It("tell someone from nobody by a pin, when asked and every second", ID("presence-pin"),
		FunctionFailure("Presence is misread from its pin, or read from a pin that is off the allowlist."),
		Trials(func(t *step.Trial) {
			presence := tool{t, wire.Sensor, "read_presence", `{"confirmed":true}`}
			presence.expect("", say("present=false")) // with no sensor on the pin
			var logged []time.Duration
			for level, want := range []string{"present=false level=LOW", "present=true level=HIGH"} {
				By("applying " + want)
				t.SetInput(wire.Sensor, step.PresencePin, level)
				t.SetInput(wire.Sensor, step.SparePin, 1-level)
				presence.expect("", say("GPIO%d -> %s", step.PresencePin, want))
				presence.expect(step.Args("").WithInt("out_gpio", step.SparePin), say("GPIO%d -> present=%t", step.SparePin, level == 0))
				for watch := t.FromNow(); len(logged) < 2*(level+1); {
					logged = append(logged, watch.Line(wire.Sensor, regexp.MustCompile(`(?i)monitor.*`+want)).At)
				}
			}
			Expect(logged[1]-logged[0]).To(BeNumerically("~", time.Second, margin/2), "the time between the monitor's readings")

			By("naming pins that cannot be used")
			presence.expectNoLeak(func() {
				presence.expect(`{"out_gpio":-1}`, step.FailWith(invalidState, "not configured"))
				presence.expect(step.Args("").WithInt("out_gpio", usbPin), step.FailWith(invalidArg, "USB"))
				presence.expect(step.Args("").WithInt("out_gpio", unlistedPin), step.FailWith(invalidArg, "not allowed"))
				presence.expect(`{"out_gpio":0}`, step.FailWith(invalidArg, "not allowed"))
			})
		}))

	It("measure a distance as the median of several echoes, and hold it against a threshold", ID("distance"),
		FunctionFailure("A distance is mismeasured, or the sonar drives a pin that it should not."),
		Trials(func(t *step.Trial) {
			sonar := tool{t, wire.Sensor, "hc_sr05_read_distance", sonarWiring}
			face := func(cm float64, strays ...float64) {
				sonar.expose(wire.ProbeRequest{Obstacle: &wire.Obstacle{DistanceCM: cm}, Faults: &wire.SensorFaults{StrayEchoesCM: strays}})
			}

			By("naming pins that cannot be used")
			unwired := tool{t, wire.Sensor, sonar.name, `{"confirmed":true}`}
			unwired.expect(`{"trig_gpio":6}`, step.FailWith(invalidState, "not configured"))
			unwired.expect(`{"echo_gpio":7}`, step.FailWith(invalidState, "not configured"))
			sonar.expect(`{"echo_gpio":6}`, step.FailWith(invalidArg, "different"))
			for _, key := range []string{"trig_gpio", "echo_gpio"} {
				sonar.expect(step.Args("").WithInt(key, absentPin), step.FailWith(invalidArg, "not a valid"))
				sonar.expect(step.Args("").WithInt(key, usbPin), step.FailWith(invalidArg, "USB"))
				sonar.expect(step.Args("").WithInt(key, unlistedPin), step.FailWith(invalidArg, "not allowed"))
			}

			for _, row := range []struct {
				cm   float64
				args step.Args
				// threshold is the one that must be used.
				threshold int
			}{
				{2, "", 80}, {79.5, "", 80}, {80.5, "", 80}, {449, "", 80},
				{199.5, `{"threshold_cm":200}`, 200}, {200.5, `{"threshold_cm":200}`, 200}, {2, `{"threshold_cm":1}`, 1},
				{50, `{"threshold_cm":0}`, 80}, {50, `{"threshold_cm":-5}`, 80},
			} {
				By(fmt.Sprintf("facing an obstacle at %v cm", row.cm))
				face(row.cm)
				sonar.expectPings(row.args.WithInt("samples", 1), 1, And(measure(row.cm),
					say("present=%t", row.cm < float64(row.threshold)), say("threshold_cm=%d ", row.threshold)))
			}

			By("asking for too few samples, and too many")
			for _, row := range []struct{ asked, taken int }{{-1, 1}, {0, 1}, {2, 2}, {7, 7}, {8, 7}} {
				reply := sonar.expectPings(step.Args("").WithInt("samples", row.asked), row.taken,
					And(measure(50), say("valid_samples=%d/%[1]d", row.taken), Not(mention("timeouts"))))
				Expect(reply.Took()).To(BeNumerically(">", time.Duration(row.taken-1)*50*time.Millisecond), "an echo must die away before the next ping")
			}

			By("hearing stray echoes, and missing some")
			sonar.expectNoLeak(func() {
				for _, echoes := range [][]float64{{300, 90, 10, 200, 30}, {300, 200, 30, 10, 90}, {90, 10, 30, 300, 200}} {
					face(0, echoes...)
					sonar.expectPings("", 5, And(measure(90), say("present=false"), say("valid_samples=5/5")))
				}
				face(0, 0, 120, 0, 40, 60)
				sonar.expectPings("", 5, And(measure(60), say("present=true"), say("valid_samples=3/5"), mention("timeouts")))
				face(60, 451, 451, 451)
				sonar.expectPings("", 5, And(measure(60), say("valid_samples=2/5"), Not(mention("timeouts"))))
				face(0, 0, 0, 0, 0, 70)
				sonar.expectPings("", 5, And(measure(70), say("valid_samples=1/5")))
				sonar.expectPings(`{"samples":2}`, 2, step.FailWith(timeout, "timed out"))

				By("finding the echo stuck high")
				t.SetInput(wire.Sensor, 7, 1)
				sonar.expectPings(`{"samples":1}`, 1, step.FailWith(timeout, "timed out"))
			})
		}))
})
