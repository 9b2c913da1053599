package junit_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"meshbench/reports/render/junit"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/report"
)

// document is what a CI server reads.
type document struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Failures []string `xml:"failure"`
		Errors   []string `xml:"error"`
	} `xml:"testsuite>testcase"`
}

func TestFailureCarriesItsEvidence(t *testing.T) {
	rendertest.Contains(t, rendertest.Render(t, junit.Run, rendertest.Failing()),
		`<testcase name="policy/stop" classname="policy" time="0.000"> <failure message="expected a refusal got =1+1 \x1b[31m\x00 ]]&gt; &lt;script&gt;`,
		"3 of 10 trials passed", "security/decision", "known failure: 0 of 10 trials passed", `<skipped message="needs a probe">`)
}

func TestAnyRunParsesAndAgreesWithItsVerdict(t *testing.T) {
	statuses := []report.Status{report.Passed, report.Failed, report.Known, report.Skipped, report.Error}
	rapid.Check(t, func(t *rapid.T) {
		printed := string(rapid.SliceOf(rapid.Byte()).Draw(t, "printed")) + rendertest.Noise
		r := &report.Report{Complete: rapid.Bool().Draw(t, "complete"), Faults: rapid.SliceOfN(rapid.Just(printed), 0, 1).Draw(t, "faults")}
		for _, status := range rapid.SliceOfN(rapid.SampledFrom(statuses), 0, 3).Draw(t, "statuses") {
			r.Scenarios = append(r.Scenarios, report.Scenario{
				ID: printed, Suite: printed, Status: status, Reason: printed,
				Failures: []report.Evidence{{Lines: []report.Line{{Text: printed}}}},
			})
		}
		var out strings.Builder
		if err := junit.Run(&out, r); err != nil {
			t.Fatal(err)
		}
		var doc document
		if err := xml.Unmarshal([]byte(out.String()), &doc); err != nil {
			t.Fatal(err)
		}
		var failures, errors int
		for _, c := range doc.Cases {
			failures, errors = failures+len(c.Failures), errors+len(c.Errors)
		}
		if doc.Tests != len(doc.Cases) || doc.Failures != failures || doc.Errors != errors || failures != r.Tally().Failed {
			t.Fatalf("the counts disagree in:\n%s", &out)
		}
		if outcome := r.Verdict().Outcome; (failures+errors == 0) != (outcome == report.RunPassed) {
			t.Fatalf("the verdict is %q, but the file says:\n%s", outcome, &out)
		}
	})
}
