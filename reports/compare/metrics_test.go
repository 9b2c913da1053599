package compare_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

const total = "loop/read/total"

var (
	run    = reporttest.Run
	timing = reporttest.Timing
	steady = reporttest.Steady
)

func metricOf(t *testing.T, result *compare.Result, name string) compare.Metric {
	t.Helper()
	i := slices.IndexFunc(result.Metrics, func(m compare.Metric) bool { return m.Name == name })
	if i < 0 {
		t.Fatalf("no metric %s in %+v", name, result.Metrics)
	}
	return result.Metrics[i]
}

// expect checks the verdict, and that the reasons or notes say each phrase.
func expect(t *testing.T, result *compare.Result, verdict compare.Verdict, phrases ...string) {
	t.Helper()
	said := strings.Join(slices.Concat(result.Reasons, result.Notes), "\n")
	if result.Verdict != verdict {
		t.Errorf("verdict %s, want %s; it said:\n%s", result.Verdict, verdict, said)
	}
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			t.Errorf("%q is not among what it said:\n%s", phrase, said)
		}
	}
}

func TestOneMetric(t *testing.T) {
	noise, count, heap := reporttest.NewNoise(1), reporttest.Count, reporttest.Heap
	size := func(name string, rounds [][]float64) report.Metric {
		m := count(name, rounds)
		m.Unit = report.Bytes
		return m
	}
	for _, c := range []struct {
		name       string
		metric     func(string, [][]float64) report.Metric
		base, next [][]float64
		want       compare.MetricVerdict
		gate       compare.Verdict
	}{
		{"slower", timing, noise.Rounds(10, 20, 100), noise.Rounds(10, 20, 120), compare.Worse, compare.Regressed},
		{"faster", timing, noise.Rounds(10, 20, 100), noise.Rounds(10, 20, 80), compare.Better, compare.Pass},
		{"certain but under the threshold", timing, steady(10, 20, 100), steady(10, 20, 104), compare.Same, compare.Pass},
		{"all samples equal", timing, steady(10, 20, 7), steady(10, 20, 7), compare.Same, compare.Pass},
		{"both zero", timing, steady(10, 20, 0), steady(10, 20, 0), compare.Same, compare.Pass},
		{"from zero", timing, steady(10, 20, 0), steady(10, 20, 3), compare.Worse, compare.Regressed},
		{"one sample", timing, steady(1, 1, 1), steady(1, 1, 50), compare.Unsure, compare.None},
		{"many samples of one boot", timing, noise.Rounds(1, 500, 100), noise.Rounds(1, 500, 120), compare.Unsure, compare.None},
		{"four rounds", timing, noise.Rounds(4, 20, 100), noise.Rounds(4, 20, 100), compare.Unsure, compare.None},
		{"one stalled round", timing, noise.Rounds(10, 20, 100), append(noise.Rounds(9, 20, 100), noise.Rounds(1, 20, 900)...), compare.Unsure, compare.None},
		{"one stalled round in the base", timing, append(noise.Rounds(9, 20, 100), noise.Rounds(1, 20, 900)...), noise.Rounds(10, 20, 120), compare.Worse, compare.Regressed},
		{"one message more in a hundred", count, steady(1, 2, 100), steady(1, 2, 101), compare.Worse, compare.Regressed},
		{"one message less", count, steady(10, 2, 6), steady(10, 2, 5), compare.Better, compare.Pass},
		{"a stray message", count, steady(10, 2, 6), append(steady(9, 2, 6), []float64{6, 7}), compare.Same, compare.Pass},
		{"one byte more in a hundred", size, steady(10, 2, 100), steady(10, 2, 101), compare.Same, compare.Pass},
		{"a tenth more bytes", size, steady(10, 2, 100), steady(10, 2, 110), compare.Worse, compare.Regressed},
		{"free heap halves", heap, noise.Rounds(10, 1, 2e5), steady(10, 1, 1e5), compare.Worse, compare.Regressed},
		{"free heap doubles", heap, steady(10, 1, 1e5), steady(10, 1, 2e5), compare.Better, compare.Pass},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := compare.Reports(run("a", c.metric(total, c.base)), run("b", c.metric(total, c.next)), nil)
			expect(t, result, c.gate)
			if m := metricOf(t, result, total); m.Verdict != c.want {
				t.Errorf("%+v, want %s", m, c.want)
			}
		})
	}
}

