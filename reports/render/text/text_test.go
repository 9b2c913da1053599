package text_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/creack/pty"

	"meshbench/reports/compare"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/rendertest"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

func briefComparison(w io.Writer, c *compare.Result) error {
	return text.Write(w, outline.Comparison(c, outline.Brief))
}

func TestRun(t *testing.T) {
	r := rendertest.Failing()
	r.Metrics = []report.Metric{{Name: "closed-loop/light/total", Scenario: "closed-loop/light", Kind: report.Timing, Unit: "ms", Rounds: [][]float64{{1, 2}, {3}}}}
	r.Faults = []string{"the broker went away"}
	out := rendertest.Render(t, text.Write, outline.Run(r, outline.Full))
	rendertest.Contains(t, out,
		"FAILED 5 of 8 scenarios judged: 3 passed, 1 failed, 1 known, 2 skipped, 1 error.", "rig fault: the broker went away",
		"safety policy/stop", `expected a refusal got =1+1 \x1b[31m\x00`, "420.00 ms mqtt security/decision", "the port vanished",
		"metrics was degraded: port in use",
		"policy 2/2 – 1 1 – –", "lua 0/3 – – – 2 1",
		"closed-loop/light passed 200/200 100% 2.00 ms 2.90 ms 2.98 ms", "policy/stop failed 3/10 30%",
		"needs a probe (2 skipped: lua/pins, lua/servo)", "policy/expiry", "no age check")
	out += rendertest.Render(t, text.Run, r)
	if strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Errorf("a terminal would act on %q", out)
	}
}

func TestOnlyBuiltInNodesOpenWithADisclaimer(t *testing.T) {
	r := rendertest.Passing(100)
	for builtIn, opening := range map[bool]string{true: "Your firmware was not run", false: "PASSED"} {
		r.Build.BuiltIn = builtIn
		if out := rendertest.Render(t, text.Run, r); !strings.HasPrefix(out, opening) {
			t.Errorf("want %q first in:\n%s", opening, out)
		}
	}
}

func TestHundredsOfPassesFitAScreen(t *testing.T) {
	r := rendertest.Passing(100)
	for i := range 200 {
		r.Scenarios = append(r.Scenarios, report.Scenario{ID: fmt.Sprint("policy/", i), Suite: "policy", Status: report.Passed, Passes: 1, Trials: 1})
	}
	out := rendertest.Render(t, text.Run, r)
	rendertest.Contains(t, out, "policy 201/201", "201 untimed scenarios that passed")
	if lines := strings.Count(out, "\n"); lines > 40 {
		t.Errorf("%d lines:\n%s", lines, out)
	}
}

func TestColourOnATerminal(t *testing.T) {
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	defer terminal.Close()
	if err := text.Run(terminal, &report.Report{}); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(screen).ReadString('\n'); !strings.Contains(line, "33mNO VERDICT") {
		t.Errorf("no colour in %q", line)
	}
}

func TestComparison(t *testing.T) {
	rendertest.Contains(t, rendertest.Render(t, text.Write, outline.Comparison(rendertest.Regression(), outline.Full)),
		"REGRESSED", "Base v100 (c0ffee100), 10 rounds", "expected a refusal", "Changes", "closed-loop/sensor-read worse", "% to +", "of it in policy",
		"policy/stop newly failing passed 200/200 failed 3/10", "Unchanged timings", "closed-loop/light same")
}

func TestHistory(t *testing.T) {
	rendertest.Contains(t, rendertest.Render(t, text.History, rendertest.History()),
		"1 CHANGE FOR THE WORSE 10 runs of 10 builds; 1 change for the better.", "runs/x: truncated",
		"step -25.0%, better b5 → be978ad “Cache the policy” 400 ms 300 ms", "drift +18.0%, worse b0 → b9",
		"Flaky scenarios", "policy/expired 3/20 2 be978ad", "400 ms 300 ms ██████▁▁▁▁", "1 that never moved")
}

func TestAComparisonSaysWhatItsPassIsWorth(t *testing.T) {
	base, next := rendertest.Passing(100), rendertest.Passing(100)
	next.Build.BuiltIn = true
	result := compare.Reports(base, next, nil)
	result.HostInTheWay = true
	rendertest.Contains(t, rendertest.Render(t, briefComparison, result),
		"The new side is not your firmware", "NO REGRESSION FOUND, BUT THE HOST MAY HIDE ONE Timings:", "Counts and gauges: 2 same")
}

func TestEachSideHasItsOwnUnitAndOneSampleNoInterval(t *testing.T) {
	build := func(free float64, unit string, ms float64) *report.Report {
		gauge := reporttest.Heap("loop/read/free", reporttest.Steady(5, 1, free))
		gauge.Unit = unit
		return reporttest.Run("build", gauge, reporttest.Timing("loop/read/total", reporttest.Steady(1, 1, ms)))
	}
	out := rendertest.Render(t, text.Write, outline.Comparison(compare.Reports(build(900, report.Bytes, 10), build(48, "KiB", 11), nil), outline.Full))
	rendertest.Contains(t, out, "900 B 48 KiB", "10.0 ms 11.0 ms +10.0% too few rounds")
}

func TestScenariosThatARigFaultKeptFromRunningHaveNoRows(t *testing.T) {
	r := rendertest.Passing(1)
	r.Faults = []string{"the port is gone"}
	r.Scenarios = append(r.Scenarios, report.Scenario{ID: "policy/unreached", Suite: "policy", Status: report.Error, Reason: report.LostToFault})
	if out := rendertest.Render(t, text.Run, r); strings.Count(out, "policy/unreached") != 1 {
		t.Errorf("only the verdict's reasons should name it:\n%s", out)
	}
}
