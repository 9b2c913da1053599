package stats

import (
	"math"
	"slices"
)

// Shift is the estimated move from one level to another, from one value a round.
//
// It is monotone: raising a value of the second side lowers neither To nor the
// lower bound, and lowering one raises neither To nor the upper bound. For that,
// the first side alone must choose the scale and the Noise.
type Shift struct {
	// From and To are in the values' unit.
	From, To float64

	scale Scale
	// Both the rounds and the runs must show a shift, each by the sharpest of its
	// tests. There are no tests of runs unless a side has several.
	rounds, runs []contrast
	// fewest is the number of rounds on the smaller side.
	fewest int
}

// Noise is what is known of a side's noise, apart from the spread of its values.
type Noise struct {
	// Round is the least variance of a round's value, on the scale. Rounds that
	// agree more closely than their samples allow do so by luck.
	Round float64
	// Run is how much whole runs may differ, as a standard deviation in the values' unit.
	Run float64
}

// Unpaired estimates a shift between sides that each hold a list of values for
// every run. No list may be empty.
//
// Whole runs differ by more than their rounds show, so the means of the runs must
// bear a shift out too. Two or three runs say little of how runs differ: they
// are then taken to do so by noise.Run, and twice what they show.
func Unpaired(scale Scale, fromRuns, toRuns [][]float64, noise Noise) Shift {
	from, to := slices.Concat(fromRuns...), slices.Concat(toRuns...)
	rounds, perRound := twoSample(clipStrays(scale, from), scale.All(to)), 1/float64(len(from))+1/float64(len(to))
	rounds.floor = noise.Round * perRound
	if len(to) < fewestClipped {
		rounds.caution = fewValues
	}
	s := Shift{From: centre(scale, from), To: centre(scale, to), scale: scale, rounds: []contrast{rounds}, fewest: min(len(from), len(to))}
	if len(fromRuns) > 1 || len(toRuns) > 1 {
		mean := func(run []float64) float64 { return Mean(scale.All(run)) }
		seen := twoSample(Each(fromRuns, mean), Each(toRuns, mean))
		seen.floor, seen.caution = max(noise.Round, rounds.known/float64(max(len(from)-1, 1)))*perRound, fewValues
		drift := scale.To(s.From+noise.Run) - scale.To(s.From)
		const twice = 2 * 2 // as a variance
		assumed := contrast{
			moves: seen.moves, known: seen.known + drift*drift*seen.freedom/twice, weight: twice * seen.weight, freedom: math.Inf(1),
		}
		s.runs = []contrast{seen, assumed}
	}
	return s
}

// Paired is Unpaired for rounds that were run in pairs, and is sharper where the
// two of a pair had much in common. from[i] is the partner of to[i].
func Paired(scale Scale, from, to []float64, noise Noise) Shift {
	s := Unpaired(scale, [][]float64{from}, [][]float64{to}, noise)
	n := float64(len(from))
	// This is a second chance of a false alarm, and capping leaves it little variance to go by.
	const fewestPairs, caution = 5, 4 * fewValues
	if n < fewestPairs {
		return s
	}
	pairs := contrast{moves: scale.All(to), weight: 1 / (n * (n - 1)), freedom: n - 1, caution: caution}
	steps := make([]float64, 0, len(from))
	for i, v := range from {
		pairs.moves[i] -= scale.To(v)
		if i > 0 {
			steps = append(steps, scale.To(v)-scale.To(from[i-1]))
		}
	}
	// Without a floor, any pairs that all lean one way would be evidence. Partners are
	// half as far apart in time as one side's rounds, so differ at least half as much.
	pairs.floor = squares(steps) / (n - 2) / 4 / n
	s.rounds = append(s.rounds, pairs)
	return s
}

// Matched estimates the shift in the mean between rounds that were simulated with the
// same seeds. from[i] is the partner of to[i].
func Matched(from, to []float64) Shift {
	n := float64(len(from))
	freedom := max(n-1, 1)
	pairs := contrast{moves: slices.Clone(to), weight: 1 / (n * freedom), freedom: freedom}
	for i, v := range from {
		pairs.moves[i] -= v
	}
	// Without a floor, any pairs that all lean one way would be evidence. Partners
	// whose schedules have parted differ by twice the base's variance; this is a quarter of that.
	pairs.floor = squares(from) / freedom / 2 / n
	return Shift{From: Mean(from), To: Mean(to), scale: Linear, rounds: []contrast{pairs}, fewest: len(from)}
}

// Bounds returns the range in which To lies, taking From as given. The truth is
// below it, and is above it, each with a probability of about alpha.
func (s Shift) Bounds(alpha float64) (low, high float64) {
	return min(s.To, s.scale.move(s.From, s.bound(+1, alpha))), max(s.To, s.scale.move(s.From, -s.bound(-1, alpha)))
}

func (s Shift) bound(direction, alpha float64) float64 {
	best := func(tests []contrast) float64 {
		bound := math.Inf(-1)
		for _, test := range tests {
			bound = max(bound, test.bound(direction, alpha))
		}
		return bound
	}
	if len(s.runs) == 0 {
		return best(s.rounds)
	}
	return min(best(s.rounds), best(s.runs))
}

// ByRounds returns the shift as it would be if each side were one run.
func (s Shift) ByRounds() Shift {
	s.runs = nil
	return s
}

// RunsDiffer reports whether the runs of a side differ by clearly more than their rounds explain.
func (s Shift) RunsDiffer() bool {
	const clearly = 1.6
	return len(s.runs) > 0 && s.runs[0].stdErr() > clearly*s.rounds[0].stdErr()
}

// power is the normal quantile for finding a real change four times in five.
const power = 0.8416

// Detectable returns the smallest rise, in the values' unit, that these rounds
// would show at level alpha four times in five.
func (s Shift) Detectable(alpha float64) float64 {
	least := func(tests []contrast) float64 {
		rise := math.Inf(1)
		for _, test := range tests {
			rise = min(rise, (test.critical(alpha)+power)*test.stdErr())
		}
		return rise
	}
	rise := least(s.rounds)
	if len(s.runs) > 0 {
		rise = max(rise, least(s.runs))
	}
	return s.scale.move(s.From, rise) - s.From
}

// RoundsFor returns how many rounds a side would make a positive rise detectable.
func (s Shift) RoundsFor(rise, alpha float64) int {
	const most = 1e6
	z, stdErr := Critical(alpha, math.Inf(1)), s.rounds[len(s.rounds)-1].stdErr()
	if len(s.runs) > 0 {
		stdErr = max(stdErr, s.runs[0].stdErr())
	}
	size := s.scale.To(s.From+rise) - s.scale.To(s.From)
	if size <= 0 {
		return most
	}
	shortfall := (z + power) * stdErr / size
	// The last term is Guenther's correction for having to estimate the variance.
	rounds := float64(s.fewest)*shortfall*shortfall + z*z/2
	return int(math.Ceil(min(rounds, most)))
}
