package text_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"meshbench/reports/compare"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
)

func failed(id string, severity report.Severity, reason string) report.Scenario {
	suite, _, _ := strings.Cut(id, "/")
	return report.Scenario{
		ID: id, Suite: suite, Status: report.Failed, Trials: 1, Severity: severity, Meaning: "It is broken.", Reason: reason,
		Failures: []report.Evidence{{Trial: "trial-of-" + id, Message: reason}}, Repeat: []string{"meshbench", "run", "--only", id},
	}
}

func with(scenarios ...report.Scenario) *report.Report {
	r := rendertest.Passing(100)
	r.Scenarios = append(r.Scenarios, scenarios...)
	r.Locate("/runs/1")
	return r
}

func TestAFailureComesWithCommandsAndNoEvidence(t *testing.T) {
	out := rendertest.Render(t, text.Run, rendertest.Failing())
	rendertest.Contains(t, out, "safety policy/stop A stop does not hold.", "expected a refusal",
		"Repeat: meshbench run --firmware '/home/jo/my firmware'", `Trace: meshbench trace '/runs/jo'"'"'s' t17`, "--evidence")
	if strings.Contains(out, "security/decision") || strings.Count(out, "FAILED") != 1 {
		t.Errorf("want the verdict once, and no line of a trial:\n%s", out)
	}
}

func TestFailuresWithOneCauseShareALine(t *testing.T) {
	const defect = "heap-use-after-free in f at a.c:1\nin task main: read"
	crashed := func(id string) report.Scenario {
		s := failed(id, report.Crash, "control: crash")
		s.Cause = "A board crashed: abort() in g."
		return s
	}
	rule := failed("referee/no-reset", report.Crash, "the control crashed unasked")
	rule.Failures[0].Trial = "trial-of-b/1"
	out := rendertest.Render(t, text.Run, with(
		failed("c/minor", report.Hardening, "no limit"), failed("c/plain", report.Function, "no answer"),
		failed("a/1", report.Crash, report.Grounds{Defect: defect}.Reason()), failed("a/2", report.Crash, report.Grounds{Defect: defect}.Reason()),
		crashed("b/1"), crashed("b/2"), failed("defect/heap-use-after-free/f", report.Crash, defect), rule,
		failed("c/worst", report.Safety, "it ran"),
	))
	rendertest.Contains(t, out, "safety c/worst",
		"crash defect/heap-use-after-free/f It is broken. 2 more with this cause: a/1, a/2",
		"crash b/1 A board crashed: abort() in g. 2 more with this cause: b/2, referee/no-reset", "function c/plain", "hardening c/minor")
	if strings.Count(out, "\n  crash ") != 2 {
		t.Errorf("want two causes of crashes:\n%s", out)
	}
}

func TestAReleasesDefectsAreSetApart(t *testing.T) {
	listed := failed("a/old", report.Safety, "it ran")
	listed.KnownIn, listed.Cause = "ref", "No check."
	rendertest.Contains(t, rendertest.Render(t, text.Run, with(listed, failed("a/new", report.Function, "no answer"))),
		"Of the 2 failures, 1 came from a known defect of the release ref", "--known ref", "Failures function a/new", "Known defects of ref safety a/old")
}

func TestOutputIsShortAndNamesEverySafetyFailure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var scenarios []report.Scenario
		var unsafe []string
		for i, severity := range slices.Backward(report.Severities()) {
			most := 100
			if severity == report.Safety {
				most = 30
			}
			for n := range rapid.IntRange(0, most).Draw(t, string(severity)) {
				scenarios = append(scenarios, failed(fmt.Sprintf("s%d/n%03d", i, n), severity, "no"))
				if severity == report.Safety {
					unsafe = append(unsafe, scenarios[len(scenarios)-1].ID)
				}
			}
		}
		r := with(scenarios...)
		comparison := compare.Reports(rendertest.Passing(50), r, nil)
		var run, compared strings.Builder
		if text.Run(&run, r) != nil || briefComparison(&compared, comparison) != nil {
			t.Fatal("cannot render")
		}
		for _, out := range []string{run.String(), compared.String(), strings.Join(r.Verdict().Reasons, "\n"), strings.Join(comparison.Reasons, "\n")} {
			if i := slices.IndexFunc(unsafe, func(id string) bool { return !strings.Contains(out, id) }); i >= 0 {
				t.Fatalf("%s is hidden in:\n%s", unsafe[i], out)
			}
		}
		if lines := strings.Count(run.String(), "\n"); lines > 90 {
			t.Fatalf("a run takes %d lines", lines)
		}
		if lines := strings.Count(compared.String(), "\n"); lines > 32 && len(unsafe) < 10 {
			t.Fatalf("a comparison takes %d lines:\n%s", lines, compared.String())
		}
	})
}
