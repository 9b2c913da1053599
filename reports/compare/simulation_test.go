package compare_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math"
	"testing"

	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

var (
	seed   = flag.Uint64("seed", 0, "varies the simulations")
	repeat = flag.Int("comparisons", 100, "the comparisons in each simulation")
)

// world draws one run's rounds of a metric.
type world func(n reporttest.Noise) report.Metric

func timings(samples int, boot func(n reporttest.Noise) (sample func() float64)) world {
	return func(n reporttest.Noise) report.Metric {
		var rounds [][]float64
		for range 10 {
			rounds = append(rounds, reporttest.Draw(1, samples, boot(n))...)
		}
		return timing(total, rounds)
	}
}

// independent is timings whose samples owe nothing to their boot.
func independent(samples int, sample func(n reporttest.Noise) float64) world {
	return timings(samples, func(n reporttest.Noise) func() float64 { return func() float64 { return sample(n) } })
}

func logNormal(n reporttest.Noise, spread float64) float64 { return math.Exp(spread * n.NormFloat64()) }

func oneIn(n reporttest.Noise, times int) float64 { return float64(1 - min(1, n.IntN(times))) }

// spiky has 3% outliers, and clean has none.
func spiky(samples int) world {
	return func(n reporttest.Noise) report.Metric { return timing(total, n.Rounds(10, samples, 100)) }
}

func clean(samples int) world {
	return timings(samples, func(n reporttest.Noise) func() float64 {
		boot := 100 * logNormal(n, 0.02)
		return func() float64 { return boot * logNormal(n, 0.1) }
	})
}

func count(unit string, sample func(n reporttest.Noise) float64) world {
	return func(n reporttest.Noise) report.Metric {
		m := independent(20, sample)(n)
		m.Kind, m.Unit = report.Count, unit
		return m
	}
}

func freeHeap(bytes, spread float64) world {
	return func(n reporttest.Noise) report.Metric {
		return reporttest.Heap("free-heap", reporttest.Draw(10, 1, func() float64 { return bytes + spread*n.NormFloat64() }))
	}
}

// change alters a sample of the new side's first metric.
type change func(n reporttest.Noise, round int, sample float64) float64

func times(factor float64) change {
	return func(_ reporttest.Noise, _ int, v float64) float64 { return v * factor }
}

func onBoots(boots int, factor float64) change {
	return func(_ reporttest.Noise, round int, v float64) float64 {
		if round < boots {
			return v * factor
		}
		return v
	}
}

func stalls(every int, factor float64) change {
	return func(n reporttest.Noise, _ int, v float64) float64 { return v * (1 + (factor-1)*oneIn(n, every)) }
}

// simulation compares sides of so many metrics.
type simulation struct {
	name    string
	world   world
	metrics int
	change  change
	// runs, if set, are pooled into the base and the new side. Each metric of each is off by a log-normal factor.
	runs   [2]int
	offset float64
	paired bool
}

func (s simulation) side(n reporttest.Noise, runs int, change change) *report.Report {
	parts := make([]*report.Report, max(runs, 1))
	for p := range parts {
		metrics := make([]report.Metric, s.metrics)
		for i := range metrics {
			m, offset := s.world(n), logNormal(n, s.offset)
			m.Scenario = fmt.Sprintf("suite/s%02d", i)
			m.Name = m.Scenario + "/" + m.Quantity()
			for r, round := range m.Rounds {
				for j := range round {
					if round[j] *= offset; i == 0 && change != nil {
						round[j] = change(n, r, round[j])
					}
				}
			}
			metrics[i] = m
		}
		parts[p] = run("build", metrics...)
		for i := range parts[p].Rounds {
			if s.paired {
				parts[p].Rounds[i].Pair = fmt.Sprint(i)
			}
		}
	}
	return report.Pool(parts)
}

// expect checks that at most a share of the comparisons end in each set of verdicts.
func (s simulation) expect(t *testing.T, limits ...limit) {
	t.Run(fmt.Sprintf("%s, %d metrics", s.name, s.metrics), func(t *testing.T) {
		t.Parallel()
		name := fnv.New64a()
		name.Write([]byte(t.Name()))
		n, verdicts := reporttest.NewNoise(name.Sum64()+*seed), map[compare.Verdict]int{}
		for range *repeat {
			verdicts[compare.Reports(s.side(n, s.runs[0], nil), s.side(n, s.runs[1], s.change), nil).Verdict]++
		}
		t.Logf("pass %d, none %d, regressed %d", verdicts[compare.Pass], verdicts[compare.None], verdicts[compare.Regressed])
		for _, l := range limits {
			var seen int
			for _, verdict := range l.verdicts {
				seen += verdicts[verdict]
			}
			// The limit is on the true rate, about which a count varies.
			if expected := l.share * float64(*repeat); float64(seen) > expected+2*math.Sqrt(expected) {
				t.Errorf("%d of %d were %v, want at most %g%%", seen, *repeat, l.verdicts, 100*l.share)
			}
		}
	})
}

type limit struct {
	share    float64
	verdicts []compare.Verdict
}

var (
	fewFalseAlarms = limit{0.01, []compare.Verdict{compare.Regressed}}
	fewDoubts      = limit{0.05, []compare.Verdict{compare.None}}
	found          = limit{0.05, []compare.Verdict{compare.Pass, compare.None}}
	notPassed      = limit{0.05, []compare.Verdict{compare.Pass}}
)

