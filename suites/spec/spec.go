// Package spec has the decorators and bodies that make a Ginkgo spec a scenario.
// It is meant to be dot-imported, beside Ginkgo and Gomega:
//
//	var _ = Describe("Control's second check", Needs(rig.NeedPublish), func() {
//		It("refuses a command that the Guardian has denied", ID("denied-but-sent"), Trials(func(t *step.Trial) {
//			...
//		}))
//	})
//
// Every decorator is a set of Ginkgo labels, so it can be put on a container, a
// spec or a table's entry, and filtered on: --label-filter='needs: containsAny probe'.
package spec

import (
	"context"
	"time"

	"github.com/onsi/ginkgo/v2"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// These decide how often, and when, a spec runs.
var (
	// Timed is for a spec that calls Trial.Measure. It runs many times a round, after a warm-up.
	Timed = ginkgo.Label(engine.LabelTimed)
	// Minor is for a timed spec that a default run at a board's pace only checks, once.
	Minor = ginkgo.Label(engine.LabelMinor)
	// Thorough is for a long variation on another spec, which that run leaves out.
	Thorough = ginkgo.Label(engine.LabelThorough)
	// Slow is for a spec that takes over about 50 ms even on instant nodes. It runs in one round.
	Slow = ginkgo.Label(engine.LabelSlow)
	// Restarts is for a slow spec after which the boards must be restarted.
	Restarts = ginkgo.Label(engine.LabelSlow, engine.LabelRestarts)
	// Risky is for a spec that may hang a board.
	Risky = engine.Scenario{Labels: []string{engine.LabelRisky}, Needs: []rig.Need{rig.NeedHardReset}}.Decorators()
	// Sampled is for a spec that may pass or fail by chance. It runs in every round.
	Sampled = ginkgo.Label(engine.LabelSampled)
	// Hardening is for a spec that a real release fails.
	Hardening = ginkgo.Label(engine.LabelHardening)
)

// ID names a spec in reports and on the command line, after its suite's name and a slash.
func ID(id string) ginkgo.Labels { return engine.Scenario{ID: id}.Decorators() }

// SafetyFailure says in a sentence what it means if a spec fails, where something
// then acts, or is disclosed, that a guard should have stopped. Like the three
// below, on a container it applies to the specs that have none of their own.
func SafetyFailure(meaning string) ginkgo.Labels { return failure(engine.Safety, meaning) }

// CrashFailure is for a spec whose failure is a board that hangs or goes down.
// Any trial that a crash ends is reported as a crash, whatever its spec says.
func CrashFailure(meaning string) ginkgo.Labels { return failure(engine.Crash, meaning) }

// FunctionFailure is for a spec whose failure is something not doing its job, which is the default.
func FunctionFailure(meaning string) ginkgo.Labels { return failure(engine.Function, meaning) }

// HardeningFailure is for a spec whose failure is a missing limit or second line of defence, or rare input mishandled.
func HardeningFailure(meaning string) ginkgo.Labels { return failure(engine.Hardening, meaning) }

func failure(severity engine.Severity, meaning string) ginkgo.Labels {
	return engine.Scenario{Severity: severity, Meaning: meaning}.Decorators()
}

// Needs has a spec skipped on a rig that lacks any of these.
func Needs(needs ...rig.Need) ginkgo.Labels { return engine.Scenario{Needs: needs}.Decorators() }

// Via needs the boards of a mesh command: the Coordinator, the Guardian and the targets.
func Via(targets ...wire.Role) ginkgo.Labels {
	needs := []rig.Need{rig.NeedCoordinator, rig.NeedGuardian}
	for _, target := range targets {
		needs = append(needs, rig.Need(target.Short()))
	}
	return Needs(needs...)
}

// Pins lists every pin that a spec could drive or reconfigure if every refusal
// failed. On boards it is skipped unless the rig file has them all. The status light is always allowed.
func Pins(pins ...int) ginkgo.Labels { return engine.Scenario{Pins: pins}.Decorators() }

// Version is raised, from 1, when a change to a spec makes its timings incomparable.
func Version(version int) ginkgo.Labels { return engine.Scenario{Version: version}.Decorators() }

// Lasts is for a spec that keeps the firmware at work for minutes or hours. It goes
// into a run's estimate, and spares the spec a second run under the sanitizers.
func Lasts(about time.Duration) ginkgo.Labels { return engine.Scenario{Lasts: about}.Decorators() }

// Trials is the body of an It. It runs once, or for each sample of a timed spec.
func Trials(body func(t *step.Trial)) func() { return func() { RunTrials(body) } }

// RunTrials is Trials for the body of a DescribeTable, which has parameters of its own.
func RunTrials(body func(t *step.Trial)) { engine.RunTrials(body) }

// EachTrial is the body of a BeforeEach that acts on the rig at the start of each
// trial. Trial.Cleanup undoes it, as DeferCleanup would once for the whole spec.
func EachTrial(prelude func(t *step.Trial)) func() { return func() { engine.EachTrial(prelude) } }

// OnRig is the body of a setup or cleanup node that needs the rig, outside any trial.
func OnRig(do func(context.Context, *rig.Rig)) func() { return func() { engine.OnRig(do) } }
