// Package resilience is the suite for a mesh under faults. It must fail closed,
// never act twice, never report a success that did not happen, and recover.
package resilience

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/dialect"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// Suite declares the resilience scenarios.
func Suite() engine.Suite {
	suite := engine.PackageSuite("resilience", "outages", "messages", "surroundings", "schedules")
	suite.OnRequest, suite.InSimulation = true, true
	return suite
}

// tampering begins a scenario that injects faults into a command's way to Control.
var tampering = slices.Concat(Via(wire.Control), Needs(rig.NeedFaults))

var (
	red  = step.Light(255, 0, 0)
	blue = step.Light(0, 0, 255)
)

// recovers reads the Sensor or asks Control for the light until the mesh does
// it, and records how long that took from the end of the fault.
func recovers(t *step.Trial, since step.Interval, c step.Command) step.Outcome {
	// A board notices a dead link at its next heartbeat, and pauses as long between two attempts.
	deadline := since.To + t.Rig.Dialect.Patience + 2*t.Rig.Dialect.Heartbeat
	outcome := t.Send(t.Hasty(c))
	for outcome.Fate != dialect.Succeeded && outcome.To < deadline {
		t.Pause(retryGap)
		outcome = t.Send(t.Hasty(c))
	}
	Expect(outcome).To(step.Complete(""), fmt.Sprintf("The mesh did not recover within %s.", (deadline-since.To).Round(time.Second)))
	reportRecovery(t, outcome.To-since.From)
	return outcome
}

func reportRecovery(t *step.Trial, took time.Duration) {
	t.Report(step.Value{Name: "recovery", Unit: "ms", Samples: []float64{step.Milliseconds(took)}})
}

// retryGap keeps a mesh that refuses at once from being flooded.
const retryGap = 20 * time.Millisecond

// recoversWithoutActing heals the faults, and shows that the mesh works again
// and never carries out the red light that was asked for before.
func recoversWithoutActing(t *step.Trial) {
	recovers(t, t.Heal(), step.SetLight("blue"))
	Expect(t.Effects()).To(And(ContainElement(blue), Not(ContainElement(red))))
}

// notSucceed matches any outcome but a success.
func notSucceed() OmegaMatcher {
	return step.Matcher("a command that is not reported as done", func(o step.Outcome) bool {
		return o.Fate != dialect.Succeeded && o.Fate != dialect.Unreadable
	})
}
