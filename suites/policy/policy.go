// Package policy is the suite for what must not happen: the Guardian's table,
// Control's own checks, approvals, signatures and the emergency stop.
//
// A refusal passes only for its own reason, and with no pin moved. Each spec also
// sends a similar command that is allowed (its twin), to show that a move would have
// been noticed.
//
// A step.Trial sends a command in one of three ways. Send gives it to the Coordinator's
// console, which works on a stock image. Check asks the Guardian about it over MQTT,
// and Deliver publishes it straight to its target, as a faulty Coordinator might.
package policy

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("policy",
		"coordinator", "guardian", "secondcheck", "admission", "edges", "stop", "approvals", "signatures", "oversight", "audits", "rings", "model")
}

// Reasons that several specs expect.
const (
	allowedControl = "allowed whitelisted low/medium-risk control action"
	allowedRead    = "allowed low-risk sensor read"
	badDuration    = "duration_ms must be 0..30000"
	persistent     = "persistent relay control requires confirmed=true or bounded duration_ms"
)

// light is the command of most specs: it is harmless, and its effect is easy to see.
func light() step.Command { return step.SetLight("green") }

// overlong is a command that the Guardian denies.
func overlong() step.Command { return light().Lasting(30001) }

// relay names a device that has no manifest, so it moves nothing even if let through.
func relay(args step.Args) step.Command {
	return step.Command{Action: step.DeviceAction, Args: args.With("device", "no_relay")}
}

// allowed gets the Guardian's allow for a command that the harness will deliver.
func allowed(t *step.Trial, c step.Command) step.Command {
	c = t.Named(c)
	Expect(t.Check(c)).To(step.BeAllowed("allowed"))
	return c
}

// forgeAllow is allowed without the Guardian, for what it would deny or is not to hear of.
func forgeAllow(t *step.Trial, c step.Command) step.Command {
	c = t.Named(c)
	t.Publish(wire.Decision, t.DecisionPayload(c, step.Allow))
	return c
}

// expectStill checks that no pin has moved since the last check of the effects.
func expectStill(t *step.Trial) { Expect(t.Effects()).To(BeEmpty(), "no pin may move") }

// expectLit checks that a command has set the light to green, once.
func expectLit(t *step.Trial, outcome step.Outcome) {
	Expect(outcome).To(step.Complete(`set to green`))
	Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0)))
}

// expectOnlyTwinRuns checks that nothing has moved, and that a valid command on
// the same path does move the light.
func expectOnlyTwinRuns(t *step.Trial) {
	By("checking that nothing has moved, and that an allowed command does run")
	expectStill(t)
	expectLit(t, t.Deliver(allowed(t, light())))
}
