package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Scale is where values are averaged and subtracted. Timings vary by factors,
// so the log scale suits them, but it has no room for zero.
type Scale bool

// The two scales.
const (
	Linear Scale = false
	Log    Scale = true
)

// ScaleFor returns the log scale if it can hold all the values.
func ScaleFor(groups ...[]float64) Scale { return Scale(Positive(groups...)) }

// To puts a value on the scale.
func (s Scale) To(v float64) float64 {
	if s == Log {
		return math.Log(v)
	}
	return v
}

// From takes a value off the scale. The result is finite.
func (s Scale) From(v float64) float64 {
	const widest = 300
	if s == Log {
		return math.Exp(min(max(v, -widest), widest))
	}
	return v
}

// All returns the values on the scale.
func (s Scale) All(values []float64) []float64 {
	scaled := make([]float64, len(values))
	for i, v := range values {
		scaled[i] = s.To(v)
	}
	return scaled
}

// Level returns the centre of one value a round, and its standard error, both
// in the values' unit. There must be at least one value.
func Level(values []float64) (level, stdErr float64) {
	scale := ScaleFor(values)
	mean, variance := meanAndItsVariance(scale.All(values))
	level = centre(scale, values, mean)
	return level, scale.From(mean+math.Sqrt(variance)) - scale.From(mean)
}

// centre takes mean off the scale, without rounding a constant.
func centre(scale Scale, values []float64, mean float64) float64 {
	if slices.Min(values) == slices.Max(values) {
		return values[0]
	}
	return scale.From(mean)
}

func meanAndItsVariance(values []float64) (mean, variance float64) {
	if slices.Min(values) == slices.Max(values) {
		return values[0], 0
	}
	reined, untouched := rein(values)
	mean, variance = stat.MeanVariance(reined, nil)
	// Yuen's correction, which changes nothing if all values are untouched.
	return mean, variance * float64(len(values)-1) / float64(untouched*(untouched-1))
}

// Shift is the estimated move from one level to another.
type Shift struct {
	// From and To are in the values' unit.
	From, To float64

	scale   Scale
	stdErr  float64 // on scale
	freedom float64 // degrees of freedom of stdErr
	rounds  int     // on the smaller side
}

// Unpaired estimates a shift by Welch's method, from one value a round.
// Neither side may be empty.
func Unpaired(from, to []float64) Shift {
	scale := ScaleFor(from, to)
	meanFrom, varFrom := meanAndItsVariance(scale.All(from))
	meanTo, varTo := meanAndItsVariance(scale.All(to))
	s := Shift{
		From: centre(scale, from, meanFrom), To: centre(scale, to, meanTo),
		scale: scale, stdErr: math.Sqrt(varFrom + varTo), freedom: 1, rounds: min(len(from), len(to)),
	}
	if s.stdErr > 0 && s.rounds > 1 {
		share := varFrom / (varFrom + varTo)
		s.freedom = 1 / (share*share/float64(len(from)-1) + (1-share)*(1-share)/float64(len(to)-1))
	}
	return s
}

// Paired estimates a shift from rounds that were run in pairs, so that whatever
// the two of a pair had in common cancels. from[i] is the partner of to[i].
func Paired(from, to []float64) Shift {
	scale := ScaleFor(from, to)
	differences := scale.All(to)
	for i, v := range from {
		differences[i] -= scale.To(v)
	}
	difference, variance := meanAndItsVariance(differences)
	mean, _ := meanAndItsVariance(scale.All(from))
	s := Shift{
		From:  centre(scale, from, mean),
		scale: scale, stdErr: math.Sqrt(variance), freedom: float64(max(len(from)-1, 1)), rounds: len(from),
	}
	s.To = s.moved(s.From, difference)
	return s
}

// moved returns level after a move of the given size on the shift's scale.
func (s Shift) moved(level, by float64) float64 {
	if s.scale == Log {
		return level * Log.From(by)
	}
	return level + by
}

// Bounds returns the range in which To lies, taking From as given. The truth is
// below it, and is above it, each with probability alpha.
func (s Shift) Bounds(alpha float64) (low, high float64) {
	margin := Critical(alpha, s.freedom) * s.stdErr
	return s.moved(s.To, -margin), s.moved(s.To, margin)
}

// Evident reports whether the bounds at alpha leave out no change.
func (s Shift) Evident(alpha float64) bool {
	low, high := s.Bounds(alpha)
	return low > s.From || high < s.From
}

// AsStudent returns an unpaired shift with Student's degrees of freedom, not
// Welch's. It is the keener test of whether the sides differ at all, since
// sides that do not differ vary alike.
func (s Shift) AsStudent() Shift {
	s.freedom = max(s.freedom, float64(2*s.rounds-2))
	return s
}

// Critical returns the value that Student's t exceeds with probability alpha.
func Critical(alpha, freedom float64) float64 {
	return -distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(alpha)
}

// power is the normal quantile for finding a real change four times in five.
const power = 0.8416

// Detectable returns the smallest rise, in the values' unit, that these rounds
// would show at level alpha four times in five.
func (s Shift) Detectable(alpha float64) float64 {
	return s.moved(s.From, (Critical(alpha, s.freedom)+power)*s.stdErr) - s.From
}

// RoundsFor returns how many rounds a side would make a positive rise detectable.
func (s Shift) RoundsFor(rise, alpha float64) int {
	const most = 1e6
	z := -distuv.UnitNormal.Quantile(alpha)
	size := s.scale.To(s.From+rise) - s.scale.To(s.From)
	if size <= 0 {
		return most
	}
	shortfall := (z + power) * s.stdErr / size
	// The last term is Guenther's correction for having to estimate the variance.
	rounds := float64(s.rounds)*shortfall*shortfall + z*z/2
	return int(math.Ceil(min(rounds, most)))
}
