package compare

import (
	"fmt"
	"math"
	"path"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

const (
	// falseAlarms is the chance that noise alone gives one test evidence against
	// some metric of an unchanged build. It is shared among the gated metrics of a
	// kind, and the threshold then stops most of those.
	falseAlarms = 0.003
	// fewestGates keeps a lone metric, whose noise may be far from normal, from
	// spending the whole budget.
	fewestGates = 8
	// sameAlpha is the chance that a change of just the threshold is called
	// the same. It raises no alarm, so it is not shared.
	sameAlpha = 0.05
	// negligible is the size under which a base counts as zero, so that ratios stay finite.
	negligible = 1e-12
	// wideSpread is the ratio of slow to fast samples that is worth a note.
	wideSpread = 4
)

// measure fills in the verdict on a metric that both sides have.
func (c *comparison) measure(m *Metric, base, next *report.Metric) {
	e := c.newEvidence(m, base, next)
	tolerance := m.Threshold
	if e.base.constant() && m.Kind.CountsEvents(m.Unit) {
		m.Exact, m.Threshold = e.next.constant(), 0
	}

	typical := e.level(m.Kind.Reduce)
	m.Allowance = e.host.Allowance(min(typical.From, typical.To))
	m.Estimate, m.Verdict = e.judge(typical, m.Allowance)
	if m.Verdict != Unsure {
		m.Note = signed(m.New-m.Base, m)
	}
	e.judgeTail()
	strays := c.findStrays(e, base)
	if strays.regressed && m.Verdict != Worse {
		m.Verdict, m.Note, m.byTail = Worse, strays.note, true
	}

	switch {
	case m.Verdict == Worse:
	case strays.suspect:
		m.Verdict, m.Unsettled, m.RoundsNeeded = Unsure, true, max(3*e.rounds(), 2*MinRounds)
		m.Note = fmt.Sprintf("%s; about %d rounds a side would settle it", strays.note, m.RoundsNeeded)
	case m.Verdict == Better:
	case (e.rounds() >= MinRounds || m.Kind != report.Timing) && e.within(tolerance, typical):
		m.Verdict = Same
	default:
		c.doubt(e, typical, !c.fewRoundsExpected(base, next))
	}
	if m.Gated && m.Kind == report.Timing && wide(e.base.all) && wide(e.next.all) {
		c.noisy = append(c.noisy, fmt.Sprintf("%s (%s to %s)", m.Name, amount(e.next.all.Quantile(0.05), m.Unit), amount(e.next.all.Quantile(0.95), m.Unit)))
	}
}

// fewRoundsExpected reports whether more rounds would not have given more samples.
func (c *comparison) fewRoundsExpected(base, next *report.Metric) bool {
	return c.base.runsSeldom(base) && c.next.runsSeldom(next) || c.base.fails(base.Scenario) || c.next.fails(next.Scenario)
}

func wide(s stats.Sorted) bool {
	return len(s) >= minTailSamples && s.Quantile(0.95) > wideSpread*s.Quantile(0.05)
}

// canTell reports whether there are enough rounds to estimate their noise.
func (e evidence) canTell() bool {
	switch {
	case e.m.Kind == report.Timing:
		return e.rounds() >= 3
	case path.Base(e.m.Name) == report.SustainedRate:
		// It moves in whole steps, so a few rounds that agree do not show that it is steady.
		return e.rounds() >= MinRounds
	case e.rounds() >= 2:
		return true
	}
	// One round will do if the base never varies, and no new sample is like it.
	level, next := e.base.all[0], e.next.all
	return e.base.constant() && len(next) > 1 && (next[0] > level || next[len(next)-1] < level)
}

// judge returns Worse or Better if the interval, widened by the allowance,
// excludes no change and the change is past the threshold; otherwise Unsure.
func (e evidence) judge(s stats.Shift, allowance float64) (Estimate, MetricVerdict) {
	low, high := s.Bounds(e.alpha)
	low, high = max(low-allowance, min(low, 0)), high+allowance
	estimate := e.m.newEstimate(s, low, high, e.rounds())
	evident := e.canTell() && (past(0, s.From, low) && low > s.From || past(0, s.From, high) && high < s.From)
	switch {
	case !evident || !e.m.exceeds(e.m.Threshold, s.From, s.To):
		return estimate, Unsure
	case e.m.Better.Worsens(s.From, s.To):
		return estimate, Worse
	}
	return estimate, Better
}

// newEstimate makes a shift and its bounds relative to its start.
func (m *Metric) newEstimate(s stats.Shift, low, high float64, rounds int) Estimate {
	size := math.Abs(s.From)
	switch {
	case size <= negligible:
		return Estimate{Base: s.From, New: s.To}
	case rounds < 2:
		low, high = s.To, s.To
	case min(s.From, s.To) >= 0 && (m.Kind != report.Gauge || m.Unit == report.Bytes):
		low = max(low, 0) // no time, count or size falls below nothing
	}
	return Estimate{Base: s.From, New: s.To, Change: (s.To - s.From) / size, Low: (low - s.From) / size, High: (high - s.From) / size, Relative: true}
}

// past reports whether a move either way is larger than a fraction of its start.
func past(fraction, from, to float64) bool {
	return math.Abs(to-from) > (fraction+negligible)*math.Abs(from)+negligible
}

// within reports whether a change past a fraction is ruled out. The host may
// have hidden as much as it could have added.
func (e evidence) within(fraction float64, s stats.Shift) bool {
	if e.m.Exact {
		return !past(0, s.From, s.To)
	}
	low, high := s.Bounds(sameAlpha)
	return !e.m.exceeds(fraction, s.From, low-e.m.Allowance) && !e.m.exceeds(fraction, s.From, high+e.m.Allowance)
}
