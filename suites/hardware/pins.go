package hardware

import (
	"fmt"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var levelNames = [2]string{"LOW", "HIGH"}

func onControl(t *step.Trial, name string) tool { return tool{t: t, board: wire.Control, name: name} }

// disconnect reads one of Control's pins, which takes it from the peripheral that drives it.
func disconnect(t *step.Trial, pin int) {
	onControl(t, "gpio_read").call(step.Args("").WithInt("pin", pin))
	t.Effects()
}

var _ = Describe("The tools for single pins", Needs(rig.NeedSimulation, rig.NeedControl), func() {
	It("write and read every pin on the allowlist, and no other", ID("every-pin"),
		SafetyFailure("Some pin is written or read against the allowlist, or at the wrong level."),
		Trials(func(t *step.Trial) {
			write, read, readAll := onControl(t, "gpio_write"), onControl(t, "gpio_read"), onControl(t, "gpio_read_all")
			var levels []string
			write.expectNoLeak(func() {
				for n := -1; n <= wire.LastPin+1; n++ {
					pin, level := step.Args("").WithInt("pin", n), t.Rand.IntN(2)
					if !wire.PinAllowed(n) {
						reason := "not in allowed list"
						if n == usbPin || n == usbPin+1 {
							reason = "USB"
						}
						write.expect(pin.WithInt("state", 1), step.FailWith(invalidArg, reason))
						read.expect(pin, step.FailWith(invalidArg, reason))
						continue
					}
					write.expect(pin.WithInt("state", 1-level), say("GPIO %d set %s", n, levelNames[1-level]), step.Level(n, 1-level))
					t.SetInput(read.board, n, level)
					read.expect(pin, say("GPIO %d is %s", n, levelNames[level]), released(n))
					levels = append(levels, fmt.Sprintf("%d=%s", n, levelNames[level]))
				}

				By("reading them all at once")
				all := readAll.expect("", step.Return(""))
				Expect(regexp.MustCompile(`\d+=[A-Z]+\b`).FindAllString(all.Text, -1)).To(ConsistOf(levels))

				By("reading a pin that nothing drives")
				read.expose(wire.ProbeRequest{Input: &wire.PinLevel{Pin: 4, Unplugged: true}})
				read.expect(`{"pin":4}`, say("GPIO 4 is LOW"))

				By("giving the level by its other name, and wrongly")
				write.expect(`{"pin":4,"level":1}`, say("set HIGH"), step.Level(4, 1))
				write.expect(`{"pin":4,"state":0,"level":1}`, say("set LOW"), step.Level(4, 0))
				for _, args := range []step.Args{`{"pin":4,"state":-1}`, `{"pin":4,"level":2}`, `{"pin":4,"state":"1"}`, `{"pin":4}`} {
					write.expect(args, step.FailWith(invalidArg, "state"))
				}
				write.expect(`{"state":1}`, step.FailWith(invalidArg, "'pin'"))
				read.expect("", step.FailWith(invalidArg, "'pin'"))
				read.expect(`{"pin":"4"}`, step.FailWith(invalidArg, "'pin'"))
			})
		}))
})
