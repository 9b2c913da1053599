package compare

import (
	"fmt"
	"math"
	"path"
	"slices"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

const (
	// falseAlarms is the chance that noise alone gives evidence against some
	// typical value of an unchanged build. It is shared among the gated metrics,
	// and the threshold then stops most of those. Tails have a budget of their own.
	falseAlarms = 0.004
	// fewestGates keeps a lone metric, whose noise may be far from normal, from
	// spending the whole budget.
	fewestGates = 5
	// sameAlpha is the chance that a change of just the threshold is called
	// the same. It raises no alarm, so it is not shared.
	sameAlpha = 0.05
	// minTailSamples is the fewest samples a side that have a tail to speak of.
	minTailSamples = 20
	// smoothTailSamples is how many it takes for the rounds' tails to vary about normally.
	smoothTailSamples = 150
	// wideSpread is the ratio of slow to fast samples that is worth a note.
	wideSpread = 4
)

// measure fills in the verdict on a metric that both sides have.
func (c *comparison) measure(m *Metric, base, next *report.Metric) {
	t := c.newTest(m, base, next)
	if t.constant && m.Kind.CountsEvents(m.Unit) {
		m.Exact, m.Threshold = true, 0
	}

	typical := t.shift(stats.Each(t.base, m.Kind.Reduce), stats.Each(t.next, m.Kind.Reduce))
	m.Allowance = t.mood.Allowance(min(typical.From, typical.To))
	m.Estimate, m.Verdict = t.judge(typical, m.Allowance)
	t.judgeTail()

	enough := t.rounds() >= MinRounds || m.Kind != report.Timing
	switch {
	case m.Verdict == Worse || m.Verdict == Better:
		m.Note = changeNote(m)
	case enough && t.withinThreshold(typical):
		m.Verdict = Same
	case t.rounds() < MinRounds:
		m.RoundsNeeded = MinRounds
		m.Note = fmt.Sprintf("too few rounds: %d, and %d are needed", t.rounds(), MinRounds)
		if m.Gated && !c.thinForCause(base, next) {
			c.thin = append(c.thin, m.Name)
		}
	default:
		t.explainDoubt(typical)
		if _, unexcused := t.judge(typical, 0); m.Gated && unexcused == Worse {
			c.excused = append(c.excused, fmt.Sprintf("%s (%s)", m.Name, changeNote(m)))
		}
	}
	if m.Gated && m.Kind == report.Timing {
		c.noteSpread(m, t)
	}
}

// thinForCause reports whether more rounds would not have given more samples.
func (c *comparison) thinForCause(base, next *report.Metric) bool {
	return c.base.runsSeldom(base) && c.next.runsSeldom(next) || c.base.fails(base.Scenario) || c.next.fails(next.Scenario)
}

func (c *comparison) noteSpread(m *Metric, t test) {
	base, next := stats.Sort(t.base...), stats.Sort(t.next...)
	wide := func(s stats.Sorted) bool {
		return len(s) >= minTailSamples && s.Quantile(0.95) > wideSpread*s.Quantile(0.05)
	}
	if wide(base) && wide(next) {
		c.noisy = append(c.noisy, fmt.Sprintf("%s (%s to %s)", m.Name, amount(next.Quantile(0.05), m.Unit), amount(next.Quantile(0.95), m.Unit)))
	}
}

// test is the evidence on one metric.
type test struct {
	m *Metric
	// base and next hold no empty round. If paired, they are aligned.
	base, next [][]float64
	paired     bool
	// constant is set when each side repeats one value.
	constant bool
	// mood is zero where the host's state cannot matter.
	mood  stats.Mood
	alpha float64
}

func (c *comparison) newTest(m *Metric, base, next *report.Metric) test {
	t := test{m: m, constant: base.Constant() && next.Constant(), alpha: falseAlarms / float64(max(c.gates, fewestGates))}
	t.base, t.next = pairedRounds(c.pairs, base, next)
	if t.paired = len(t.base) > 0; t.paired {
		m.BaseRounds, m.NewRounds = len(t.base), len(t.next)
		return t
	}
	t.base, t.next = base.Measured(), next.Measured()
	if m.Kind == report.Timing && m.Unit == report.Milliseconds {
		t.mood = stats.Mood{From: c.base.floorDuring(base), To: c.next.floorDuring(next), Hosted: c.next.Rig.Emulated}
	}
	return t
}

func (t test) rounds() int { return min(len(t.base), len(t.next)) }

func (t test) shift(base, next []float64) stats.Shift {
	if t.paired {
		return stats.Paired(base, next)
	}
	return stats.Unpaired(base, next)
}

// canTell reports whether there are enough rounds to estimate their noise.
func (t test) canTell() bool {
	switch {
	case t.m.Kind == report.Timing:
		return t.rounds() >= 3
	case path.Base(t.m.Name) == report.SustainedRate:
		// It moves in whole steps, so a few rounds that agree do not show that it is steady.
		return t.rounds() >= MinRounds
	}
	return t.rounds() >= 2 || t.constant
}

// judge returns Worse or Better if the interval, widened by the allowance,
// excludes no change and the change is past the threshold; otherwise Unsure.
func (t test) judge(s stats.Shift, allowance float64) (Estimate, MetricVerdict) {
	low, high := s.Bounds(t.alpha)
	low, high = max(low-allowance, min(low, 0)), high+allowance
	estimate := Estimate{Base: s.From, New: s.To}
	if size := math.Abs(s.From); size > negligible {
		estimate.Relative = true
		estimate.Change, estimate.Low, estimate.High = (s.To-s.From)/size, (low-s.From)/size, (high-s.From)/size
		if t.m.Kind != report.Gauge && min(s.From, s.To) >= 0 {
			estimate.Low = max(estimate.Low, -1) // no time or count falls below nothing
		}
	}
	evident := t.canTell() && (low > s.From || high < s.From)
	switch {
	case !evident || !t.pastThreshold(s.From, s.To):
		return estimate, Unsure
	case t.m.Better.Worsens(s.From, s.To):
		return estimate, Worse
	}
	return estimate, Better
}

// negligible is the size under which a base counts as zero, so that ratios stay finite.
const negligible = 1e-12

func (t test) pastThreshold(from, to float64) bool {
	return math.Abs(to-from) > t.m.Threshold*math.Abs(from)+negligible
}

// judgeTail lets a timing's slow samples overrule its typical value.
func (t test) judgeTail() {
	if t.m.Kind != report.Timing || t.rounds() < MinRounds {
		return
	}
	base, next := slices.Concat(t.base...), slices.Concat(t.next...)
	if min(len(base), len(next)) < minTailSamples || stats.Median(base) <= 0 || stats.Median(next) <= 0 {
		return
	}
	shift := t.shift
	if !t.paired && min(len(base), len(next)) >= smoothTailSamples {
		t.alpha *= 2 // a tail has to pass two tests
		shift = func(base, next []float64) stats.Shift { return stats.Unpaired(base, next).AsStudent() }
	}
	s := shift(stats.Tails(t.base, t.next))
	tail, verdict := t.judge(s, t.mood.TailAllowance(min(s.From, s.To)))
	if !shift(stats.SharedTails(t.base, t.next)).Evident(t.alpha) {
		verdict, tail.Low, tail.High = Unsure, min(tail.Low, 0), max(tail.High, 0)
	}
	t.m.Tail = &tail
	if verdict == Worse && t.m.Verdict != Worse || verdict == Better && t.m.Verdict == Unsure {
		t.m.Verdict, t.m.byTail = verdict, true
	}
}

// withinThreshold reports whether a change past the threshold is ruled out. The
// host may have hidden as much as it could have added.
func (t test) withinThreshold(s stats.Shift) bool {
	low, high := s.Bounds(sameAlpha)
	return !t.pastThreshold(s.From, low-t.m.Allowance) && !t.pastThreshold(s.From, high+t.m.Allowance)
}

// Hopeless is the relative change past which a doubt's size tells a reader nothing.
const Hopeless = 10

// explainDoubt says what could have been seen, and what would settle the matter.
func (t test) explainDoubt(s stats.Shift) {
	m, size := t.m, math.Abs(s.From)
	seen := max(s.Detectable(t.alpha)+m.Allowance, m.Threshold*size)
	m.Note = "only a change of " + amount(seen, m.Unit)
	if m.Relative {
		m.Detectable = seen / size
		m.Note = fmt.Sprintf("only a change of %.0f%%", 100*m.Detectable)
	}
	m.Note += " would show; "
	if m.Detectable > Hopeless {
		m.Note = "too noisy to judge; "
	}

	inQuestion := max(math.Abs(s.To-s.From), m.Threshold*size) - m.Allowance
	if inQuestion <= 0 && m.Allowance > 0 {
		m.Note += "the host's state allows for " + amount(m.Allowance, m.Unit) + ", which `meshbench ab` cancels"
		return
	}
	m.RoundsNeeded = max(s.RoundsFor(inQuestion, t.alpha), 2*t.rounds())
	m.Note += fmt.Sprintf("about %d rounds a side would settle it", m.RoundsNeeded)
}
