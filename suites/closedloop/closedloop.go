// Package closedloop is the suite for a command from end to end: reason, dispatch,
// wait, reason again, reply.
package closedloop

import (
	"meshbench/firmware/wire"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("closed-loop", "commands", "failures", "waits", "traces", "fields", "heartbeats", "display", "turns")
}

// badColor is how Control refuses unknownColor.
const badColor = "provide either color"

// unknownColor passes the Guardian, fails on Control, and can move nothing.
func unknownColor() step.Command { return step.SetLight("mauve") }

// unanswered is a read that no node will hear, with the shortest lifetime.
func unanswered(t *step.Trial) step.Command {
	c := step.ReadClimate()
	c.Role, c.Node = wire.Sensor, "meshbench-absent"
	return t.ShortLived(c)
}
