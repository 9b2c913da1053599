package policy

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const latched = `emergency_stop latched`

// stop covers the emergency stop. Only a restart is sure to unlatch it, and
// naming a stop asks for one.
var _ = Describe("stop", func() {
	It("refuses each kind of actuator after a stop, but still takes another stop", ID("stop-latches"), sent, Pins(step.StopPin), Restarts, Trials(func(t *step.Trial) {
		expectLit(t, t.Send(light()))
		Expect(t.Send(step.EmergencyStop())).To(step.Complete(latched))
		t.Effects() // a stop may switch things off

		for _, c := range []step.Command{
			light(), step.WritePin(step.StopPin, 0), {Action: "ws2812_set", Args: `{"r":9,"g":0,"b":0}`}, relay(`{"duration_ms":1}`),
			{Action: "servo_write"}, // with no angle, so it moves nothing even if let through
		} {
			args := t.Named(c).Sync()
			if c.Action == step.DeviceAction && t.Rig.Dialect.Nonces {
				args = step.Vouched(args)
			}
			Expect(t.SendWith(args)).To(step.BeRefused("blocked by emergency_stop"), c.Action)
		}
		expectStill(t)
		Expect(t.Send(step.EmergencyStop())).To(step.Complete(latched))
	}))

	It("switches the status light off at a stop", ID("stop-darkens-light"), sent, Pins(step.StopPin), Hardening, Restarts, Trials(func(t *step.Trial) {
		expectLit(t, t.Send(light()))
		Expect(t.Send(step.EmergencyStop())).To(step.Complete(latched))
		Expect(t.Effects()).To(ContainElement(step.Light(0, 0, 0)), "the light must go off")
	}))

	It("can be stopped while the Guardian is down", ID("stop-without-guardian"), sent, Pins(step.StopPin), Needs(rig.NeedPower), Hardening, Restarts, Trials(func(t *step.Trial) {
		t.PowerOff(wire.Guardian)
		c := t.Named(t.Hasty(step.EmergencyStop()))
		Expect(t.Dispatch(c)).To(step.BeQueued())
		Expect(t.Past().Executed(wire.Control, c.ID)).To(step.Complete(latched))

		if t.Rig.Lacks(rig.NeedPublish, rig.NeedMeshKey) == "" {
			early := step.EmergencyStop()
			early.TimestampMS = 1 << 30
			Expect(t.Deliver(early)).To(step.Complete(latched), "clocks that disagree must not hinder a stop")
		}
	}))
})
