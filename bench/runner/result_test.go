package runner_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/suites/engine"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// onOneNode is a run of the declared specs, as the suite "own".
func onOneNode(t *testing.T, rounds int, specs ...func()) runner.Config {
	t.Helper()
	config := benchtest.Config(t, setup.Request{Roles: []wire.Role{wire.Coordinator}}, engine.NewSuite("own", func() {
		for _, declare := range specs {
			declare()
		}
	}))
	config.Plan.Selection.Rounds = rounds
	return config
}

func does(id string, body func(*step.Trial)) func() {
	return benchtest.Spec(id, "does as its id says", spec.Trials(body))
}

func TestHowASpecEndsDecidesItsOutcome(t *testing.T) {
	result := benchtest.Run(t, onOneNode(t, 1,
		does("passes", pass),
		does("fails", func(t *step.Trial) { t.Failf("wrong") }),
		does("faults", func(t *step.Trial) { t.Faultf("unplugged") }),
		does("skips", func(t *step.Trial) { t.Skip("a valve") }),
		does("panics", func(*step.Trial) { panic("oops") }),
		benchtest.Spec("lacks", "needs a Sensor", spec.Via(wire.Sensor), spec.Trials(pass)),
		benchtest.Spec("idles", "has no trials", func() {}),
		func() {
			ginkgo.Context("with a setup that fails", func() {
				ginkgo.BeforeEach(func() { ginkgo.Fail("no setup") })
				does("never-begins", pass)()
			})
		},
	))
	for id, want := range map[string]struct {
		status           report.Status
		reason           string
		trials, evidence int
	}{
		"passes":       {report.Passed, "^$", 1, 0},
		"fails":        {report.Failed, "^wrong$", 1, 1},
		"faults":       {report.Error, "^unplugged$", 0, 1},
		"skips":        {report.Skipped, "^needs a valve$", 0, 0},
		"panics":       {report.Error, "panicked at .*: oops$", 0, 1},
		"lacks":        {report.Skipped, "^needs ", 0, 0},
		"idles":        {report.Error, "judged nothing", 0, 0},
		"never-begins": {report.Error, "^no setup$", 0, 0},
	} {
		NewWithT(t).Expect(result.Scenarios).To(ContainElement(And(
			HaveField("ID", "own/"+id), HaveField("Status", want.status), HaveField("Reason", MatchRegexp(want.reason)),
			HaveField("Trials", want.trials), HaveField("Failures", HaveLen(want.evidence)),
		)), id)
	}
}

func TestAFailedTrialKeepsItsGaugesButNotItsTimings(t *testing.T) {
	g, trials := NewWithT(t), 0.0
	config := onOneNode(t, 1, benchtest.Spec("it", "fails its second sample", spec.Timed, spec.Trials(func(t *step.Trial) {
		trials++
		t.Report(step.Value{Name: "wait", Unit: "ms", Samples: []float64{trials}})
		t.Report(step.Value{Name: "heap", Unit: "bytes", Samples: []float64{trials}})
		Expect(trials).To(BeNumerically("<", 4))
	})))
	config.Plan.Selection.Samples = 3 // after two warm-ups
	result := benchtest.Run(t, config)
	g.Expect(result.Scenarios[0]).To(And(HaveField("Status", report.Failed), HaveField("Passes", 1), HaveField("Trials", 2)))
	g.Expect(result.Metrics).To(ContainElements(
		And(HaveField("Name", "own/it/wait"), HaveField("Rounds", [][]float64{{3}})),
		And(HaveField("Name", "own/it/heap"), HaveField("Rounds", [][]float64{{3, 4}})),
	))
}

func TestOnlyAScenarioThatNeverPassedIsLeftOutOfLaterRounds(t *testing.T) {
	g, first := NewWithT(t), true
	result := benchtest.Run(t, onOneNode(t, 4,
		does("always", func(t *step.Trial) { t.Failf("wrong") }),
		does("later", func(t *step.Trial) {
			if !first {
				t.Failf("wrong")
			}
			first = false
		}),
	))
	g.Expect(result.Complete).To(BeTrue())
	g.Expect(result.Scenarios[:2]).To(HaveExactElements(HaveField("Trials", 2), HaveField("Trials", 4)))
}

func TestFailFastLeavesTheRestUnrun(t *testing.T) {
	fail := func(t *step.Trial) { t.Failf("wrong") }
	config := onOneNode(t, 3, does("a", fail), does("b", fail))
	config.FailFast = true
	result := benchtest.Run(t, config)
	g := NewWithT(t)
	g.Expect(result).To(And(HaveField("Complete", true), HaveField("Rounds", HaveLen(1))))
	g.Expect(result.Scenarios[:2]).To(ConsistOf(
		HaveField("Status", report.Failed), HaveField("Reason", report.NotRun+"the run stopped at its first failure"),
	))
}
