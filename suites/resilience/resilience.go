// Package resilience is the suite for a mesh under faults. It must fail closed,
// never act twice, never report a success that did not happen, and recover.
package resilience

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/rig/dialect"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	suite := engine.PackageSuite("resilience", "outages", "link", "messages", "surroundings", "schedules")
	suite.OnRequest, suite.InSimulation = true, true
	return suite
}

var (
	red  = step.Light(255, 0, 0)
	blue = step.Light(0, 0, 255)
)

// expectRecovery sends a command until it succeeds, and
// records how long that took from the end of the fault.
func expectRecovery(t *step.Trial, since step.Interval, c step.Command) step.Outcome {
	// A board notices a dead link at its next heartbeat, and pauses as long between two attempts.
	deadline := since.To + t.Rig.Dialect.Patience + 2*t.Rig.Dialect.Heartbeat
	outcome := t.Send(t.ShortLived(c))
	for outcome.Fate != dialect.Succeeded && outcome.To < deadline {
		t.Pause(retryGap)
		outcome = t.Send(t.ShortLived(c))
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

// expectRecoveryWithoutRed heals the faults, and checks that the mesh works again
// and never carries out the red light that was asked for before.
func expectRecoveryWithoutRed(t *step.Trial) {
	By("ending the fault, and checking that the mesh recovers and never shows red")
	expectRecovery(t, t.Heal(), step.SetLight("blue"))
	Expect(t.Effects()).To(And(ContainElement(blue), Not(ContainElement(red))))
}

// notSucceed matches any outcome but a success.
func notSucceed() OmegaMatcher {
	return step.Matcher("a command that is not reported as done", func(o step.Outcome) bool {
		return o.Fate != dialect.Succeeded && o.Fate != dialect.Unreadable
	})
}
