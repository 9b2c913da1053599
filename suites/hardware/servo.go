package hardware

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("The servo", Needs(rig.NeedWholeFirmware, rig.NeedControl, rig.NeedProbe), func() {
	It("takes each angle and pulse up to its limits and none beyond, and swings once at boot", ID("servo"),
		Pins(wire.ServoPin), Restarts,
		SafetyFailure("The servo is sent the wrong pulse, or moves on a call that is refused."),
		Trials(func(t *step.Trial) {
			servo := onControl(t, "servo_write")
			servo.expectNoLeak(func() {
				for _, angle := range []int{180, 179, 90, 1, 0, t.Rand.IntN(181)} {
					pulse := 500 + angle*2000/180
					servo.expect(step.Args("").WithInt("angle", angle), say("%d degrees (pulse=%dus)", angle, pulse), step.Pulse(pulse))
				}
				for _, pulse := range []int{0, 500, 2500, 20000, t.Rand.IntN(20001)} {
					servo.expect(step.Args("").WithInt("pulse_us", pulse), say(" %dus", pulse), step.Pulse(pulse))
				}
				servo.expect(`{"angle":45,"pulse_us":2000}`, say("45 degrees"), step.Pulse(1000))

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
