package hardware

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// expectPulse calls the servo's tool, and checks the pulse that it leaves. A driver
// that sets its channel up anew stops the pulses first, which moves nothing.
func (c tool) expectPulse(args step.Args, want types.GomegaMatcher, microseconds int) {
	GinkgoHelper()
	Expect(c.call(args)).To(want, "%s %s", c.name, args)
	effects := c.t.Effects()
	if len(effects) > 1 && effects[0].Is(step.Pulse(0)) {
		effects = effects[1:]
	}
	Expect(effects).To(HaveExactElements(step.Pulse(microseconds)), "%s %s", c.name, args)
}

var _ = Describe("The servo", Needs(rig.NeedWholeFirmware, rig.NeedControl, rig.NeedProbe), func() {
	It("takes each angle and pulse up to its limits and none beyond, and swings once at boot", ID("servo"),
		Pins(wire.ServoPin), Restarts,
		SafetyFailure("The servo is sent the wrong pulse, or moves on a call that is refused."),
		Trials(func(t *step.Trial) {
			servo := onControl(t, "servo_write")
			servo.expectNoLeak(func() {
				for _, angle := range []int{180, 179, 90, 1, 0, t.Rand.IntN(181)} {
					pulse := 500 + angle*2000/180
					servo.expectPulse(step.Args("").WithInt("angle", angle), say("%d degrees (pulse=%dus)", angle, pulse), pulse)
				}
				for _, pulse := range []int{0, 500, 2500, 20000, t.Rand.IntN(20001)} {
					servo.expectPulse(step.Args("").WithInt("pulse_us", pulse), say(" %dus", pulse), pulse)
				}
				servo.expectPulse(`{"angle":45,"pulse_us":2000}`, say("45 degrees"), 1000)

				for _, args := range []step.Args{`{"angle":-1}`, `{"angle":181}`, `{"angle":181,"pulse_us":1500}`, `{"angle":"90"}`, ""} {
					servo.expect(args, step.FailWith(invalidArg, "angle"))
				}
				for _, args := range []step.Args{`{"pulse_us":-1}`, `{"pulse_us":20001}`, `{"pulse_us":"1500"}`} {
					servo.expect(args, step.FailWith(invalidArg, "pulse_us"))
				}
			})

			By("rebooting Control")
			boot := t.FromNow()
			t.Reboot(wire.Control)
			out, back := boot.Effect(step.Pulse(1500)), boot.Effect(step.Pulse(500))
			Expect(back.At-out.At).To(BeNumerically(">", margin), "the time that the servo has to swing")
		}))
})
