package history_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"meshbench/reports/compare"
	"meshbench/reports/history"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

const total = "loop/read/total"

// write stores runs a day apart, and returns their folders newest first.
func write(t *testing.T, runs ...*report.Report) []string {
	t.Helper()
	root := t.TempDir()
	var dirs []string
	for i, r := range runs {
		r.Started = reporttest.Day(i)
		dirs = append(dirs, reporttest.Write(t, filepath.Join(root, fmt.Sprint(i)), r))
	}
	slices.Reverse(dirs)
	return dirs
}

// builds makes a run for each build, with many independent timings at the level given.
func builds(count, timings int, level func(build int) float64) []*report.Report {
	noise := reporttest.NewNoise(1)
	runs := make([]*report.Report, count)
	for i := range runs {
		var metrics []report.Metric
		for j := range timings {
			metrics = append(metrics, reporttest.Timing(fmt.Sprintf("loop/s%d/total", j), noise.Rounds(10, 20, level(i))))
		}
		runs[i] = reporttest.Run(fmt.Sprint("b", i), metrics...)
	}
	return runs
}

func spell(marks []history.Mark) string {
	var parts []string
	for _, m := range marks {
		parts = append(parts, fmt.Sprintf("%s %d-%d %s", m.Kind, m.From, m.To, map[bool]string{true: "worse", false: "better"}[m.Worse]))
	}
	return strings.Join(parts, ", ")
}

func TestMarksInNoise(t *testing.T) {
	const timings = 20
	between := func(from, to int, level float64) func(int) float64 {
		return func(build int) float64 {
			if build >= from && build < to {
				return level
			}
			return 100
		}
	}
	for _, c := range []struct {
		name   string
		builds int
		level  func(int) float64
		want   string
	}{
		{"nothing moves", 30, between(0, 0, 0), ""},
		{"a step under the threshold", 12, between(6, 12, 102), ""},
		{"a step", 12, between(6, 12, 112), "step 5-6 worse"},
		{"two builds", 2, between(1, 2, 80), "step 0-1 better"},
		{"a revert", 30, between(14, 15, 125), "step 13-14 worse, step 14-15 better"},
		{"ten builds, each 2% slower", 10, func(build int) float64 { return 100 * math.Pow(1.02, float64(build)) }, "drift 0-9 worse"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var wrong []string
			for _, series := range history.Load(write(t, builds(c.builds, timings, c.level)...), history.Options{}).Tracks[0].Metrics {
				if got := spell(series.Marks); got != c.want {
					wrong = append(wrong, got)
				}
			}
			if len(wrong) > timings/20 {
				t.Errorf("want %q; %d of %d series have instead %q", c.want, len(wrong), timings, wrong)
			}
		})
	}
}

func TestMarksWithoutNoise(t *testing.T) {
	for _, c := range []struct {
		metric func(string, [][]float64) report.Metric
		levels []float64
		want   string
	}{
		{reporttest.Timing, []float64{100, 100, 100, 100, 103, 106, 109, 109, 109, 109, 106, 103, 103, 103}, "drift 3-6 worse, drift 9-11 better"},
		{reporttest.Timing, []float64{100, 103, 106, 150, 150}, "drift 0-2 worse, step 2-3 worse"},
		{reporttest.Timing, []float64{0, 0, 4}, "step 1-2 worse"},
		{reporttest.Count, []float64{100, 100, 101}, "step 1-2 worse"},
		{reporttest.Heap, []float64{2e5, 2e5, 1e5, 1e5}, "step 1-2 worse"},
	} {
		var runs []*report.Report
		for i, level := range c.levels {
			runs = append(runs, reporttest.Run(fmt.Sprint(i), c.metric(total, reporttest.Steady(5, 2, level))))
		}
		if got := spell(history.Load(write(t, runs...), history.Options{}).Tracks[0].Metrics[0].Marks); got != c.want {
			t.Errorf("%v: got %q, want %q", c.levels, got, c.want)
		}
	}
}

func steadyRun(build string, level float64) *report.Report {
	return reporttest.Run(build, reporttest.Timing(total, reporttest.Steady(5, 2, level)))
}

