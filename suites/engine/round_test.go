package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// round runs the scenarios on emulated nodes, with a warm-up and two trials each, and returns each one's last trial.
func round(t *testing.T, scenarios []engine.Scenario) (order []string, results map[string]*step.Record) {
	results = map[string]*step.Record{}
	r := engine.Round{
		Rig: benchtest.Rig(t, setup.Request{}), IDs: step.NewIDs(),
		Before: func(engine.Job) bool { return true },
		After: func(job engine.Job, trials []*step.Record) {
			if last := trials[len(trials)-1]; last.Passed && len(trials) != job.Trials {
				t.Errorf("%s passed with %d trials", job.Scenario.ID, len(trials))
			}
			order, results[job.Scenario.ID] = append(order, job.Scenario.ID), trials[len(trials)-1]
		},
	}
	for _, s := range scenarios {
		r.Jobs = append(r.Jobs, engine.Job{Scenario: s, WarmUps: 1, Trials: 2, Rand: rand.New(rand.NewPCG(1, 2))})
	}
	r.Run(t.Context())
	return order, results
}

func run(t *testing.T, declare func()) map[string]*step.Record {
	_, results := round(t, engine.NewSuite("own", declare).Scenarios)
	return results
}

func end(want report.Status, reason string) OmegaMatcher {
	return And(HaveField("Passed", want == report.Passed), HaveField("Skipped", want == report.Skipped),
		HaveField("RigFault", want == report.Error), HaveField("Reason", ContainSubstring(reason)))
}

// nextLine is where the line after its call is, as a result gives it.
func nextLine() string {
	_, _, line, _ := runtime.Caller(1)
	return fmt.Sprint("engine/round_test.go:", line+1)
}

func expectOne(n int) { Expect(n).To(Equal(1)) }

// failsAt has the line at which each of these specs is about to fail. Only a package's specs have lines.
var failsAt = map[string]string{}

var _ = ginkgo.Describe("failures", func() {
	ginkgo.It("fails in a helper", ID("helper"), Trials(func(*step.Trial) {
		failsAt["own/helper"] = nextLine()
		expectOne(2)
	}))
	ginkgo.It("fails in a step", ID("step"), Trials(func(t *step.Trial) {
		failsAt["own/step"] = nextLine()
		t.Failf("no")
	}))
	ginkgo.It("fails by Ginkgo's Fail", ID("fail"), Trials(func(*step.Trial) {
		failsAt["own/fail"] = nextLine()
		ginkgo.Fail("no")
	}))
	ginkgo.DescribeTable("a table", func(n int) {
		RunTrials(func(*step.Trial) {
			failsAt["own/entry"] = nextLine()
			expectOne(n)
		})
	}, ginkgo.Entry("fails", ID("entry"), 2), ginkgo.Entry("passes", ID("other entry [1]"), 1))
	ginkgo.Context("with setup", func() {
		ginkgo.BeforeEach(EachTrial(func(*step.Trial) {
			failsAt["own/setup"] = nextLine()
			expectOne(2)
		}))
		ginkgo.It("never begins", ID("setup"), passes)
	})
})

func TestAFailureIsPlacedAtTheSpecsOwnLine(t *testing.T) {
	g := NewWithT(t)
	_, results := round(t, engine.PackageSuite("own").Scenarios)
	g.Expect(failsAt).To(HaveLen(5))
	for id, at := range failsAt {
		g.Expect(results[id]).To(And(end(report.Failed, ""), HaveField("At", at)), id)
	}
	g.Expect(results["own/other entry [1]"]).To(end(report.Passed, ""))
}

func TestOnlyAFailureInATrialIsTheFirmwares(t *testing.T) {
	results := run(t, func() {
		ginkgo.It("judges nothing", ID("no-trials"), func() {})
		ginkgo.It("has two bodies", ID("two-trials"), func() { passes(); passes() })
		ginkgo.It("panics", ID("panic"), Trials(func(*step.Trial) { panic("no valve") }))
		ginkgo.It("loses the rig", ID("fault"), Trials(func(t *step.Trial) { t.Faultf("no cable") }))
		ginkgo.It("finds a lack", ID("skip"), Trials(func(t *step.Trial) { t.Skip("a valve") }))
		ginkgo.It("needs another rig", ID("lack"), Needs(rig.NeedEdge), func() { panic("it ran") })
		ginkgo.It("fails in its cleanup", ID("cleanup"), Trials(func(t *step.Trial) { t.Cleanup(func() { expectOne(2) }) }))
		ginkgo.Context("with setup", func() {
			ginkgo.BeforeEach(func() { expectOne(2) })
			ginkgo.It("never begins", ID("setup"), passes)
		})
	})
	for id, want := range map[string]OmegaMatcher{
		"no-trials": end(report.Error, "has no Trials"), "two-trials": end(report.Error, "only one Trials"),
		"panic": end(report.Error, "no valve"), "fault": end(report.Error, "no cable"), "setup": end(report.Error, "to equal"),
		"skip": end(report.Skipped, "needs a valve"), "lack": end(report.Skipped, "needs "), "cleanup": end(report.Failed, "to equal"),
	} {
		NewWithT(t).Expect(results).To(HaveKeyWithValue("own/"+id, want))
	}
}

