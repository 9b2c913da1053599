package soak

import (
	"math"
	"math/rand/v2"
	"testing"
)

// heap gives 200 readings of used heap over 100,000 commands, with noise that lingers.
func heap(seed uint64, shape func(commands float64) float64) []reading {
	random, noise := rand.New(rand.NewPCG(seed, 0)), 0.0
	readings := make([]reading, 200)
	for i := range readings {
		commands := float64(i) * 500
		noise = 0.8*noise + 4000*random.NormFloat64()
		readings[i] = reading{commands: commands, level: shape(commands) + noise}
	}
	return readings
}

func TestOnlySteadyGrowthIsALeak(t *testing.T) {
	for name, c := range map[string]struct {
		shape func(float64) float64
		leaks bool
	}{
		"flat":              {func(float64) float64 { return 0 }, false},
		"a cache fills":     {func(n float64) float64 { return 50 * min(n, 10_000) }, false},
		"one step":          {func(n float64) float64 { return 300_000 * math.Floor(n/60_000) }, false},
		"memory comes back": {func(n float64) float64 { return -4 * n }, false},
		"two bytes a time":  {func(n float64) float64 { return 2 * n }, true},
	} {
		for seed := range uint64(50) {
			if got := fit(heap(seed, c.shape)); got.leaks() != c.leaks {
				t.Fatalf("%s, seed %d: leaks() = %v for %+v", name, seed, !c.leaks, got)
			}
		}
	}
}

func TestTheIntervalHoldsTheTrueRate(t *testing.T) {
	const rate, runs = 1024, 200
	missed := 0
	for seed := range uint64(runs) {
		if got := fit(heap(seed, func(n float64) float64 { return rate * n })); got.low > rate || got.high < rate {
			missed++
		}
	}
	if missed > runs/20 {
		t.Errorf("the interval missed the rate in %d of %d soaks", missed, runs)
	}
}