func TestOnlyLikeIsComparedWithLike(t *testing.T) {
	for name, change := range map[string]func(*report.Report){
		"rig":     func(r *report.Report) { r.Rig.Kind = "hil" },
		"version": func(r *report.Report) { r.Scenarios[0].Version = 2 },
		"floor":   func(r *report.Report) { r.Rounds[0].FloorMS = []float64{0.4} },
	} {
		before, after := steadyRun("a", 1), steadyRun("b", 2)
		before.Rounds[0].FloorMS = []float64{0.2}
		change(after)
		for _, track := range history.Load(write(t, before, after), history.Options{}).Tracks {
			if got := spell(track.Metrics[0].Marks); got != "" {
				t.Errorf("another %s: got %q", name, got)
			}
		}
	}
}

func TestUseIsComparedOnlyForTheSameWork(t *testing.T) {
	more := reporttest.Scenario("loop/more", report.Passed, 1, 1)
	for _, c := range []struct {
		metric, change string
		apply          func(*report.Report)
		want           string
	}{
		{"peak-heap/sensor", "none", func(*report.Report) {}, "step 0-1 worse"},
		{"peak-heap/sensor", "more scenarios", func(r *report.Report) { r.Scenarios = append(r.Scenarios, more) }, ""},
		{"peak-heap/sensor", "another scenario", func(r *report.Report) { r.Scenarios[0] = more }, ""},
		{"loop/read/sensor/cpu-work", "more scenarios", func(r *report.Report) { r.Scenarios = append(r.Scenarios, more) }, "step 0-1 worse"},
		{"loop/read/sensor/cpu-work", "more samples", func(r *report.Report) { r.Selection.Samples++ }, ""},
	} {
		run := func(build string, level float64) *report.Report {
			r := reporttest.Run(build, reporttest.Count("loop/read/messages", reporttest.Steady(5, 1, level)))
			if r.Metrics[0].Name = c.metric; !strings.HasPrefix(c.metric, "loop/") {
				r.Metrics[0].Scenario = ""
			}
			return r
		}
		before, after := run("a", 100), run("b", 200)
		c.apply(after)
		if got := spell(history.Load(write(t, before, after), history.Options{}).Tracks[0].Metrics[0].Marks); got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.metric, c.change, got, c.want)
		}
	}
}

func TestANarrowRunDoesNotHideABuildsFailure(t *testing.T) {
	whole := steadyRun("a", 1)
	whole.Scenarios = append(whole.Scenarios, reporttest.Scenario("loop/more", report.Failed, 0, 1))
	if got := history.Load(write(t, whole, steadyRun("a", 1)), history.Options{}).Tracks[0].Builds[0]; got.Tally.Failed != 1 {
		t.Errorf("got %+v, want the whole run's tally", got)
	}
	raced := steadyRun("a", 1)
	raced.Scenarios = append(raced.Scenarios, reporttest.Scenario("defect/race", report.Failed, 0, 1))
	if got := history.Load(write(t, raced, steadyRun("a", 1)), history.Options{}).Tracks[0].Builds[0]; got.Tally.Failed != 0 {
		t.Errorf("got %+v, want the later of two like runs", got)
	}
}

func TestRunsOfABuildPoolAndPassRatesStep(t *testing.T) {
	broken := steadyRun("b", 10)
	broken.Scenarios[0].Status, broken.Scenarios[0].Passes = report.Failed, 0
	dirs := write(t, steadyRun("a", 9), broken, steadyRun("a", 11))
	track := history.Load(dirs, history.Options{}).Tracks[0]
	if len(track.Builds) != 2 || track.Builds[0].ID != "a" || track.Builds[0].Runs != 2 || track.Metrics[0].Points[0].Value != 10 {
		t.Errorf("%+v, want a's two runs pooled, and then b", track)
	}
	if got := spell(track.PassRates[0].Marks); got != "step 0-1 worse" {
		t.Errorf("pass rate: got %q", got)
	}

	track = history.Load(dirs, history.Options{Last: 1, Only: []compare.Pattern{"*/*/total"}}).Tracks[0]
	if len(track.Builds) != 1 || track.Builds[0].ID != "b" || len(track.PassRates) != 0 || !slices.Equal(track.Metrics[0].Points, []history.Point{{Build: 0, Value: 10}}) {
		t.Errorf("%+v, want only b's total", track)
	}
}

