package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Tally is how many of some tries showed an event.
type Tally struct{ Hits, Tries int }

// Plus adds two tallies.
func (t Tally) Plus(other Tally) Tally { return Tally{t.Hits + other.Hits, t.Tries + other.Tries} }

// Rate is what is known of how often an event happens: a beta distribution,
// written as the hits and misses that it is worth.
type Rate struct{ hits, misses float64 }

// UnknownRate is Jeffreys's prior.
func UnknownRate() Rate { return Rate{0.5, 0.5} }

// RateAmong is what some series say of the rate in another of their sort. The
// more their rates differ beyond chance, the less they are worth.
func RateAmong(series []Tally) Rate {
	var hits, tries float64
	for _, s := range series {
		hits, tries = hits+float64(s.Hits), tries+float64(s.Tries)
	}
	if len(series) < 2 || hits == tries {
		return UnknownRate()
	}
	share, worth := hits/tries, tries
	if hits > 0 {
		// Pearson's dispersion is 1 + (n − 1)ρ, for series of n tries that correlate by ρ.
		var dispersion float64
		for _, s := range series {
			expected := share * float64(s.Tries)
			dispersion += math.Pow(float64(s.Hits)-expected, 2) / (expected * (1 - share)) / float64(len(series)-1)
		}
		if dispersion > 1 {
			worth = min(worth, max(0, (tries/float64(len(series))-1)/(dispersion-1)-1))
		}
	}
	unknown := UnknownRate()
	return Rate{unknown.hits + share*worth, unknown.misses + (1-share)*worth}
}

// After returns the rate once a tally has been seen.
func (r Rate) After(t Tally) Rate {
	return Rate{r.hits + float64(t.Hits), r.misses + float64(t.Tries-t.Hits)}
}

// Chance is the probability of at least a tally's hits in its tries.
func (r Rate) Chance(t Tally) float64 {
	p := 1.0
	for hits := range t.Hits {
		p -= math.Exp(logChoose(t.Tries, hits) +
			mathext.Lbeta(r.hits+float64(hits), r.misses+float64(t.Tries-hits)) - mathext.Lbeta(r.hits, r.misses))
	}
	return max(p, 0)
}
