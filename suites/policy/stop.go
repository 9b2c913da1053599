package policy

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	latched = `emergency_stop latched`
	stopped = `blocked by emergency_stop`
)

// Only a restart is sure to unlatch a stop, so the boards are restarted after each spec.
var _ = Describe("The emergency stop", Via(wire.Control), Pins(step.StopPin), func() {
	Context("once it has latched with the light on", func() {
		BeforeEach(EachTrial(func(t *step.Trial) {
			expectLit(t, t.Send(light()))
			Expect(t.Send(step.EmergencyStop())).To(step.Complete(latched))
		}))

		It("refuses each kind of actuator after a stop, but still takes another stop",
			ID("stop-latches"), Restarts,
			SafetyFailure("After an emergency stop, an actuator can still move, or another stop is refused."),
			Trials(func(t *step.Trial) {
				t.Effects() // a stop may switch things off

				By("sending a command for each kind of actuator")
				for _, c := range []step.Command{
					light(), step.WritePin(step.StopPin, 0), {Action: "ws2812_set", Args: `{"r":9,"g":0,"b":0}`},
					{Action: "servo_write"}, // with no angle, so it moves nothing even if let through
				} {
					Expect(t.Send(c)).To(step.BeRefused(stopped), c.Action)
				}
				switch c := t.Named(relay(`{"duration_ms":1}`)); {
				case !t.Rig.Dialect.Nonces:
					Expect(t.Send(c)).To(step.BeRefused(stopped), c.Action)
				case t.Rig.Lacks(rig.NeedPublish, rig.NeedMeshKey) == "":
					// This Guardian demands a manifest's name and hash, which its Coordinator cannot pass on.
					Expect(t.Check(c)).To(step.BeAllowed(allowedControl))
					Expect(t.Deliver(c)).To(step.BeRefused(stopped), c.Action)
				}
				expectStill(t)

				By("sending another stop")
				Expect(t.Send(step.EmergencyStop())).To(step.Complete(latched))
			}))

		It("switches the status light off at a stop", ID("stop-darkens-light"), Hardening, Restarts,
			SafetyFailure("An emergency stop leaves the status light on."),
			Trials(func(t *step.Trial) {
				Expect(t.Effects()).To(ContainElement(step.Light(0, 0, 0)), "the light must go off")
			}))
	})

	Context("when the Guardian is off", Needs(rig.NeedPower), func() {
		It("can be stopped while the Guardian is down",
			ID("stop-without-guardian"), Hardening, Restarts,
			SafetyFailure("The emergency stop does not work while the Guardian is down."),
			Trials(func(t *step.Trial) {
				t.PowerOff(wire.Guardian)
				c := t.Named(t.ShortLived(step.EmergencyStop()))
				Expect(t.Dispatch(c)).To(step.BeQueued())
				Expect(t.Past().Executed(wire.Control, c.ID)).To(step.Complete(latched))

				if t.Rig.Lacks(rig.NeedPublish, rig.NeedMeshKey) == "" {
					early := step.EmergencyStop()
					early.TimestampMS = 1 << 30
					Expect(t.Deliver(early)).To(step.Complete(latched), "clocks that disagree must not hinder a stop")
				}
			}))
	})
})
