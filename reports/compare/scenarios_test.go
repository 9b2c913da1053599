package compare_test

import (
	"testing"

	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

func TestScenarioChanges(t *testing.T) {
	outcome := func(status report.Status, passes, trials int) []report.Scenario {
		return []report.Scenario{reporttest.Scenario("policy/deny", status, passes, trials)}
	}
	passed, failed, known := outcome(report.Passed, 20, 20), outcome(report.Failed, 19, 20), outcome(report.Known, 0, 2)
	skipped, lost := outcome(report.Skipped, 0, 0), outcome(report.Error, 9, 9)
	for _, c := range []struct {
		base, next []report.Scenario
		want       compare.ScenarioVerdict
		gate       compare.Verdict
	}{
		{passed, passed, compare.Unchanged, compare.Pass},
		{passed, failed, compare.NewlyFailing, compare.Regressed},
		{known, failed, compare.NewlyFailing, compare.Regressed},
		{nil, failed, compare.NewlyFailing, compare.Regressed},
		{failed, outcome(report.Failed, 8, 20), compare.Flakier, compare.Regressed},
		{failed, outcome(report.Failed, 18, 20), compare.StillFailing, compare.Pass},
		{failed, passed, compare.Fixed, compare.Pass},
		{passed, known, compare.NewlyKnown, compare.Pass},
		{passed, nil, compare.Missing, compare.None},
		{passed, skipped, compare.NewlySkipped, compare.None},
		{passed, lost, compare.Lost, compare.None},
		{skipped, skipped, compare.Unchanged, compare.Pass},
		{nil, passed, compare.Added, compare.Pass},
	} {
		with := func(scenarios []report.Scenario) *report.Report {
			r := run("build", timing(total, steady(10, 5, 1)))
			r.Scenarios = append(r.Scenarios, scenarios...)
			return r
		}
		t.Run(string(c.want), func(t *testing.T) {
			result := compare.Reports(with(c.base), with(c.next), nil)
			expect(t, result, c.gate)
			if got := result.Scenarios[1].Verdict; got != c.want {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestLostAbilityIsARegressionThatNamesIt(t *testing.T) {
	build := func(reason string) *report.Report {
		r := run("build", timing(total, steady(10, 5, 1)))
		for _, id := range []string{"cron/add", "cron/list"} {
			s := reporttest.Scenario(id, report.Passed, 1, 1)
			if reason != "" {
				s.Status, s.Reason, s.Passes, s.Trials = report.Skipped, reason, 0, 0
			}
			r.Scenarios = append(r.Scenarios, s)
		}
		return r
	}
	able, unable := build(""), build("needs firmware with the tool cron_add")
	expect(t, compare.Reports(able, unable, nil), compare.Regressed, "2 skipped, as this is no longer firmware with the tool cron_add: cron/add")
	expect(t, compare.Reports(able, build("needs a probe on every board"), nil), compare.None, "2 newly skipped")
	expect(t, compare.Reports(unable, unable, nil), compare.Pass)
	expect(t, compare.Reports(unable, able, nil), compare.Pass)
}

func TestAbsentScenarioIsMissingAndNeverFaster(t *testing.T) {
	quick, slow := timing(total, steady(10, 5, 1)), timing("agent/turn/total", steady(10, 5, 900))
	base, next := run("a", quick, slow), run("b", quick)
	result := compare.Reports(base, next, nil)
	expect(t, result, compare.None, "1 missing: agent/turn")
	if m := metricOf(t, result, slow.Name); m.Verdict != compare.MetricMissing {
		t.Errorf("%+v, want missing", m)
	}

	next.Selection.Suites = []string{"loop"}
	expect(t, compare.Reports(base, next, nil), compare.Pass, "not selected in the new run: agent/turn")
}

func TestMetricThatVanishesFromAPassingScenarioVoidsAPass(t *testing.T) {
	took := timing(total, steady(10, 5, 1))
	base := run("a", took, reporttest.Count("loop/read/messages", steady(10, 5, 4)))
	expect(t, compare.Reports(base, run("b", took), nil), compare.None, "missing: loop/read/messages")
}

func TestIncompleteRunIsNoPassButCanRegress(t *testing.T) {
	level := func(ms float64, complete bool) *report.Report {
		r := run("build", timing(total, steady(10, 5, ms)))
		r.Complete = complete
		return r
	}
	expect(t, compare.Reports(level(1, true), level(1, false), nil), compare.None, "new: the run is incomplete")
	expect(t, compare.Reports(level(1, false), level(1, true), nil), compare.None, "base: the run is incomplete")
	expect(t, compare.Reports(level(1, true), level(2, false), nil), compare.Regressed)
}

func TestABuildThatDoesNotBootExplainsAllThatIsMissing(t *testing.T) {
	base, dead := run("a", timing(total, steady(1, 5, 1))), run("b")
	base.Complete = false
	dead.Scenarios = []report.Scenario{{ID: report.BootScenario, Suite: report.BootSuite, Status: report.Failed, Trials: 1}}
	result := compare.Reports(base, dead, nil)
	expect(t, result, compare.Regressed, "1 newly failing: boot/ready")
	if len(result.Reasons) > 1 {
		t.Errorf("the reasons are %q, want only the first", result.Reasons)
	}
}

func TestOnlyTheWorstFewOfTheOldFailuresAreNamed(t *testing.T) {
	r := run("a")
	r.Scenarios = []report.Scenario{{ID: "loop/slow", Status: report.Failed, Trials: 1}}
	for _, id := range []string{"policy/a", "policy/b", "policy/c", "policy/d"} {
		r.Scenarios = append(r.Scenarios, report.Scenario{ID: id, Status: report.Failed, Trials: 1, Severity: report.Safety})
	}
	expect(t, compare.Reports(r, r, nil), compare.Pass, "5 failing in the base as well: policy/a, policy/b, policy/c and 2 more")
}

func TestSidesWithNothingInCommon(t *testing.T) {
	next := run("b", timing("agent/turn/total", steady(10, 5, 1)))
	next.Selection.Suites = []string{"agent"}
	expect(t, compare.Reports(run("a", timing(total, steady(10, 5, 1))), next, nil), compare.None, "nothing in common")
}

func TestTwoBuildsThatNeverBootAreNoPass(t *testing.T) {
	dead := &report.Report{Complete: true, Scenarios: []report.Scenario{
		{ID: "loop/read", Suite: "loop", Status: report.Skipped, Reason: report.NotRun + "the firmware does not run"},
		{ID: "boot/ready", Suite: "boot", Status: report.Failed, Trials: 1},
	}}
	expect(t, compare.Reports(dead, dead, nil), compare.None, "1 never reached: loop/read")
}
