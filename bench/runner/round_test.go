package runner_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/suites/engine"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

func TestAnInterruptedScenarioKeepsItsNotesAndGauges(t *testing.T) {
	g := NewWithT(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	long := benchtest.Spec("long", "measures until it is interrupted", spec.Trials(func(t *step.Trial) {
		defer t.Notef("the heap held.")
		t.Report(step.Value{Name: "heap", Unit: "bytes", Samples: []float64{7}})
		interrupt()
		t.Pause(time.Hour)
	}))
	run, err := runner.Open(ctx, benchtest.Config(t, setup.Request{}, engine.NewSuite("own", long)))
	g.Expect(err).To(Succeed())
	result, err := run.Complete(ctx)
	g.Expect(err).To(Succeed())

	g.Expect(result.Interrupted).To(BeTrue())
	g.Expect(result.Scenarios[0].Status).To(Equal(report.Skipped))
	g.Expect(result.Notes).To(ContainElement("own/long: the heap held."))
	g.Expect(result.Metrics).To(ContainElement(And(HaveField("Name", "own/long/heap"), HaveField("Rounds", [][]float64{{7}}))))
}

func TestAFailureIsNotBelievedWhileTheFolderTakesNoFile(t *testing.T) {
	g, away := NewWithT(t), filepath.Join(t.TempDir(), "away")
	var config runner.Config
	writes := benchtest.Spec("writes", "needs its flash", spec.Trials(func(t *step.Trial) {
		t.Must(os.Rename(config.Dir, away))
		t.Failf("Expected a file to be written")
	}))
	config = benchtest.Config(t, setup.Request{}, engine.NewSuite("own", writes))
	run, err := runner.Open(t.Context(), config)
	g.Expect(err).To(Succeed())
	g.Expect(run.Round(t.Context(), "")).To(BeFalse())
	g.Expect(os.Rename(away, config.Dir)).To(Succeed())
	result, err := run.Close(t.Context())
	g.Expect(err).To(Succeed())

	g.Expect(result.Verdict().Outcome).To(Equal(report.NoVerdict))
	g.Expect(result.Faults).To(ContainElement(HavePrefix("the run cannot be stored")))
}

func TestASequenceThatCannotBeginLeavesNoPass(t *testing.T) {
	result := benchtest.Run(t, benchtest.Config(t, setup.Request{}, engine.NewSuite("own", func() {
		ginkgo.Describe("a sequence", ginkgo.Ordered, func() {
			ginkgo.BeforeAll(func() { panic("no valve") })
			benchtest.Spec("first", "passes", spec.Trials(func(*step.Trial) {}))()
		})
	})))
	NewWithT(t).Expect(result.Scenarios[0]).To(And(HaveField("Status", report.Error), HaveField("Reason", ContainSubstring("no valve"))))
}
