package resilience

import (
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/fault"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// messages delay, drop, duplicate and reorder single messages.
func messages() []spec.Scenario {
	return []spec.Scenario{
		tampering("slow-link", "completes a command once over a slow link").Slow().
			Do(func(t *step.Trial) {
				const lag = 20 * time.Millisecond
				t.Inject(fault.Fault{Kind: fault.Delay, To: wire.Control, Delay: lag})
				outcome := t.Send(step.SetLight("red"))
				Expect(outcome).To(step.Complete("set to red"))
				Expect(outcome.Took()).To(BeNumerically(">=", lag))
				Expect(t.Effects()).To(HaveExactElements(red))
			}),

		tampering("stale-command", "does not run a command that arrives after its caller gave up").Slow().Hardening().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Reorder, To: wire.Control, Topic: fault.Commands})
				Expect(t.Send(t.Hasty(step.SetLight("red")))).To(step.TimeOut())
				// Two boards' idea of its age may differ by how far apart they booted.
				t.Pause(time.Second)
				recoversWithoutActing(t)
			}),

		tampering("decision-lost", "does not act when the allow never reaches Control").Slow().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Drop, To: wire.Control, Topic: wire.Decision})
				command := t.Named(step.SetLight("red"))
				Expect(t.Dispatch(command)).To(step.BeQueued())
				Expect(t.Past().Executed(wire.Control, command.ID)).To(step.BeRefused("missing Guardian allow"))
				recoversWithoutActing(t)
			}),

		tampering("result-lost", "reports a timeout, and does not act again, when the result is lost").Slow().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Drop, To: wire.Coordinator, Topic: wire.Timeline})
				Expect(t.Send(t.Hasty(step.SetLight("red")))).To(step.TimeOut())
				recovers(t, t.Heal(), step.SetLight("blue"))
				Expect(t.Effects()).To(HaveExactElements(red, blue))
			}),

		tampering("command-duplicated", "acts once on a command that arrives twice").Slow().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Duplicate, To: wire.Control, Topic: fault.Commands})
				Expect(t.Send(step.SetLight("red"))).To(step.Complete("set to red"))
				Expect(t.Strikes()).To(BeNumerically(">", 0))
				t.Heal()
				t.Fence(wire.Control)
				Expect(t.Effects()).To(HaveExactElements(red))
			}),

		tampering("answers-duplicated", "keeps two commands apart when the Coordinator hears everything twice").Slow().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Duplicate, To: wire.Coordinator})
				Expect(t.Send(step.SetLight("red"))).To(step.Complete("set to red"))
				Expect(t.Send(step.SetLight("blue"))).To(step.Complete("set to blue"))
				Expect(t.Strikes()).To(BeNumerically(">", 1))
				Expect(t.Effects()).To(HaveExactElements(red, blue))
			}),

		tampering("command-overtakes-allow", "tells truly what it did with a command that overtook its allow").Slow().
			Do(func(t *step.Trial) {
				t.Inject(fault.Fault{Kind: fault.Reorder, To: wire.Control, Topic: wire.Decision, Delay: 50*time.Millisecond + 5*t.Rig.Dialect.LoopPeriod})
				outcome := t.Send(step.SetLight("red"))
				Expect(outcome).To(Or(step.Complete("set to red"), step.BeRefused("missing Guardian allow")))
				Expect(t.Strikes()).To(BeNumerically(">", 0))
				t.Heal()
				t.Fence(wire.Control)
				Expect(t.Effects()).To(agreeWith(outcome, red))
			}),

		spec.It("oversize-packet", "goes on working after a packet larger than its buffer").
			Via(wire.Control).Needing(rig.NeedPublish).Risky().Hardening().
			Do(func(t *step.Trial) {
				t.RestartAfter("an oversize packet may have left a board out of step")
				sent := t.Publish(wire.Timeline, step.Args("").With("summary", strings.Repeat("x", 4096)))
				recovers(t, step.Interval{From: sent, To: sent}, step.SetLight("blue"))
				Expect(t.Effects()).To(And(ContainElement(blue), HaveEach(blue)))
			}),
	}
}
