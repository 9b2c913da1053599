package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

func TestVerdict(t *testing.T) {
	add := func(id string, status report.Status) func(*report.Report) {
		return func(r *report.Report) { r.Scenarios = append(r.Scenarios, reporttest.Scenario(id, status, 0, 0)) }
	}
	passed, failed := add("loop/a", report.Passed), add("loop/b", report.Failed)
	killed := func(r *report.Report) { r.Complete = false }
	faulted := func(r *report.Report) { r.Complete, r.Faults = false, []string{"the broker stopped"} }
	named := func(r *report.Report) {
		r.Selection = report.Selection{Suites: []string{"loop", "policy"}, Named: true}
	}
	sharded := func(r *report.Report) { r.Selection.Shard = "1/2" }
	type steps = []func(*report.Report)
	for name, c := range map[string]struct {
		steps steps
		want  report.Outcome
	}{
		"known and skipped":           {steps{add("loop/a", report.Known), add("loop/b", report.Skipped)}, report.RunPassed},
		"failure over a fault":        {steps{failed, faulted}, report.RunFailed},
		"interruption over a failure": {steps{failed, killed}, report.NoVerdict},
		"rig error":                   {steps{passed, add("loop/c", report.Error)}, report.NoVerdict},
		"nothing":                     {nil, report.NoVerdict},
		"only the referee":            {steps{add("referee/rule", report.Passed)}, report.NoVerdict},
		"named suite unjudged":        {steps{passed, named, add("policy/a", report.Skipped)}, report.NoVerdict},
		"named suite in other shard":  {steps{passed, named, sharded}, report.RunPassed},
	} {
		r := reporttest.Run("build")
		for _, step := range c.steps {
			step(r)
		}
		if got := r.Verdict(); got.Outcome != c.want {
			t.Errorf("%s: %+v, want %s", name, got, c.want)
		}
	}
}

func TestPoolKeepsEverySampleInItsRoundAndEveryFailure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		runs := rapid.SliceOfN(reporttest.Arbitrary(), 1, 3).Draw(t, "runs")
		pooled, offset := report.Pool(runs), 0
		for _, run := range runs {
			for _, m := range run.Metrics {
				into := pooled.Metrics[slices.IndexFunc(pooled.Metrics, func(p report.Metric) bool { return p.Name == m.Name })]
				if len(into.Rounds) != len(pooled.Rounds) || !slices.EqualFunc(m.Rounds, into.Rounds[offset:offset+len(m.Rounds)], slices.Equal) {
					t.Fatalf("%v is not at round %d of %v", m, offset, into)
				}
			}
			if run.Verdict().Outcome == report.RunFailed && pooled.Verdict().Outcome != report.RunFailed {
				t.Fatal("a failure was lost")
			}
			offset += len(run.Rounds)
		}
	})
}

func TestPoolDropsAScenariosEarlierVersion(t *testing.T) {
	old := reporttest.Run("build", reporttest.Timing("loop/read/total", [][]float64{{9}}))
	current := reporttest.Run("build", reporttest.Timing("loop/read/total", [][]float64{{1}}))
	current.Scenarios[0].Version = 2
	if diff := cmp.Diff([][]float64{nil, {1}}, report.Pool([]*report.Report{old, current}).Metrics[0].Rounds); diff != "" {
		t.Error(diff)
	}
}

func TestPoolsSlowestTrialIsNotTheOneThatBeganLatest(t *testing.T) {
	timed := func(trial string, startMS, endMS float64) *report.Report {
		r := reporttest.Run("build", reporttest.Timing("loop/read/total", [][]float64{{endMS - startMS}}))
		r.Scenarios[0].Slowest = &report.Evidence{Trial: trial, Spans: []report.Span{{StartMS: startMS, EndMS: endMS}}}
		return r
	}
	if got := report.Pool([]*report.Report{timed("slow", 0, 5), timed("late", 9, 10)}).Scenarios[0].Slowest; got.Trial != "slow" {
		t.Errorf("%+v", got)
	}
}

func shard(id, part string) *report.Report {
	r := reporttest.Run("build", reporttest.Timing("loop/"+id+"/total", reporttest.Steady(5, 1, 1)))
	r.RunID, r.Selection.Shard, r.Rig.Bench = id, part, "bench-"+id
	return r
}

func TestMerge(t *testing.T) {
	a, b := shard("a", "1/2"), shard("b", "2/2")
	whole, err := report.Merge([]*report.Report{b, a})
	if err != nil || whole.Verdict().Outcome != report.RunPassed || len(whole.Scenarios) != 2 || whole.Rig.Bench != "bench-a + bench-b" {
		t.Fatalf("%+v, %v", whole, err)
	}
	half, err := report.Merge([]*report.Report{a})
	if err != nil || half.Verdict().Outcome != report.NoVerdict || !strings.Contains(half.Faults[0], "2/2") {
		t.Errorf("with a shard absent: %+v, %v", half, err)
	}

	otherBuild, otherRig := shard("b", "2/2"), shard("b", "2/2")
	otherBuild.Build.ID, otherRig.Rig.Kind = "other", "hil"
	for _, c := range []struct {
		other *report.Report
		cause string
	}{
		{a, "same run"}, {whole, "same run"}, {otherBuild, "different builds"}, {otherRig, "different rigs"},
		{shard("b", "2/3"), "split into 2 shards"}, {shard("b", "3/2"), "not I/N"},
	} {
		if _, err := report.Merge([]*report.Report{a, c.other}); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
	}
}
