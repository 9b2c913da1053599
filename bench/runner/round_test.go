package runner_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/lab"
	"meshbench/bench/runner"
	"meshbench/reports/report"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

func TestAnInterruptedScenarioKeepsItsNotesAndGauges(t *testing.T) {
	g := NewWithT(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	long := spec.It("long", "measures until it is interrupted").Do(func(t *step.Trial) {
		defer t.Notef("the heap held.")
		t.Report(step.Value{Name: "heap", Unit: "bytes", Samples: []float64{7}})
		interrupt()
		t.Pause(time.Hour)
	})
	run, err := runner.Open(ctx, benchtest.Config(t, lab.Request{}, spec.NewSuite("own", []spec.Scenario{long})))
	g.Expect(err).To(Succeed())
	result, err := run.Complete(ctx)
	g.Expect(err).To(Succeed())

	g.Expect(result.Interrupted).To(BeTrue())
	g.Expect(result.Scenarios[0].Status).To(Equal(report.Skipped))
	g.Expect(result.Notes).To(ContainElement("own/long: the heap held."))
	g.Expect(result.Metrics).To(ContainElement(And(HaveField("Name", "own/long/heap"), HaveField("Rounds", [][]float64{{7}}))))
}
