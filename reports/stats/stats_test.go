package stats_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"meshbench/reports/stats"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-4*max(1, math.Abs(want)) {
		t.Errorf("%s = %.6g, want %.6g", what, got, want)
	}
}

type estimator func(scale stats.Scale, from, to []float64) stats.Shift

func unpaired(scale stats.Scale, from, to []float64) stats.Shift {
	return stats.Unpaired(scale, [][]float64{from}, [][]float64{to}, stats.Noise{})
}

func paired(scale stats.Scale, from, to []float64) stats.Shift {
	return stats.Paired(scale, from, to, stats.Noise{})
}

func TestSummaries(t *testing.T) {
	near(t, "95th percentile", stats.Sort([]float64{4, 1}, []float64{3, 2}).Quantile(0.95), 3.85)
	near(t, "median", stats.Median([]float64{4, 1, 3, 2}), 2.5)
	near(t, "typical of three", stats.Typical([]float64{900, 1, 2}), 2)
	near(t, "typical of eight", stats.Typical([]float64{1, 2, 3, 4, 5, 10, 700, 800}), 5.5)
	// Fisher's tea tasting: three cups of four right has the chance 17/70.
	near(t, "Fisher's test", stats.FewerPasses(3, 4, 1, 4), 17.0/70)
	if even := stats.FewerPasses(1e9, 2e9, 1e9, 2e9); math.Abs(even-0.5) > 0.001 {
		t.Errorf("Fisher's test gives %v for equal rates in many trials", even)
	}
}

// Student's sleep data, for which the textbook intervals are known.
func TestIntervalsMatchTheTextbook(t *testing.T) {
	a := []float64{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2}
	b := []float64{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}
	shift := unpaired(stats.Linear, a, b)
	low, high := shift.Bounds(0.025)
	near(t, "low", low-shift.From, -0.203874)
	near(t, "high", high-shift.From, 3.363874)
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for name, estimate := range map[string]estimator{"unpaired": unpaired, "paired": paired} {
		const trials = 1000
		covered := 0
		for range trials {
			from, to := make([]float64, 10), make([]float64, 10)
			for i := range from {
				from[i], to[i] = math.Exp(0.05*random.NormFloat64()), 1.2*math.Exp(0.1*random.NormFloat64())
			}
			shift := estimate(stats.Log, from, to)
			if low, high := shift.Bounds(0.025); low < 1.2*shift.From && 1.2*shift.From < high {
				covered++
			}
		}
		if covered < 0.92*trials || covered > 0.98*trials {
			t.Errorf("%s: a 95%% interval held the truth %d times in %d", name, covered, trials)
		}
	}
}

func TestShiftDependsOnNeitherUnitNorOrder(t *testing.T) {
	values := rapid.SliceOfN(rapid.Float64Range(0.01, 1000), 2, 12)
	rapid.Check(t, func(t *rapid.T) {
		from, to := values.Draw(t, "from"), values.Draw(t, "to")
		inMicros := func(values []float64) []float64 {
			scaled := rapid.Permutation(values).Draw(t, "order")
			for i := range scaled {
				scaled[i] *= 1000
			}
			return scaled
		}
		before := slices.Concat(from, to)
		a, b := unpaired(stats.Log, from, to), unpaired(stats.Log, inMicros(from), inMicros(to))
		if ratio := (a.To / a.From) / (b.To / b.From); math.Abs(ratio-1) > 1e-6 {
			t.Fatalf("%+v and %+v", a, b)
		}
		if !slices.Equal(before, slices.Concat(from, to)) {
			t.Fatal("the arguments were changed")
		}
	})
}

func TestCurveKeepsShapeAndDropsNoise(t *testing.T) {
	for name, c := range map[string]struct{ values, want []float64 }{
		"level": {[]float64{10.1, 9.9, 10.1, 9.9}, []float64{10, 10, 10, 10}},
		"step":  {[]float64{10.1, 9.9, 12.1, 11.9}, []float64{10, 10, 12, 12}},
		"slope": {[]float64{1.1, 1.9, 3, 3.9, 5.1}, []float64{1, 2, 3, 4, 5}},
	} {
		for i, got := range stats.Curve(c.values, 1) {
			near(t, name, got, c.want[i])
		}
	}
}

func TestLowerBoundNeverFallsAsValuesRise(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(1, 2), rapid.Float64Range(1, 1e6), rapid.SampledFrom([]float64{1, 2}))
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(2, 12).Draw(t, "count")
		from, to := rapid.SliceOfN(value, count, count).Draw(t, "from"), rapid.SliceOfN(value, count, count).Draw(t, "to")
		raised := slices.Clone(to)
		raised[rapid.IntRange(0, count-1).Draw(t, "which")] *= value.Draw(t, "factor")
		for _, estimate := range []estimator{unpaired, paired} {
			for _, scale := range []stats.Scale{stats.Linear, stats.Log} {
				before, _ := estimate(scale, from, to).Bounds(0.001)
				if after, _ := estimate(scale, from, raised).Bounds(0.001); after < before-1e-6*max(1, math.Abs(before)) {
					t.Fatalf("the bound fell from %v to %v", before, after)
				}
			}
		}
	})
}

func TestRateBorrowsOnlyFromSeriesThatAgree(t *testing.T) {
	// After no hit in one try, the rate is Beta(0.5, 1.5), whose mean is a quarter.
	near(t, "one hit", stats.UnknownRate().After(stats.Tally{Tries: 1}).Chance(stats.Tally{Hits: 1, Tries: 1}), 0.25)
	seldom, often := stats.Tally{Hits: 1, Tries: 10}, stats.Tally{Hits: 6, Tries: 10}
	alike := slices.Repeat([]stats.Tally{seldom}, 20)
	unlike := append(slices.Repeat([]stats.Tally{{Tries: 10}}, 18), stats.Tally{Hits: 10, Tries: 10}, stats.Tally{Hits: 10, Tries: 10})
	if a, b := stats.RateAmong(alike).Chance(often), stats.RateAmong(unlike).Chance(often); a > 0.001 || b < 0.1 {
		t.Errorf("six in ten has the chance %v among series that agree on one, and %v among those that only average one", a, b)
	}
}