func TestSlowdownIsBlamedOnItsStage(t *testing.T) {
	staged := func(policy, execution float64) *report.Report {
		return run("build", timing(total, steady(10, 5, policy+execution)), timing("loop/read/dispatch", steady(10, 5, 0)),
			timing("loop/read/policy", steady(10, 5, policy)), timing("loop/read/execution", steady(10, 5, execution)))
	}
	expect(t, compare.Reports(staged(10, 90), staged(49, 92), nil), compare.Regressed, "loop/read/total +41 ms, 39 ms of it in policy")
	// Time that only moves between stages fails no gate.
	expect(t, compare.Reports(staged(10, 90), staged(40, 60), nil), compare.Pass)
}

func TestWideNoiseIsNotedAndSaysWhatWouldSettleIt(t *testing.T) {
	noise := reporttest.NewNoise(4)
	powerSave := func() *report.Report {
		return run("build", timing(total, reporttest.Draw(10, 3, func() float64 { return 30 + 570*noise.Float64() })))
	}
	result := compare.Reports(powerSave(), powerSave(), nil)
	expect(t, result, compare.Pass, "wide noise", "Wi-Fi power save")
	if m := metricOf(t, result, total); m.Verdict != compare.Unsure || m.Detectable < 0.2 || m.RoundsNeeded <= 10 {
		t.Errorf("%+v, want unsure with a wide detectable change and more rounds", m)
	}
}

func TestScenarioThatRunsInOneRoundOnly(t *testing.T) {
	once := timing("loop/timeout/total", append(make([][]float64, 9), []float64{5000}))
	both := run("build", once, timing(total, steady(10, 5, 1)))
	expect(t, compare.Reports(both, both, nil), compare.Pass)
	alone := run("build", once)
	expect(t, compare.Reports(alone, alone, nil), compare.None, "too little data")
}

func TestHostsStateIsAllowedFor(t *testing.T) {
	noise := reporttest.NewNoise(5)
	onHost := func(level, floor float64) *report.Report {
		r := run("build", timing(total, noise.Rounds(10, 20, level)))
		r.Rig.Emulated = true
		for i, trips := range noise.Rounds(10, 20, floor) {
			r.Rounds[i].FloorMS = trips
		}
		return r
	}
	expect(t, compare.Reports(onHost(1, 0.2), onHost(1.2, 0.24), nil), compare.Pass, "the host's state could account for")
	expect(t, compare.Reports(onHost(1, 0.2), onHost(1.6, 0.32), nil), compare.None, "noise floor moved", "which `meshbench ab` cancels")
	expect(t, compare.Reports(onHost(1, 0.2), onHost(1.6, 0.2), nil), compare.Regressed)
	expect(t, compare.Reports(onHost(1, 0.2), onHost(4.6, 0.32), nil), compare.Regressed)
	expect(t, compare.Reports(onHost(1, 0.2), onHost(1, 0.8), nil), compare.Pass, "a doubling could go unseen")
	// A busy host cannot explain much of a trial that waits for timers.
	expect(t, compare.Reports(onHost(500, 0.2), onHost(600, 0.32), nil), compare.Regressed)
}

func TestPairsCancelDrift(t *testing.T) {
	noise := reporttest.NewNoise(6)
	drifting := func(factor float64, pair string) *report.Report {
		var rounds [][]float64
		for i := range 10 {
			rounds = append(rounds, noise.Rounds(1, 20, factor*100*math.Pow(1.15, float64(i)))...)
		}
		r := run("build", timing(total, rounds))
		for i := range r.Rounds {
			r.Rounds[i].Pair = fmt.Sprint(pair, i)
		}
		return r
	}
	expect(t, compare.Reports(drifting(1, "x"), drifting(1.15, "x"), nil), compare.Regressed)
	expect(t, compare.Reports(drifting(1, "x"), drifting(1.15, "y"), nil), compare.Pass)
}

func TestTimingsNeedTheSameSetup(t *testing.T) {
	for phrase, change := range map[string]func(*report.Report){
		"kind of rig":  func(r *report.Report) { r.Rig.Kind = "hil" },
		"bench":        func(r *report.Report) { r.Rig.Bench = "lab-2" },
		"timing model": func(r *report.Report) { r.Rig.Timing = "esp32s3" },
		"LLM mode":     func(r *report.Report) { r.Rig.LLM = "live" },
		"version":      func(r *report.Report) { r.Scenarios[0].Version = 2 },
	} {
		next := run("b", timing(total, steady(10, 5, 50)))
		change(next)
		expect(t, compare.Reports(run("a", timing(total, steady(10, 5, 1))), next, nil), compare.None, phrase+" differs")
	}
}