func TestSetupAndCleanupRunAroundTheSpecOrEachTrial(t *testing.T) {
	for last, want := range map[string][]string{
		"passes": {"before", "each", "trial", "cleanup", "each", "trial", "cleanup", "each", "trial", "cleanup", "after", "deferred"},
		"fails":  {"before", "each", "trial", "cleanup", "after", "deferred"},
	} {
		var log []string
		logs := func(what string) func() { return func() { log = append(log, what) } }
		run(t, func() {
			ginkgo.BeforeEach(OnRig(func(context.Context, *rig.Rig) {
				logs("before")()
				ginkgo.DeferCleanup(logs("deferred"))
			}))
			ginkgo.BeforeEach(EachTrial(func(t *step.Trial) {
				logs("each")()
				t.Cleanup(logs("cleanup"))
			}))
			ginkgo.AfterEach(logs("after"))
			ginkgo.It("runs", ID("a"), Trials(func(*step.Trial) {
				logs("trial")()
				Expect(last).To(Equal("passes"))
			}))
		})
		NewWithT(t).Expect(log).To(Equal(want))
	}
}

func TestDeferCleanupCanUseTheTrialThatAskedForIt(t *testing.T) {
	g := NewWithT(t)
	var undone []step.Outcome
	undo := func(t *step.Trial) { undone = append(undone, t.Send(step.SetLight("off"))) }
	results := run(t, func() {
		ginkgo.It("passes", ID("passes"), Trials(func(t *step.Trial) { ginkgo.DeferCleanup(undo, t) }))
		ginkgo.It("fails", ID("fails"), Trials(func(t *step.Trial) {
			ginkgo.DeferCleanup(undo, t)
			t.Failf("no")
		}))
	})
	g.Expect(results["own/passes"]).To(end(report.Passed, ""))
	g.Expect(undone).To(And(HaveLen(4), HaveEach(step.Complete("set to off"))))
	g.Expect(results["own/fails"].Events).NotTo(ContainElement(HaveField("Message", Not(BeNil()))), "the evidence is from before it")
}

func TestThePlanAloneDecidesWhatRunsAndInWhichOrder(t *testing.T) {
	g, attempts := NewWithT(t), 0
	scenarios := engine.NewSuite("own", func() {
		ginkgo.It("is left out", ID("unplanned"), ginkgo.Focus, func() { panic("it ran") })
		ginkgo.FDescribe("focused", func() { ginkgo.It("a", ID("a"), passes) })
		ginkgo.FIt("b", ID("b"), ginkgo.SpecPriority(9), passes)
		ginkgo.It("c", ID("c"), ginkgo.FlakeAttempts(3), Trials(func(*step.Trial) {
			attempts++
			Expect(attempts).To(BeNumerically(">", 1))
		}))
	}).Scenarios[1:]
	slices.Reverse(scenarios)
	order, results := round(t, scenarios)
	g.Expect(order).To(HaveExactElements("own/c", "own/b", "own/a"))
	g.Expect(results["own/c"]).To(end(report.Failed, ""))
}

func TestASequenceSharesItsSetupAndSkipsWhatFollowsAFailure(t *testing.T) {
	g, setups := NewWithT(t), 0
	order, results := round(t, engine.NewSuite("own", func() {
		ginkgo.Describe("a sequence", ginkgo.Ordered, func() {
			ginkgo.BeforeAll(func() { setups++ })
			ginkgo.It("needs another rig", ID("a"), Needs(rig.NeedEdge), passes)
			ginkgo.It("passes", ID("b"), passes)
			ginkgo.It("fails", ID("c"), Trials(func(t *step.Trial) { t.Failf("no") }))
			ginkgo.It("depends on it", ID("d"), passes)
		})
	}).Scenarios)
	g.Expect(setups).To(Equal(1))
	g.Expect(order).To(HaveExactElements("own/a", "own/b", "own/c", "own/d"))
	g.Expect(results["own/a"]).To(end(report.Skipped, "needs "))
	g.Expect(results["own/b"]).To(end(report.Passed, ""))
	g.Expect(results["own/d"]).To(end(report.Skipped, "an earlier spec in an ordered container failed"))
}
