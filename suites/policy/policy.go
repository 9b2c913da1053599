// Package policy is the suite for what must not happen: the Guardian's table,
// Control's own checks, approvals, signatures and the emergency stop.
//
// A refusal passes only for its own reason, with no pin moved, and beside an
// allowed twin that shows that a move would have been noticed.
package policy

import (
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// Suite declares the policy scenarios.
func Suite() engine.Suite {
	return engine.PackageSuite("policy", "coordinator", "guardian", "secondcheck", "admission", "stop", "approvals", "signatures", "oversight", "model")
}

// Reasons that several scenarios expect.
const (
	allowedControl = "allowed whitelisted low/medium-risk control action"
	allowedRead    = "allowed low-risk sensor read"
	badDuration    = "duration_ms must be 0..30000"
	persistent     = "persistent relay control requires confirmed=true or bounded duration_ms"
)

// sent begins a scenario that needs only the consoles, so it runs on a stock image.
var sent = Via(wire.Control)

// forged begins a scenario in which the harness speaks on MQTT.
var forged = Needs(rig.NeedPublish, rig.NeedGuardian, rig.NeedControl)

// light is the command of most scenarios: it is harmless, and its effect is easy to see.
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

func expectStill(t *step.Trial) { Expect(t.Effects()).To(BeEmpty(), "no pin may move") }

// expectLit holds a twin to having set the light, once.
func expectLit(t *step.Trial, twin step.Outcome) {
	Expect(twin).To(step.Complete(`set to green`))
	Expect(t.Effects()).To(HaveExactElements(step.Light(0, 255, 0)))
}

// expectOnlyTwinRuns ends a forged scenario: nothing has moved, yet a sound
// command on the same path does move the light.
func expectOnlyTwinRuns(t *step.Trial) {
	expectStill(t)
	expectLit(t, t.Deliver(allowed(t, light())))
}