func TestBadRunsAreNamedAndPassedOver(t *testing.T) {
	killed := steadyRun("c", 90)
	killed.Complete = false
	dirs := write(t, steadyRun("a", 1), steadyRun("b", 1), killed)
	if err := history.Prepare(dirs[1]); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(filepath.Join(dirs[1], report.FileName), 50); err != nil {
		t.Fatal(err)
	}
	h := history.Load(dirs, history.Options{})
	if len(h.Tracks[0].Builds) != 1 || len(h.Skipped) != 2 || !strings.Contains(h.Skipped[0], dirs[0]+": the run is live, or was cut short") ||
		!strings.Contains(h.Skipped[1], filepath.Join(dirs[1], "report.json: truncated")) {
		t.Errorf("%+v", h)
	}
}

func TestAnyHistoryIsFinite(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var dirs []string
		for i, r := range rapid.SliceOfN(reporttest.Arbitrary(), 1, 7).Draw(rt, "runs") {
			r.Build.ID = fmt.Sprint(i)
			dir := t.TempDir()
			data, err := json.Marshal(r)
			if err != nil || os.WriteFile(filepath.Join(dir, report.FileName), data, 0o600) != nil {
				rt.Fatal("cannot store a run in", dir)
			}
			dirs = append(dirs, dir)
		}
		h := history.Load(dirs, history.Options{})
		if _, err := json.Marshal(h); err != nil || len(h.Skipped) > 0 {
			rt.Fatal(err, h.Skipped)
		}
	})
}

func TestABusyHostIsNoDrift(t *testing.T) {
	// The usual round trip is the same either way, as on a real host.
	for stall, want := range map[float64]string{0.06: "drift 0-9 worse", 15: ""} {
		runs := builds(10, 1, func(build int) float64 { return 100 * math.Pow(1.02, float64(build)) })
		for _, r := range runs {
			r.Rig.Emulated, r.Rounds[0].FloorMS = true, append(slices.Repeat([]float64{0.05}, 99), stall)
		}
		track := history.Load(write(t, runs...), history.Options{}).Tracks[0]
		if got := spell(track.Metrics[0].Marks); got != want || track.Builds[0].BusyHost != (want == "") {
			t.Errorf("with stalls of %g ms: got %q on %+v, want %q", stall, got, track.Builds[0], want)
		}
	}
}

func TestFlakyIsBothOutcomesOnOneBuild(t *testing.T) {
	run := func(build string, passes map[string]int) *report.Report {
		r := steadyRun(build, 1)
		for id, n := range passes {
			s := report.Scenario{ID: id, Suite: "a", Status: report.Passed, Passes: n, Trials: len(r.Rounds)}
			if n < s.Trials {
				s.Status = report.Failed
			}
			r.Scenarios = append(r.Scenarios, s)
		}
		// One of its two metrics is past the limit.
		r.Scenarios = append(r.Scenarios, reporttest.Scenario("budget/b", report.Failed, 1, 2))
		// It fails at its second trial of every round.
		r.Scenarios[0].Status, r.Scenarios[0].Passes, r.Scenarios[0].Trials = report.Failed, 5, 10
		return r
	}
	track := history.Load(write(t,
		run("x", map[string]int{"a/rounds": 5, "a/runs": 5, "a/broken": 5}),
		run("x", map[string]int{"a/rounds": 5, "a/runs": 0, "a/broken": 5}),
		run("y", map[string]int{"a/rounds": 4, "a/runs": 5, "a/broken": 0}),
	), history.Options{}).Tracks[0]
	if got, want := fmt.Sprint(track.Flaky), "[{a/runs [0] 5 10} {a/rounds [1] 1 5}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
