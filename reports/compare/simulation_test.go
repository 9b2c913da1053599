package compare_test

import (
	"fmt"
	"testing"

	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

// simulation draws runs of 20 timings in 10 rounds.
type simulation struct {
	reporttest.Noise
	samples int
}

// run applies slowdown to each sample of the first metric.
func (s simulation) run(slowdown func() float64) *report.Report {
	metrics := make([]report.Metric, 20)
	for i := range metrics {
		metrics[i] = reporttest.Timing(fmt.Sprintf("suite/s%02d/total", i), s.Rounds(10, s.samples, 100))
	}
	for _, round := range metrics[0].Rounds {
		for i := range round {
			round[i] *= slowdown()
		}
	}
	return reporttest.Run("build", metrics...)
}

func unchanged() float64 { return 1 }

// rate is the share of comparisons of which found holds.
func (s simulation) rate(comparisons int, slowdown func() float64, found func(*compare.Result) bool) float64 {
	var hits int
	for range comparisons {
		if found(compare.Reports(s.run(unchanged), s.run(slowdown), nil)) {
			hits++
		}
	}
	return float64(hits) / float64(comparisons)
}

func notPassed(r *compare.Result) bool { return r.Verdict != compare.Pass }

func firstIsWorse(r *compare.Result) bool {
	return r.Verdict == compare.Regressed && r.Metrics[0].Verdict == compare.Worse
}

func TestSimulatedUnchangedBuildPasses(t *testing.T) {
	t.Parallel()
	for _, samples := range []int{20, 3} {
		rate := simulation{reporttest.NewNoise(1), samples}.rate(400, unchanged, notPassed)
		t.Logf("%d samples a round: %.2f%% did not pass", samples, 100*rate)
		if rate > 0.01 {
			t.Error("want at most 1%")
		}
	}
}

func TestSimulatedSlowdownIsFound(t *testing.T) {
	t.Parallel()
	rate := simulation{reporttest.NewNoise(2), 20}.rate(200, func() float64 { return 1.1 }, firstIsWorse)
	t.Logf("found in %.1f%%", 100*rate)
	if rate < 0.95 {
		t.Error("want at least 95%")
	}
}

func TestSimulatedSlowTailIsFound(t *testing.T) {
	t.Parallel()
	s := simulation{reporttest.NewNoise(3), 20}
	oneInFive := func() float64 {
		if s.IntN(5) == 0 {
			return 2
		}
		return 1
	}
	rate := s.rate(200, oneInFive, firstIsWorse)
	t.Logf("found in %.1f%%", 100*rate)
	if rate < 0.90 {
		t.Error("want at least 90%")
	}
}

// Boards give few samples, and lumpy ones: ticks of the scheduler, retries, boots of two kinds.
func TestSimulatedLumpyNoisePasses(t *testing.T) {
	t.Parallel()
	noise := reporttest.NewNoise(4)
	coin := func(sides int) float64 { return float64(min(1, noise.IntN(sides))) }
	for _, c := range []struct {
		name  string
		round func() [][]float64
	}{
		{"ticks", func() [][]float64 {
			return reporttest.Draw(1, 3, func() float64 { return 30 - 10*coin(3) + noise.Float64()/10 })
		}},
		{"retries", func() [][]float64 {
			return reporttest.Draw(1, 3, func() float64 { return 220 - 200*coin(6) + noise.Float64() })
		}},
		{"boots", func() [][]float64 { return noise.Rounds(1, 3, 100+100*coin(2)) }},
		{"power save", func() [][]float64 { return reporttest.Draw(1, 3, func() float64 { return 30 + 570*noise.Float64() }) }},
	} {
		draw := func() *report.Report {
			var rounds [][]float64
			for range 10 {
				rounds = append(rounds, c.round()...)
			}
			return run("build", timing(total, rounds))
		}
		const comparisons = 1000
		var alarms int
		for range comparisons {
			if notPassed(compare.Reports(draw(), draw(), nil)) {
				alarms++
			}
		}
		t.Logf("%s: %d of %d did not pass", c.name, alarms, comparisons)
		if alarms > comparisons/100 {
			t.Error("want at most 1%")
		}
	}
}
