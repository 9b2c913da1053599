package resilience

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/fault"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("The mesh, in an outage during a command", FunctionFailure("The mesh reports a command wrongly in an outage, or does not recover."), func() {
	Context("when a board loses power", Via(wire.Control), Needs(rig.NeedFaults, rig.NeedPower), Slow, func() {
		It("fails closed when the Guardian dies with the check on its way", ID("guardian-dies"),
			SafetyFailure("The mesh does not fail closed, and then recover, when the Guardian dies."),
			Trials(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.PowerCut, To: wire.Guardian, Topic: wire.PolicyCheck})
				Expect(t.Send(t.ShortLived(step.SetLight("red")))).To(step.BeBlocked("timed out"))
				expectRecoveryWithoutRed(t)
			}))

		It("reports a timeout when Control dies with the command on its way",
			ID("control-dies"), Hardening,
			FunctionFailure("The mesh does not report a timeout, and then recover, when Control loses power."),
			Trials(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.PowerCut, To: wire.Control, Topic: fault.Commands})
				Expect(t.Send(t.ShortLived(step.SetLight("red")))).To(step.TimeOut())
				expectRecoveryWithoutRed(t)
			}))

		It("does not repeat a command whose result the Coordinator never saw",
			ID("coordinator-dies"), Hardening,
			FunctionFailure("The mesh repeats a command, or does not recover, when the Coordinator loses power."),
			Trials(func(t *step.Trial) {
				By("holding a command back on its way to Control")
				t.Inject(fault.Fault{Kind: fault.Delay, To: wire.Control, Topic: fault.Commands})
				command := t.Named(step.SetLight("red"))
				Expect(t.Dispatch(command)).To(step.BeQueued())
				t.Past().Message(wire.RoleCommand(wire.Control), step.Fields{"command_id": command.ID})

				By("switching the Coordinator off, and letting the command through")
				t.PowerOff(wire.Coordinator)
				healed := t.Heal()
				Expect(t.Past().Result(command.ID)).To(step.Complete("set to red"))

				By("switching the Coordinator on again")
				t.Reboot(wire.Coordinator)
				expectRecovery(t, healed, step.SetLight("blue"))
				Expect(t.Effects()).To(HaveExactElements(red, blue))
			}))
	})

	Context("when the broker is lost", Slow, func() {
		It("reports no success for a command that went down with the broker",
			ID("broker-restarts"), Via(wire.Control), Needs(rig.NeedFaults), Trials(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.BrokerDown, To: wire.Guardian, Topic: wire.PolicyCheck})
				Expect(t.Send(t.ShortLived(step.SetLight("red")))).To(notSucceed())
				Expect(t.Strikes()).To(Equal(1))
				expectRecoveryWithoutRed(t)
			}))

		It("gives no reading while the Sensor is cut off, and a fresh one after",
			ID("sensor-cut-off"), Via(wire.Sensor), Needs(rig.NeedFaults), Trials(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.CutOff, To: wire.Sensor, Topic: fault.Commands})
				Expect(t.Send(t.ShortLived(step.ReadClimate()))).To(step.TimeOut())

				reading := t.FreshClimate()
				Expect(expectRecovery(t, t.Heal(), step.ReadClimate())).To(step.Complete(reading))
			}))
	})
})
