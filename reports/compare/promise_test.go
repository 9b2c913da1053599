package compare_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

// worsened returns a copy of r in which some samples of some rounds are worse by a factor.
func worsened(t *rapid.T, r *report.Report) *report.Report {
	worse := *r
	worse.Metrics = slices.Clone(r.Metrics)
	n := reporttest.NewNoise(rapid.Uint64().Draw(t, "seed"))
	share := rapid.SampledFrom([]float64{0.1, 0.4, 1})
	ofRounds, ofSamples := share.Draw(t, "rounds"), share.Draw(t, "samples")
	factor := rapid.SampledFrom([]float64{1.001, 1.06, 1.15, 1.5, 2, 10, 1e6}).Draw(t, "factor")
	for i, m := range worse.Metrics {
		worse.Metrics[i].Rounds = nil
		for _, round := range m.Rounds {
			round = slices.Clone(round)
			for j, struck := 0, n.Float64() < ofRounds; struck && j < len(round); j++ {
				switch {
				case n.Float64() >= ofSamples:
				case m.Better == report.Higher:
					round[j] /= factor
				default:
					round[j] = (round[j]+1)*factor - 1
				}
			}
			worse.Metrics[i].Rounds = append(worse.Metrics[i].Rounds, round)
		}
	}
	return &worse
}

func TestWorseSamplesNeverHideARegression(t *testing.T) {
	t.Parallel()
	var regressions int
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			base, next := drawSides(t)
			var regressed []string
			for range 4 {
				next = worsened(t, next)
				result := compare.Reports(base, next, nil)
				for _, m := range result.Metrics {
					switch known := slices.Contains(regressed, m.Name); {
					case known && (m.Verdict != compare.Worse || result.Verdict != compare.Regressed):
						t.Fatalf("a regression became %s: %+v", result.Verdict, m)
					case !known && m.Verdict == compare.Worse:
						regressed = append(regressed, m.Name)
					}
				}
			}
			regressions += len(regressed)
		}
	})
	if regressions == 0 {
		t.Error("no regression was there to hide")
	}
}

// drawSides draws two sides of one build: single runs, pooled runs or interleaved ones.
func drawSides(t *rapid.T) (base, next *report.Report) {
	n := reporttest.NewNoise(rapid.Uint64().Draw(t, "noise"))
	rounds, samples := rapid.SampledFrom([]int{1, 3, 5, 10}).Draw(t, "rounds"), rapid.SampledFrom([]int{1, 3, 20}).Draw(t, "samples")
	paired, floor := rapid.Bool().Draw(t, "paired"), rapid.SampledFrom([]float64{0, 1}).Draw(t, "floor")
	side := func() *report.Report {
		parts := make([]*report.Report, rapid.IntRange(1, 3).Draw(t, "runs"))
		for i := range parts {
			parts[i] = run("build",
				timing(total, n.Rounds(rounds, samples, 100)),
				timing("loop/poll/total", reporttest.Draw(rounds, samples, func() float64 { return 100 * oneIn(n, 2) })),
				reporttest.Count("loop/read/messages", steady(rounds, samples, 18)),
				reporttest.Count("loop/read/retries", reporttest.Draw(rounds, samples, func() float64 { return oneIn(n, 10) })),
				reporttest.Heap("loop/read/heap", reporttest.Draw(rounds, samples, func() float64 { return 8e6 + 3000*n.NormFloat64() })))
			for j := range parts[i].Rounds {
				parts[i].Rounds[j].FloorMS = n.Rounds(1, 3, floor)[0]
				if paired {
					parts[i].Rounds[j].Pair = fmt.Sprint(i, j)
				}
			}
		}
		return report.Pool(parts)
	}
	return side(), side()
}

