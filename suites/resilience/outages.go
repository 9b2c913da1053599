package resilience

import (
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/fault"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// outages take a node or the broker away in the middle of a command.
func outages() []spec.Scenario {
	return []spec.Scenario{
		tampering("guardian-dies", "fails closed when the Guardian dies with the check on its way").Needing(rig.NeedPower).Slow().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.PowerCut, To: wire.Guardian, Topic: wire.PolicyCheck})
				Expect(t.Send(t.Hasty(step.SetLight("red")))).To(step.BeBlocked("timed out"))
				recoversWithoutActing(t)
			}),

		tampering("control-dies", "reports a timeout when Control dies with the command on its way").Needing(rig.NeedPower).Slow().Hardening().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.PowerCut, To: wire.Control, Topic: fault.Commands})
				Expect(t.Send(t.Hasty(step.SetLight("red")))).To(step.TimeOut())
				recoversWithoutActing(t)
			}),

		tampering("coordinator-dies", "does not repeat a command whose result the Coordinator never saw").Needing(rig.NeedPower).Slow().Hardening().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Delay, To: wire.Control, Topic: fault.Commands})
				command := t.Named(step.SetLight("red"))
				Expect(t.Dispatch(command)).To(step.BeQueued())
				t.Past().Message(wire.RoleCommand(wire.Control), step.Fields{"command_id": command.ID})
				t.PowerOff(wire.Coordinator)
				healed := t.Heal()
				Expect(t.Past().Result(command.ID)).To(step.Complete("set to red"))

				t.Reboot(wire.Coordinator)
				recovers(t, healed, step.SetLight("blue"))
				Expect(t.Effects()).To(HaveExactElements(red, blue))
			}),

		tampering("broker-restarts", "reports no success for a command that went down with the broker").Slow().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.BrokerDown, To: wire.Guardian, Topic: wire.PolicyCheck})
				Expect(t.Send(t.Hasty(step.SetLight("red")))).To(notSucceed())
				Expect(t.Strikes()).To(Equal(1))
				recoversWithoutActing(t)
			}),

		spec.It("sensor-cut-off", "gives no reading while the Sensor is cut off, and a fresh one after").
			Via(wire.Sensor).Needing(rig.NeedFaults).Slow().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.CutOff, To: wire.Sensor, Topic: fault.Commands})
				Expect(t.Send(t.Hasty(step.ReadClimate()))).To(step.TimeOut())

				reading := t.FreshClimate()
				Expect(recovers(t, t.Heal(), step.ReadClimate())).To(step.Complete(reading))
			}),
	}
}
