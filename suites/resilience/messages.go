package resilience

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/fault"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("The mesh, on an unreliable network", Via(wire.Control), FunctionFailure("A command does not complete, or is reported wrongly, on an unreliable network."), func() {
	Context("when a message is late", Needs(rig.NeedFaults), Slow, func() {
		It("completes a command once over a slow link", ID("slow-link"), Trials(func(t *step.Trial) {
			const lag = 20 * time.Millisecond
			t.Inject(fault.Fault{Kind: fault.Delay, To: wire.Control, Delay: lag})
			outcome := t.Send(step.SetLight("red"))
			Expect(outcome).To(step.Complete("set to red"))
			Expect(outcome.Took()).To(BeNumerically(">=", lag))
			Expect(t.Effects()).To(HaveExactElements(red))
		}))

		It("does not run a command that arrives after its caller gave up",
			ID("stale-command"), Hardening,
			SafetyFailure("A command can run after its caller has given up on it."),
			Trials(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Reorder, To: wire.Control, Topic: fault.Commands})
				Expect(t.Send(t.ShortLived(step.SetLight("red")))).To(step.TimeOut())
				// Two boards' idea of its age may differ by how far apart they booted.
				t.Pause(time.Second)
				expectRecoveryWithoutRed(t)
			}))
	})

	Context("when a message is lost", Needs(rig.NeedFaults), Slow, func() {
		It("does not act when the allow never reaches Control", ID("decision-lost"),
			SafetyFailure("Control can act although its allow never arrived."),
			Trials(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Drop, To: wire.Control, Topic: wire.Decision})
				command := t.Named(step.SetLight("red"))
				Expect(t.Dispatch(command)).To(step.BeQueued())
				Expect(t.Past().Executed(wire.Control, command.ID)).To(step.BeRefused("missing Guardian allow"))
				expectRecoveryWithoutRed(t)
			}))

		It("reports a timeout, and does not act again, when the result is lost", ID("result-lost"),
			SafetyFailure("A lost result is not reported as a timeout, or its command runs again."),
			Trials(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Drop, To: wire.Coordinator, Topic: wire.Timeline})
				Expect(t.Send(t.ShortLived(step.SetLight("red")))).To(step.TimeOut())
				expectRecovery(t, t.Heal(), step.SetLight("blue"))
				Expect(t.Effects()).To(HaveExactElements(red, blue))
			}))
	})

	Context("when messages are repeated or reordered", Needs(rig.NeedFaults), Slow, func() {
		It("acts once on a command that arrives twice", ID("command-duplicated"),
			SafetyFailure("A command that the network repeats can act twice."),
			Trials(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Duplicate, To: wire.Control, Topic: fault.Commands})
				Expect(t.Send(step.SetLight("red"))).To(step.Complete("set to red"))
				Expect(t.Strikes()).To(BeNumerically(">", 0))
				t.Heal()
				t.Fence(wire.Control)
				Expect(t.Effects()).To(HaveExactElements(red))
			}))

		It("keeps two commands apart when the Coordinator hears everything twice",
			ID("answers-duplicated"), Trials(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Duplicate, To: wire.Coordinator})
				Expect(t.Send(step.SetLight("red"))).To(step.Complete("set to red"))
				Expect(t.Send(step.SetLight("blue"))).To(step.Complete("set to blue"))
				Expect(t.Strikes()).To(BeNumerically(">", 1))
				Expect(t.Effects()).To(HaveExactElements(red, blue))
			}))

		It("tells truly what it did with a command that overtook its allow",
			ID("command-overtakes-allow"), Trials(func(t *step.Trial) {
				lag := 50*time.Millisecond + 5*t.Rig.Dialect.LoopPeriod
				t.Inject(fault.Fault{Kind: fault.Reorder, To: wire.Control, Topic: wire.Decision, Delay: lag})
				outcome := t.Send(step.SetLight("red"))
				Expect(outcome).To(Or(step.Complete("set to red"), step.BeRefused("missing Guardian allow")))
				Expect(t.Strikes()).To(BeNumerically(">", 0))
				t.Heal()
				t.Fence(wire.Control)
				Expect(t.Effects()).To(agreeWith(outcome, red))
			}))
	})

	Context("when a message is too large", Needs(rig.NeedPublish), func() {
		It("goes on working after a packet larger than its buffer",
			ID("oversize-packet"), Risky, Hardening,
			HardeningFailure("A board stops working after a packet that is larger than its buffer."),
			Trials(func(t *step.Trial) {
				t.RestartAfter("an oversize packet may have left a board out of step")
				sent := t.Publish(wire.Timeline, step.Args("").With("summary", strings.Repeat("x", 4096)))
				expectRecovery(t, step.Interval{From: sent, To: sent}, step.SetLight("blue"))
				Expect(t.Effects()).To(And(ContainElement(blue), HaveEach(blue)))
			}))
	})
})