func TestErraticRegressions(t *testing.T) {
	noise := reporttest.NewNoise(7)
	boots := func(samples int, levels ...float64) (rounds [][]float64) {
		for _, level := range levels {
			rounds = append(rounds, reporttest.Draw(1, samples, func() float64 { return level * logNormal(noise, 0.002) })...)
		}
		return rounds
	}
	some := func(count int, odd, usual float64) []float64 {
		return append(slices.Repeat([]float64{odd}, count), slices.Repeat([]float64{usual}, 10-count)...)
	}
	for _, c := range []struct {
		metric  func(string, [][]float64) report.Metric
		samples int
		level   float64
		next    []float64
		gate    compare.Verdict
		phrase  string
	}{
		{timing, 20, 400, some(2, 4000, 600), compare.Regressed, total + " +"},
		{timing, 20, 400, some(4, 4000, 400), compare.Regressed, "ms or more in 4 of 10 rounds (base: 0 of 10)"},
		{timing, 20, 400, some(1, 4000, 400), compare.None, "in 1 of 10 rounds (base: 0 of 10); about 30 rounds a side would settle it"},
		{timing, 20, 400, some(1, 600, 400), compare.Pass, ""},
		{reporttest.Heap, 1, 2e5, some(4, 5e3, 2e5), compare.Regressed, "bytes or less in 4 of 10 rounds"},
		{reporttest.Heap, 1, 2e5, some(1, 5e3, 2e5), compare.None, "bytes or less in 1 of 10 rounds"},
	} {
		base := run("a", c.metric(total, boots(c.samples, some(0, 0, c.level)...)))
		expect(t, compare.Reports(base, run("b", c.metric(total, boots(c.samples, c.next...))), nil), c.gate, c.phrase)
	}
}

func TestOneBadRunAmongSeveralIsNoRegression(t *testing.T) {
	noise := reporttest.NewNoise(8)
	pooled := func(levels ...float64) *report.Report {
		var parts []*report.Report
		for _, level := range levels {
			parts = append(parts, run("build", timing(total, noise.Rounds(10, 20, level))))
		}
		// A baseline is itself a pool.
		return report.Pool([]*report.Report{report.Pool(parts[:len(parts)-1]), parts[len(parts)-1]})
	}
	expect(t, compare.Reports(pooled(100, 100, 100, 100), pooled(100, 100, 400, 100), nil), compare.None, "may be worse")
	expect(t, compare.Reports(pooled(100, 100), pooled(150, 150), nil), compare.Regressed)
	expect(t, compare.Reports(pooled(100, 100), pooled(112, 112), nil), compare.None, "too few runs")
}

func TestHeapIsJudgedByTheBytesLost(t *testing.T) {
	free := func(bytes float64) *report.Report {
		return run("build", reporttest.Heap("heap/control/total-free", steady(10, 1, bytes)))
	}
	expect(t, compare.Reports(free(32e6), free(32e6-10_000), nil), compare.Regressed, "-10000 bytes")
	expect(t, compare.Reports(free(32e6), free(32e6-6000), nil), compare.Pass)
	expect(t, compare.Reports(free(50_000), free(47_000), nil), compare.Regressed)
	expect(t, compare.Reports(free(32e6), free(31.5e6), compare.Thresholds{{Fraction: 0.1}}), compare.Regressed)
	expect(t, compare.Reports(free(32e6), free(31.5e6), compare.Thresholds{{Pattern: "heap", Fraction: 0.1}}), compare.Pass)
}

func TestLargeChangeThatIsUnsureHasNoVerdict(t *testing.T) {
	noisy := func(level float64) *report.Report {
		var rounds [][]float64
		for _, factor := range []float64{0.3, 0.6, 1, 1.7, 3} {
			rounds = append(rounds, []float64{level * factor})
		}
		return run("build", timing(total, rounds))
	}
	expect(t, compare.Reports(noisy(100), noisy(250), nil), compare.None, total+" may be worse: ", "rounds a side would settle it")
	expect(t, compare.Reports(noisy(100), noisy(130), nil), compare.None)
	expect(t, compare.Reports(noisy(100), noisy(120), nil), compare.Pass)
	expect(t, compare.Reports(noisy(250), noisy(100), nil), compare.Pass)
	expect(t, compare.Reports(noisy(100), noisy(250), compare.Thresholds{{Fraction: 2}}), compare.Pass)
}

func TestRedefinedMetricHasNoVerdict(t *testing.T) {
	free := reporttest.Heap("loop/read/free", steady(5, 1, 100_000))
	inKiB, reversed := reporttest.Heap(free.Name, steady(5, 1, 48)), free
	inKiB.Unit, reversed.Better = "KiB", report.Lower
	for _, next := range []report.Metric{inKiB, reversed} {
		expect(t, compare.Reports(run("a", free), run("b", next), nil), compare.None, "loop/read/free may be worse: not compared")
	}
}

func TestNegativeGaugeSaysNothingOfTheHost(t *testing.T) {
	rssi := reporttest.Heap("loop/read/rssi", [][]float64{{-60}, {-61}, {-60}, {-61}, {-60}})
	rssi.Unit = "dBm"
	if result := compare.Reports(run("a", rssi), run("b", rssi), nil); result.Verdict != compare.Pass || result.HostInTheWay || len(result.Notes) > 0 {
		t.Errorf("%+v", result)
	}
}
