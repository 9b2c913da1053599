package soak_test

import (
	"io"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/suites/soak"
)

func TestASoakTellsItsTrendsOrThatItWasTooShort(t *testing.T) {
	g := NewWithT(t)
	run := func(commands int) *report.Report {
		return benchtest.Run(t, benchtest.Config(t, setup.Request{}, soak.Suite(soak.Length{Commands: commands}, io.Discard)))
	}
	g.Expect(run(8).Scenarios[0]).To(And(HaveField("Status", report.Skipped), HaveField("Reason", HaveSuffix("there are 2"))))

	result := run(104)
	g.Expect(result.Scenarios[0]).To(HaveField("Status", report.Passed))
	g.Expect(result.Notes).To(ContainElements(ContainSubstring("105 commands in"), ContainSubstring("the control's heap use grew by")))
}