func TestSimulatedUnchangedBuildPasses(t *testing.T) {
	t.Parallel()
	polls := func(samples, fewest, oneMoreIn int) world {
		return independent(samples, func(n reporttest.Noise) float64 { return 100*(float64(fewest)+oneIn(n, oneMoreIn)) + n.Float64() })
	}
	for _, s := range []simulation{
		{name: "outliers", world: spiky(20), metrics: 20},
		{name: "outliers, 3 samples", world: spiky(3), metrics: 1},
		{name: "no outliers, 3 samples", world: clean(3), metrics: 20},
		{name: "one poll or two", world: polls(20, 1, 2), metrics: 16},
		{name: "one poll or two, 3 samples", world: polls(3, 1, 2), metrics: 16},
		{name: "seldom a second poll", world: polls(20, 1, 100), metrics: 16},
		{name: "seldom a poll", metrics: 16, world: independent(20, func(n reporttest.Noise) float64 { return 5 + 100*oneIn(n, 30) + n.Float64() })},
		{name: "14 polls or 15", world: polls(20, 14, 3), metrics: 16},
		{name: "polls by the boot", metrics: 16, world: timings(20, func(n reporttest.Noise) func() float64 {
			polls := 3 + oneIn(n, 2)
			return func() float64 { return 100*polls + n.Float64() }
		})},
		{name: "blocks", metrics: 20, offset: 0.0003, world: count(report.Blocks, func(reporttest.Noise) float64 { return 52000 })},
		{name: "console bytes", metrics: 20, world: count(report.Bytes, func(n reporttest.Noise) float64 { return 700 * oneIn(n, 8) })},
		{name: "bytes not given back", metrics: 20, world: count(report.Bytes, func(n reporttest.Noise) float64 { return 96*oneIn(n, 50) - 96*oneIn(n, 50) })},
		{name: "free heap", world: freeHeap(31e6, 4000), metrics: 12},
	} {
		s.expect(t, fewFalseAlarms, fewDoubts)
	}
	// Among so many outliers, some three look like the stalls that must not pass.
	simulation{name: "outliers, 3 samples", world: spiky(3), metrics: 20}.expect(t, fewFalseAlarms, limit{0.08, fewDoubts.verdicts})
}

// These often look a quarter worse by luck, and then get no verdict.
func TestSimulatedWideNoiseRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	for _, s := range []simulation{
		{name: "retries", world: independent(3, func(n reporttest.Noise) float64 { return 20 + 200*oneIn(n, 6) + n.Float64() })},
		{name: "in pairs", paired: true, world: independent(1, func(n reporttest.Noise) float64 { return 100 * logNormal(n, 0.2) })},
		{name: "power save", world: independent(3, func(n reporttest.Noise) float64 { return 30 + 570*n.Float64() })},
		{name: "heavy tail", world: independent(3, func(n reporttest.Noise) float64 { return 100 / math.Sqrt(1-n.Float64()) })},
		{name: "boots of two kinds", world: timings(3, func(n reporttest.Noise) func() float64 {
			boot := 100 + 100*oneIn(n, 2)
			return func() float64 { return boot * logNormal(n, 0.1) }
		})},
	} {
		for _, s.metrics = range []int{1, 10} {
			s.expect(t, fewFalseAlarms)
		}
	}
}

func TestSimulatedRunsThatDifferRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	for _, runs := range [][2]int{{2, 1}, {2, 2}, {3, 3}, {5, 1}, {5, 5}} {
		simulation{name: fmt.Sprint(runs), world: clean(3), metrics: 10, runs: runs, offset: 0.05}.expect(t, fewFalseAlarms)
	}
}

func TestSimulatedRegressionIsFound(t *testing.T) {
	t.Parallel()
	messages := count("messages", func(reporttest.Noise) float64 { return 18 })
	leak := func(_ reporttest.Noise, _ int, v float64) float64 { return v - 786e3 }
	for _, s := range []simulation{
		{name: "10% slower", world: spiky(20), metrics: 20, change: times(1.1)},
		{name: "10% slower in pairs", world: spiky(20), metrics: 20, change: times(1.1), paired: true},
		{name: "10% slower in five runs a side", world: spiky(20), metrics: 2, change: times(1.1), runs: [2]int{5, 5}},
		{name: "one in five twice as slow", world: spiky(20), metrics: 20, change: stalls(5, 2)},
		{name: "four boots ten times slower", world: spiky(20), metrics: 20, change: onBoots(4, 10)},
		{name: "messages doubled on five boots", world: messages, metrics: 20, change: onBoots(5, 2)},
		{name: "heap nearly gone on four boots", world: freeHeap(2e5, 400), metrics: 12, change: onBoots(4, 0.025)},
		{name: "a leak of 2.4%", world: freeHeap(32e6, 4000), metrics: 12, change: leak},
		{name: "one in three stalls", world: spiky(20), metrics: 20, change: stalls(3, 10)},
		{name: "one in five stalls", world: spiky(20), metrics: 20, change: stalls(5, 10)},
		{name: "one in twenty stalls", world: clean(20), metrics: 20, change: stalls(20, 10)},
		{name: "one in twenty stalls", world: clean(20), metrics: 1, change: stalls(20, 10)},
	} {
		s.expect(t, found)
	}
	// The base's own outliers are nearly as many and as slow, so the samples often cannot show it.
	simulation{name: "one in twenty stalls among outliers", world: spiky(20), metrics: 20, change: stalls(20, 10)}.expect(t, limit{0.3, notPassed.verdicts})
}

func TestSimulatedStallsInFewSamplesDoNotPass(t *testing.T) {
	t.Parallel()
	for name, world := range map[string]world{"outliers": spiky(3), "no outliers": clean(3)} {
		for _, every := range []int{3, 5} {
			for _, metrics := range []int{1, 20} {
				simulation{name: fmt.Sprintf("%s, one in %d", name, every), world: world, metrics: metrics, change: stalls(every, 10)}.expect(t, notPassed)
			}
		}
	}
}