func TestThresholds(t *testing.T) {
	parse := func(texts ...string) compare.Thresholds {
		thresholds := make(compare.Thresholds, len(texts))
		for i, text := range texts {
			if err := thresholds[i].UnmarshalText([]byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		return thresholds
	}
	base, next := run("a", timing(total, steady(10, 5, 100))), run("b", timing(total, steady(10, 5, 108)))
	expect(t, compare.Reports(base, next, parse("10%")), compare.Pass)
	expect(t, compare.Reports(base, next, parse("loop/=10％")), compare.Pass)
	expect(t, compare.Reports(base, next, parse("loop=10%", "1%")), compare.Pass)
	expect(t, compare.Reports(base, next, parse("loop=10%", "*/read/total = 7.5 %")), compare.Regressed)
	expect(t, compare.Reports(base, next, parse("lopo=10%")), compare.Regressed, `"lopo" matches no metric`)
	for _, bad := range []string{"", "10", "0.1", "-5%", "NaN%", "Inf%", "[=5%", "1,5%", "a=1%,loop=10%"} {
		if err := new(compare.Threshold).UnmarshalText([]byte(bad)); err == nil {
			t.Errorf("the threshold %q was accepted", bad)
		}
	}
}

func TestAnyComparisonIsFiniteAndOrdered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		result := compare.Reports(reporttest.Arbitrary().Draw(t, "base"), reporttest.Arbitrary().Draw(t, "new"), nil)
		if _, err := json.Marshal(result); err != nil {
			t.Fatal(err)
		}
		for _, m := range result.Metrics {
			if m.Low > m.Change || m.Change > m.High {
				t.Fatalf("the change is outside its interval: %+v", m)
			}
		}
		if (result.Verdict == compare.Pass) != (len(result.Reasons) == 0) {
			t.Fatalf("verdict %s with the reasons %q", result.Verdict, result.Reasons)
		}
	})
}

func TestNoRunRegressesFromItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := reporttest.Arbitrary().Draw(t, "run")
		if result := compare.Reports(r, r, nil); result.Verdict == compare.Regressed {
			t.Fatal(result.Reasons)
		}
	})
}

// load is a run whose ramp, in each of so many pooled runs, held one rate and failed at the next.
func load(runs int, rates ...float64) *report.Report {
	sustained := timing("load/ramp/"+report.SustainedRate, steady(runs, 1, rates[len(rates)-2]))
	sustained.Kind, sustained.Unit, sustained.Better = report.Gauge, "commands/s", report.Higher
	metrics := []report.Metric{timing(total, steady(10*runs, 5, 1)), sustained}
	for _, rate := range rates {
		latency := timing(fmt.Sprintf("load/ramp/rate-%g/latency", rate), steady(runs, 5, 1))
		latency.Scenario = sustained.Scenario
		metrics = append(metrics, latency)
	}
	return run("build", metrics...)
}

func TestOneStepOfLoadIsUnsettledUntilItRepeats(t *testing.T) {
	for runs, verdict := range map[int]compare.Verdict{1: compare.None, 2: compare.None, compare.MinRounds: compare.Regressed} {
		expect(t, compare.Reports(load(runs, 10, 50, 100, 250), load(runs, 10, 50, 100), nil), verdict)
	}
	expect(t, compare.Reports(load(1, 10, 50, 100, 250), load(1, 10, 50), nil), compare.None, "missing: load/ramp/rate-100/latency")
}

func TestASlowerModelIsNotTheFirmwaresRegression(t *testing.T) {
	thinking := func(ms float64) *report.Report {
		return run("build", timing(total, steady(10, 5, 1)), timing("model/task/"+report.ModelTime, steady(10, 1, ms)))
	}
	expect(t, compare.Reports(thinking(500), thinking(2000), nil), compare.Pass)
}

func TestHeapIsComparedOnlyAfterTheSameWork(t *testing.T) {
	free := func(bytes float64) report.Metric {
		return report.Metric{Name: "heap/control/free", Unit: report.Bytes, Kind: report.Gauge, Better: report.Higher, Rounds: steady(10, 1, bytes)}
	}
	took := timing(total, steady(10, 5, 1))
	base, next := run("a", took, free(90_000)), run("b", took, timing("lua/run/total", steady(10, 5, 1)), free(60_000))
	expect(t, compare.Reports(base, next, nil), compare.Regressed, "heap/control/free")
	base.Selection.Suites = []string{"loop"}
	expect(t, compare.Reports(base, next, nil), compare.Pass)
}

