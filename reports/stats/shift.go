package stats

import (
	"math"
	"slices"
)

// Shift is the estimated move from one level to another, from one value a round.
//
// It is monotone: raising any value of the second side lowers neither To nor
// either bound on its own side of From, and likewise for lowering one. For that,
// the first side alone chooses the scale.
type Shift struct {
	// From and To are in the values' unit.
	From, To float64

	scale  Scale
	rounds contrast
	// runs is empty unless a side has several. The sharper of its tests counts.
	runs []contrast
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
	s := Shift{
		From: centre(scale, from), To: centre(scale, to),
		scale: scale, rounds: twoSample(clipStrays(scale, from), scale.All(to)), fewest: min(len(from), len(to)),
	}
	perRound := 1/float64(len(from)) + 1/float64(len(to))
	s.rounds.floor = noise.Round * perRound
	if len(fromRuns) > 1 || len(toRuns) > 1 {
		mean := func(run []float64) float64 { return Mean(scale.All(run)) }
		seen := twoSample(Each(fromRuns, mean), Each(toRuns, mean))
		seen.floor = max(noise.Round, s.rounds.known/float64(max(len(from)-1, 1))) * perRound
		drift := scale.To(s.From+noise.Run) - scale.To(s.From)
		const twice = 2 * 2 // as a variance
		assumed := contrast{
			moves: seen.moves, known: seen.known + drift*drift*seen.freedom/twice, weight: twice * seen.weight, freedom: math.Inf(1),
		}
		s.runs = []contrast{seen, assumed}
	}
	return s
}

// Paired estimates a shift from rounds that were run in pairs, so that whatever
// the two of a pair had in common cancels. from[i] is the partner of to[i].
func Paired(scale Scale, from, to []float64) Shift {
	differences := scale.All(to)
	for i, v := range from {
		differences[i] -= scale.To(v)
	}
	count := float64(len(differences))
	s := Shift{From: centre(scale, from), scale: scale, fewest: len(from)}
	s.To = scale.move(s.From, centre(Linear, differences))
	s.rounds = contrast{moves: differences, freedom: max(count-1, 1)}
	s.rounds.weight = 1 / (count * s.rounds.freedom)
	if len(from) > 1 {
		// Without a floor, any pairs that all lean one way would be evidence. Partners are
		// half as far apart in time as one side's rounds, so differ at least half as much.
		jitter := Jitter(scale.All(from))
		s.rounds.floor = jitter * jitter / 2 / count
	}
	return s
}

// Bounds returns the range in which To lies, taking From as given. The truth is
// below it, and is above it, each with a probability of about alpha.
func (s Shift) Bounds(alpha float64) (low, high float64) {
	return min(s.To, s.scale.move(s.From, s.bound(+1, alpha))), max(s.To, s.scale.move(s.From, -s.bound(-1, alpha)))
}

func (s Shift) bound(direction, alpha float64) float64 {
	byRounds := s.rounds.bound(direction, alpha)
	if len(s.runs) == 0 {
		return byRounds
	}
	// Among a handful of values, capping finds evidence in noise about this much more often.
	const fewValues = 3
	return min(byRounds, max(s.runs[0].bound(direction, alpha/fewValues), s.runs[1].bound(direction, alpha)))
}

// ByRounds returns the shift as it would be if each side were one run.
func (s Shift) ByRounds() Shift {
	s.runs = nil
	return s
}

// RunsDiffer reports whether the runs of a side differ by clearly more than their rounds explain.
func (s Shift) RunsDiffer() bool {
	const clearly = 1.6
	return len(s.runs) > 0 && s.runs[0].stdErr() > clearly*s.rounds.stdErr()
}

// power is the normal quantile for finding a real change four times in five.
const power = 0.8416

// Detectable returns the smallest rise, in the values' unit, that these rounds
// would show at level alpha four times in five.
func (s Shift) Detectable(alpha float64) float64 {
	reach := func(c contrast) float64 { return (Critical(alpha, c.freedom) + power) * c.stdErr() }
	rise := reach(s.rounds)
	if len(s.runs) > 0 {
		rise = max(rise, min(reach(s.runs[0]), reach(s.runs[1])))
	}
	return s.scale.move(s.From, rise) - s.From
}

// RoundsFor returns how many rounds a side would make a positive rise detectable.
func (s Shift) RoundsFor(rise, alpha float64) int {
	const most = 1e6
	z, stdErr := Critical(alpha, math.Inf(1)), s.rounds.stdErr()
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
