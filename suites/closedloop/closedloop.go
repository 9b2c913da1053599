// Package closedloop is the suite for a command's whole way: reason, dispatch,
// wait, reason again, reply.
package closedloop

import (
	"meshbench/firmware/wire"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// Suite declares the closed-loop scenarios.
func Suite() engine.Suite {
	return engine.PackageSuite("closed-loop", "commands", "failures", "traces", "display", "turns")
}

// badColor is how Control refuses unknownColor.
const badColor = "provide either color"

// unknownColor passes the Guardian, fails on Control, and can move nothing.
func unknownColor() step.Command { return step.SetLight("mauve") }

// unanswered is a read that no node will hear, with the shortest lifetime.
func unanswered(t *step.Trial) step.Command {
	c := step.ReadClimate()
	c.Role, c.Node = wire.Sensor, "meshbench-absent"
	return t.Hasty(c)
}
