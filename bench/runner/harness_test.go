package runner_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/txtar"

	"meshbench/bench/benchtest"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/suites/engine"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// newBench returns a folder with a node executable, two scenario files, and a run of them by the first release.
func newBench(t *testing.T) string {
	t.Helper()
	g, dir := NewWithT(t), t.TempDir()
	archive, err := txtar.ParseFile("testdata/first-release.txtar")
	g.Expect(err).To(Succeed())
	for i, file := range archive.Files {
		archive.Files[i].Data = bytes.ReplaceAll(file.Data, []byte("BENCH"), []byte(dir))
	}
	g.Expect(txtar.Write(archive, dir)).To(Succeed())
	g.Expect(os.Chmod(dir+"/node", 0o700)).To(Succeed())
	g.Expect(os.Symlink(benchtest.Binary(t), dir+"/meshbench")).To(Succeed())
	return dir
}

// requestOn asks for two rounds on one node of a bench.
func requestOn(bench, out string) runner.Request {
	return runner.Request{
		Target: setup.Target{Firmware: bench + "/node", Roles: []string{"coordinator"}},
		Rounds: 2, Samples: 1, Out: filepath.Join(bench, out), Store: bench + "/store",
	}
}

// harnessOf has the one scenario "own/it".
func harnessOf(body func(*step.Trial)) runner.Harness {
	return runner.Harness{Progress: io.Discard, Suites: []engine.Suite{engine.NewSuite("own", benchtest.Spec("it", "does as the test says", spec.Trials(body)))}}
}

func pass(*step.Trial) {}

func TestARunOfTheFirstReleaseResumesWithItsGate(t *testing.T) {
	g, bench := NewWithT(t), newBench(t)
	run, err := harnessOf(pass).Run(t.Context(), runner.Request{Resume: bench + "/run"})
	g.Expect(err).To(Succeed())
	g.Expect(run.Report).To(And(HaveField("Complete", true), HaveField("Seed", BeZero()), HaveField("Rounds", HaveLen(2))))
	g.Expect(run.Report.Scenarios[:2]).To(HaveExactElements(
		And(HaveField("ID", "scenarios/fails"), HaveField("Status", report.Failed), HaveField("Trials", 2)),
		And(HaveField("ID", "scenarios/passes"), HaveField("Status", report.Passed), HaveField("Trials", 2)),
	))
	g.Expect(run.Comparison.Metrics).To(ContainElement(And(HaveField("Name", HavePrefix("heap/")), HaveField("Threshold", 0.5))))
}

func TestTheFailuresOfTheFirstReleaseRunAgainOnTheirOwnRig(t *testing.T) {
	g, bench := NewWithT(t), newBench(t)
	run, err := harnessOf(pass).Run(t.Context(), runner.Request{RerunFailed: bench + "/run", Rounds: 1, Out: bench + "/again"})
	g.Expect(err).To(Succeed())
	g.Expect(run.Report).To(And(HaveField("Seed", BeZero()), HaveField("Build.Label", "node"), HaveField("Rig.Nodes", HaveLen(1))))
	g.Expect(run.Report.Selection.Only).To(ConsistOf("scenarios/fails"))
	g.Expect(run.Report.Scenarios[0].Status).To(Equal(report.Failed))
}

func TestAMistakenRequestRunsNothing(t *testing.T) {
	bench := newBench(t)
	resumed := runner.Request{Resume: bench + "/run"}
	for message, mistake := range map[string]func(*runner.Request){
		"--threshold needs --baseline":    func(r *runner.Request) { r.Gate.Threshold = compare.Thresholds{{Fraction: 0.1}} },
		"--baseline main":                 func(r *runner.Request) { r.Gate.Baseline = "main" },
		"--echo is only for case files":   func(r *runner.Request) { r.Echo = true },
		"a soak is one round":             func(r *runner.Request) { r.Commands = 10 },
		"go together":                     func(r *runner.Request) { r.LLM = "live" },
		"needs `run --cases FILE`":        func(r *runner.Request) { r.Suite = []string{"cases"} },
		"there is no run to resume":       func(r *runner.Request) { r.Resume = bench + "/scenarios" },
		"began with another --seed":       func(r *runner.Request) { *r = resumed; r.Seed = new(int64(1)) },
		"began with another --roles":      func(r *runner.Request) { *r = resumed; r.Roles = []string{"sensor"} },
		"the run is of build a6b7a599293": func(r *runner.Request) { *r = resumed; r.Firmware = bench + "/meshbench" },
	} {
		g, request := NewWithT(t), requestOn(bench, "never")
		mistake(&request)
		_, err := harnessOf(func(*step.Trial) { t.Error("a scenario ran") }).Run(t.Context(), request)
		g.Expect(err).To(MatchError(ContainSubstring(message)))
		g.Expect(errors.As(err, new(runner.RequestError))).To(BeTrue(), message)
		g.Expect(bench + "/never").NotTo(BeADirectory())
	}
}

func TestAnInterruptedRunIsComparedOnlyWhenResumedAndWithTheBaselineThatItBeganWith(t *testing.T) {
	g, bench := NewWithT(t), newBench(t)
	_, err := harnessOf(pass).Run(t.Context(), requestOn(bench, "base"))
	g.Expect(err).To(Succeed())

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	request := requestOn(bench, "new")
	request.Gate.Baseline = bench + "/base"
	run, err := harnessOf(func(*step.Trial) { interrupt() }).Run(ctx, request)
	g.Expect(err).To(Succeed())
	g.Expect(run).To(And(HaveField("Report.Interrupted", true), HaveField("Comparison", BeNil())))

	g.Expect(os.RemoveAll(bench + "/base")).To(Succeed())
	run, err = harnessOf(func(t *step.Trial) { t.Failf("broken") }).Run(t.Context(), runner.Request{Resume: run.Dir})
	g.Expect(err).To(Succeed())
	g.Expect(run.Comparison.Verdict).To(Equal(compare.Regressed))
	g.Expect(run.Dir + "/comparison.json").To(BeARegularFile())
}

func TestTheSidesOfABShareASeedAndPairTheirRounds(t *testing.T) {
	g, bench := NewWithT(t), newBench(t)
	request := requestOn(bench, "ab")
	request.Firmware = ""
	var drawn []uint64
	runs, err := harnessOf(func(t *step.Trial) { drawn = append(drawn, t.Rand.Uint64()) }).AB(t.Context(), request, bench+"/node", bench+"/node")
	g.Expect(err).To(Succeed())
	g.Expect(drawn).To(HaveExactElements(drawn[0], drawn[0], Not(Equal(drawn[0])), drawn[2]))
	for i, round := range runs[0].Report.Rounds {
		g.Expect(round.Pair).To(And(Not(BeEmpty()), Equal(runs[1].Report.Rounds[i].Pair)))
	}
	g.Expect(runs[1].Dir + "/comparison.json").To(BeARegularFile())
}