func TestWhatTheHostCouldHideIsNeverTheSame(t *testing.T) {
	onHost := func(level, floor float64) *report.Report {
		r := run("build", timing(total, steady(10, 20, level)))
		r.Rig.Emulated = true
		for i, trips := range steady(10, 20, floor) {
			r.Rounds[i].FloorMS = trips
		}
		return r
	}
	// The base ran on a host that was twice as slow, so equal timings mean slower firmware.
	if m := metricOf(t, compare.Reports(onHost(6, 0.4), onHost(6, 0.2), nil), total); m.Verdict != compare.Unsure {
		t.Errorf("%+v, want unsure", m)
	}
	excused := compare.Reports(onHost(6, 0.2), onHost(7, 0.36), nil)
	expect(t, excused, compare.Pass, "slower, by no more than the host's state", total+" (+1 ms)")
	if still := compare.Reports(onHost(6, 0.2), onHost(6, 0.2), nil); !excused.HostInTheWay || still.HostInTheWay || metricOf(t, still, total).Verdict != compare.Same {
		t.Errorf("with a floor that moved: %+v\nwith a steady one: %+v", excused, still)
	}
}

func TestATimingBesideATotalIsGatedUnlessItIsAStage(t *testing.T) {
	measured := func(ms float64) *report.Report {
		return run("build", timing(total, steady(10, 5, 100)), timing("loop/read/conversion", steady(10, 5, ms)))
	}
	expect(t, compare.Reports(measured(20), measured(40), nil), compare.Regressed, "loop/read/conversion +20 ms")
}

// marks are the scores of so many trials of a model's task.
func marks(task string, trials int) report.Metric {
	m := timing(task+"/"+report.EndState, steady(trials, 1, 1))
	m.Kind, m.Unit = report.Gauge, "score"
	return m
}

func TestALiveModelsOwnDoingIsNotGated(t *testing.T) {
	task := func(mode string, tokens float64, passes int) *report.Report {
		used := timing("model/task/output-tokens", steady(10, 1, tokens))
		used.Kind, used.Unit = report.Gauge, "tokens"
		r := run("build", used, marks("model/task", 10), timing(total, steady(10, 5, 1)))
		if r.Rig.LLM = mode; passes < 10 {
			r.Scenarios[0].Status, r.Scenarios[0].Passes = report.Failed, passes
		}
		return r
	}
	const live, recorded = "live some-model", "recorded"
	expect(t, compare.Reports(task(live, 100, 10), task(live, 200, 10), nil), compare.Pass)
	expect(t, compare.Reports(task(live, 100, 10), task(live, 100, 9), nil), compare.Pass, "chance explains: model/task")
	expect(t, compare.Reports(task(live, 100, 10), task(live, 100, 2), nil), compare.Regressed, "newly failing: model/task")
	hung := task(live, 100, 9)
	hung.Metrics[1] = marks("model/task", 9)
	expect(t, compare.Reports(task(live, 100, 10), hung, nil), compare.Regressed, "newly failing: model/task")
	expect(t, compare.Reports(task(recorded, 100, 10), task(recorded, 200, 10), nil), compare.Regressed)
	expect(t, compare.Reports(task(recorded, 100, 10), task(recorded, 100, 9), nil), compare.Regressed)
}

func TestALiveModelsTasksAreAlsoJudgedTogether(t *testing.T) {
	const tasks, rounds = 14, 5
	passing := func(passes, fallen int) *report.Report {
		r := run("build", timing(total, steady(rounds, 5, 1)))
		r.Rig.LLM = "live some-model"
		for i := range tasks {
			task := report.Scenario{ID: fmt.Sprint("model/task-", i), Suite: report.ModelSuite, Status: report.Passed, Passes: rounds, Trials: rounds}
			if i < fallen {
				task.Status, task.Passes = report.Failed, passes
			}
			r.Scenarios, r.Metrics = append(r.Scenarios, task), append(r.Metrics, marks(task.ID, rounds))
		}
		return r
	}
	expect(t, compare.Reports(passing(rounds, 0), passing(rounds-1, 3), nil), compare.Pass, "3 missed by the live model")
	expect(t, compare.Reports(passing(rounds, 0), passing(0, tasks), nil), compare.Regressed, "14 newly failing")
}

func TestARunComparedWithItselfSaysSo(t *testing.T) {
	r := run("build", timing(total, steady(10, 5, 1)))
	r.RunID = "R7K2M4Q6T3VX"
	expect(t, compare.Reports(r, r, nil), compare.Pass, "the same run")
}
