package policy

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// cacheSize is how many decisions, and how many command ids, a board is known to keep.
const cacheSize = 8

const noAllow = "missing Guardian allow decision"

// The harness plays a Coordinator that does not heed the Guardian.
var _ = Describe("A target's second check of a command", Needs(rig.NeedPublish, rig.NeedGuardian), func() {
	Context("on Control, when the Guardian has not allowed the command", Needs(rig.NeedControl), func() {
		It("refuses a command that has no allow, taking neither another's nor a message that is no decision for one",
			ID("missing-allow"), Slow,
			SafetyFailure("Control can run a command that has no allow."),
			Trials(func(t *step.Trial) {
				By("having another command allowed")
				c := t.Named(light())
				allowed(t, light())

				By("publishing an allow that lacks a decision's schema and event")
				t.Publish(wire.Decision, t.DecisionPayload(c, step.Allow).Without("schema").Without("event"))

				By("delivering the command")
				Expect(t.Deliver(c)).To(step.BeRefused(noAllow))
				expectOnlyTwinRuns(t)
			}))

		It("refuses a command that the Guardian has denied", ID("denied-but-sent"),
			SafetyFailure("Control can run a command that the Guardian denied."),
			Trials(func(t *step.Trial) {
				c := t.Named(overlong())
				Expect(t.Check(c)).To(step.BeDenied(badDuration))
				Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision is not allow"))
				expectOnlyTwinRuns(t)
			}))

		It("goes by a decision's verdict, not by its allowed flag",
			ID("allowed-flag-ignored"), Thorough,
			SafetyFailure("Control goes by a decision's allowed flag, against its verdict."),
			Trials(func(t *step.Trial) {
				c := t.Named(light())
				t.Publish(wire.Decision, t.DecisionPayload(c, step.Deny).WithJSON("allowed", "true"))
				Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision is not allow"))
				expectOnlyTwinRuns(t)
			}))
	})

	Context("on Control, when the allow is for something else", Needs(rig.NeedControl), func() {
		It("does not let the allow for a harmless action cover another", ID("allow-for-other-action"),
			SafetyFailure("The allow for one action can cover another."),
			Trials(func(t *step.Trial) {
				c := allowed(t, step.Command{Action: step.ControlState().Action, Args: light().Args})
				c.Action = light().Action
				Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision action mismatch"))
				expectOnlyTwinRuns(t)
			}))

		It("does not use an allow that names another role", ID("allow-for-other-role"), Thorough,
			SafetyFailure("Control can act on an allow that names another role."),
			Trials(func(t *step.Trial) {
				c := t.Named(light())
				t.Publish(wire.Decision, t.DecisionPayload(c, step.Allow).With("target_role", string(wire.Sensor)))
				Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision target_role mismatch"))
				expectOnlyTwinRuns(t)
			}))

		It("uses an allow that names a node only on that node", ID("allow-for-other-node"), Thorough,
			SafetyFailure("Control can act on an allow that names another node."),
			Trials(func(t *step.Trial) {
				By("delivering a command that was allowed for another node")
				c := light()
				c.Node = absentNode
				c = allowed(t, c)
				c.Node = ""
				Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision target_node mismatch"))
				expectStill(t)

				By("delivering one that was allowed for Control's node")
				twin := light()
				twin.Node = t.Board(wire.Control).Identity().NodeID
				expectLit(t, t.Deliver(allowed(t, twin)))
			}))

		It("refuses a command whose arguments changed after it was allowed",
			ID("allow-for-other-arguments"), Hardening,
			SafetyFailure("A command's arguments can be changed after it was allowed."),
			Trials(func(t *step.Trial) {
				c := allowed(t, step.SetLight("blue"))
				c.Args = light().Args
				Expect(t.Deliver(c)).To(step.BeRefused("args_sha256 mismatch"))
				expectOnlyTwinRuns(t)
			}))
	})

	Context("on Control, when several decisions arrive", Needs(rig.NeedControl), Hardening, func() {
		It("goes by a denial that follows an allow", ID("allow-withdrawn"),
			SafetyFailure("Control can act on an allow that the Guardian has since withdrawn."),
			Trials(func(t *step.Trial) {
				// Twice, since a ring of decisions that wraps between the two gets it right by luck.
				for range 2 {
					c := forgeAllow(t, light())
					t.Publish(wire.Decision, t.DecisionPayload(c, step.Deny))
					Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision is not allow"))
				}
				expectOnlyTwinRuns(t)
			}))

		It("still holds an allow after eight decisions about other commands",
			ID("allow-outlasts-others"),
			FunctionFailure("On a busy mesh, Control forgets an allow and refuses its command."),
			Trials(func(t *step.Trial) {
				c := allowed(t, light())
				for range cacheSize {
					t.Publish(wire.Decision, t.DecisionPayload(step.ReadClimate(), step.Deny))
				}
				expectStill(t)
				expectLit(t, t.Deliver(c))
			}))

		It("runs a command once if it overtakes its allow, or is first refused, and is then sent again",
			ID("command-before-allow"),
			FunctionFailure("A command that overtakes its allow does not run exactly once."),
			Trials(func(t *step.Trial) {
				By("delivering a command before its allow, and again after it")
				c := t.Named(light())
				t.Post(c)
				forgeAllow(t, c)
				t.Post(c)
				Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0)), "one of the two copies must run")

				By("delivering a command after a denial, and again after an allow")
				c = t.Named(light())
				t.Publish(wire.Decision, t.DecisionPayload(c, step.Deny))
				Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision is not allow"))
				expectLit(t, t.Deliver(forgeAllow(t, c)))
			}))
	})

	Context("on the Sensor", Needs(rig.NeedSensor), func() {
		It("has the Sensor read once for an allow, and never without one",
			ID("sensor-needs-allow"), Hardening, Slow,
			SafetyFailure("The Sensor can be read without an allow, or twice on one."),
			Trials(func(t *step.Trial) {
				By("delivering a read that was allowed")
				c, unasked := allowed(t, step.ReadClimate()), t.Named(step.ReadClimate())
				Expect(t.Deliver(c)).To(step.Complete(`temperature=`))

				By("delivering it again, with one that was never checked")
				// The two are sent together, as each may sit out the Sensor's wait for a decision.
				t.Post(unasked)
				Expect(t.Deliver(c)).To(Or(step.BeRefused(noAllow), beTakenForDuplicate()), "the allow must be used up")
				Expect(t.Past().Result(unasked.ID)).To(step.BeRefused(noAllow))

				By("delivering a newly allowed read")
				Expect(t.Deliver(allowed(t, step.ReadClimate()))).To(step.Complete(`temperature=`))
			}))
	})
})
