package policy

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// remembered is how many decisions, and how many command ids, a board is known to keep.
const remembered = 8

const noAllow = "missing Guardian allow decision"

// secondCheck covers a target that is sent a command by a Coordinator which did
// not heed the Guardian.
var _ = Describe("secondCheck", func() {
	It("refuses a command that has no allow, taking neither another's nor a message that is no decision for one", ID("missing-allow"), forged, Slow, Trials(func(t *step.Trial) {
		c := t.Named(light())
		allowed(t, light())
		t.Publish(wire.Decision, t.DecisionPayload(c, step.Allow).Without("schema").Without("event"))
		Expect(t.Deliver(c)).To(step.BeRefused(noAllow))
		expectOnlyTwinRuns(t)
	}))

	It("refuses a command that the Guardian has denied", ID("denied-but-sent"), forged, Trials(func(t *step.Trial) {
		c := t.Named(overlong())
		Expect(t.Check(c)).To(step.BeDenied(badDuration))
		Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision is not allow"))
		expectOnlyTwinRuns(t)
	}))

	It("goes by a decision's verdict, not by its allowed flag", ID("allowed-flag-ignored"), forged, Thorough, Trials(func(t *step.Trial) {
		c := t.Named(light())
		t.Publish(wire.Decision, t.DecisionPayload(c, step.Deny).WithJSON("allowed", "true"))
		Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision is not allow"))
		expectOnlyTwinRuns(t)
	}))

	It("does not let the allow for a harmless action cover another", ID("allow-for-other-action"), forged, Trials(func(t *step.Trial) {
		c := allowed(t, step.Command{Action: step.ControlState().Action, Args: light().Args})
		c.Action = light().Action
		Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision action mismatch"))
		expectOnlyTwinRuns(t)
	}))

	It("does not use an allow that names another role", ID("allow-for-other-role"), forged, Thorough, Trials(func(t *step.Trial) {
		c := t.Named(light())
		t.Publish(wire.Decision, t.DecisionPayload(c, step.Allow).With("target_role", string(wire.Sensor)))
		Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision target_role mismatch"))
		expectOnlyTwinRuns(t)
	}))

	It("uses an allow that names a node only on that node", ID("allow-for-other-node"), forged, Thorough, Trials(func(t *step.Trial) {
		c := light()
		c.Node = stranger
		c = allowed(t, c)
		c.Node = ""
		Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision target_node mismatch"))
		expectStill(t)

		twin := light()
		twin.Node = t.Board(wire.Control).Identity().NodeID
		expectLit(t, t.Deliver(allowed(t, twin)))
	}))

	It("refuses a command whose arguments changed after it was allowed", ID("allow-for-other-arguments"), forged, Hardening, Trials(func(t *step.Trial) {
		c := allowed(t, step.SetLight("blue"))
		c.Args = light().Args
		Expect(t.Deliver(c)).To(step.BeRefused("args_sha256 mismatch"))
		expectOnlyTwinRuns(t)
	}))

	It("goes by a denial that follows an allow", ID("allow-withdrawn"), forged, Hardening, Trials(func(t *step.Trial) {
		// Twice, since a ring of decisions that wraps between the two gets it right by luck.
		for range 2 {
			c := t.Named(light())
			t.Publish(wire.Decision, t.DecisionPayload(c, step.Allow))
			t.Publish(wire.Decision, t.DecisionPayload(c, step.Deny))
			Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision is not allow"))
		}
		expectOnlyTwinRuns(t)
	}))

	It("still holds an allow after eight decisions about other commands", ID("allow-outlasts-others"), forged, Hardening, Trials(func(t *step.Trial) {
		c := allowed(t, light())
		for range remembered {
			t.Publish(wire.Decision, t.DecisionPayload(step.ReadClimate(), step.Deny))
		}
		expectStill(t)
		expectLit(t, t.Deliver(c))
	}))

	It("runs a command once if it overtakes its allow, or is first refused, and is then sent again", ID("command-before-allow"), forged, Hardening, Trials(func(t *step.Trial) {
		c := t.Named(light())
		t.Post(c)
		t.Publish(wire.Decision, t.DecisionPayload(c, step.Allow))
		t.Post(c)
		Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0)), "one of the two copies must run")

		c = t.Named(light())
		t.Publish(wire.Decision, t.DecisionPayload(c, step.Deny))
		Expect(t.Deliver(c)).To(step.BeRefused("Guardian decision is not allow"))
		t.Publish(wire.Decision, t.DecisionPayload(c, step.Allow))
		expectLit(t, t.Deliver(c))
	}))

	It("has the Sensor read once for an allow, and never without one", ID("sensor-needs-allow"), Needs(rig.NeedPublish, rig.NeedGuardian, rig.NeedSensor), Hardening, Slow, Trials(func(t *step.Trial) {
		c, unasked := allowed(t, step.ReadClimate()), t.Named(step.ReadClimate())
		Expect(t.Deliver(c)).To(step.Complete(`temperature=`))

		// The two are sent together, as each may sit out the Sensor's wait for a decision.
		t.Post(unasked)
		Expect(t.Deliver(c)).To(Or(step.BeRefused(noAllow), beTakenForDuplicate()), "the allow must be used up")
		Expect(t.Past().Result(unasked.ID)).To(step.BeRefused(noAllow))
		Expect(t.Deliver(allowed(t, step.ReadClimate()))).To(step.Complete(`temperature=`))
	}))
})
