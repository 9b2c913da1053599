package stats

import "math"

// Floor describes a run's round trips that involve no firmware. They show the
// state that the host was in. It is zero if none were taken.
type Floor struct {
	// Trip is the median round trip.
	Trip float64 `json:"trip"`
	// Spread is the upper quartile over the lower: how much the host's pace varied.
	Spread float64 `json:"spread"`
	// Stall is the mean of the slowest hundredth: what it cost to lose the CPU.
	Stall float64 `json:"stall"`
}

// NewFloor describes the round trips of some rounds.
func NewFloor(rounds ...[]float64) Floor {
	trips := Sort(rounds...)
	const quickest = 1e-9 // keeps ratios finite
	if len(trips) == 0 || trips.Quantile(0.25) < quickest {
		return Floor{}
	}
	return Floor{
		Trip:   trips.Quantile(0.5),
		Spread: trips.Quantile(0.75) / trips.Quantile(0.25),
		Stall:  Mean(trips[len(trips)*99/100:]),
	}
}

// Contended reports whether other work competed for the CPU. That hardly moves
// a short round trip, but it stalls some for a scheduler's whole time slice.
func (f Floor) Contended() bool {
	const stallTrips = 20
	return f.Stall > stallTrips*f.Trip
}

// How much of a trial can be the host's work, counted in round trips.
const (
	// hostedTrips applies when the host also runs the nodes. A trial that is
	// longer still spends the rest waiting for timers.
	hostedTrips = 100
	// relayedTrips applies when the host only passes messages between boards.
	relayedTrips = 10
)

// Hosts is the state of the host in two runs.
type Hosts struct {
	From, To Floor
	// Hosted is set when the nodes are known to run on the host.
	Hosted bool
}

// Allowance returns how far the host alone could move a timing between the two
// runs, given the faster of its two levels. The host's part of the timing may
// scale as the floor did, and by as much again as the floor varies within a
// run, or by half of that if both had the host to themselves.
//
// A floor that fell counts like one that rose: a busy core speeds up some
// paths, by keeping caches warm, while it slows others.
func (h Hosts) Allowance(level float64) float64 {
	if h.From.Trip == 0 || h.To.Trip == 0 {
		return 0
	}
	fast, slow := min(h.From.Trip, h.To.Trip), max(h.From.Trip, h.To.Trip)
	hostPart := min(max(level, fast), hostedTrips*fast)
	if !h.Hosted && level > hostedTrips*fast {
		hostPart = relayedTrips * fast
	}
	spread := max(h.From.Spread, h.To.Spread)
	if !h.From.Contended() && !h.To.Contended() {
		spread = math.Sqrt(spread) // from the median to one quartile
	}
	return hostPart * (slow/fast*spread - 1)
}

// TailAllowance is the Allowance for the slow samples of a timing, which are
// those during which the host stalled.
func (h Hosts) TailAllowance(level float64) float64 {
	return h.Allowance(level) + max(h.From.Stall, h.To.Stall)
}

// StrayAllowance is the TailAllowance for single samples. A trial meets stalls
// that the far shorter round trips of the floor seldom do.
func (h Hosts) StrayAllowance(level float64) float64 {
	return h.TailAllowance(level) + hostedTrips*max(h.From.Trip, h.To.Trip)
}
