package compare

import (
	"fmt"
	"math"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

const (
	// LargeChange is how much worse a gated metric may look, unsettled, in a pass.
	LargeChange = 0.25
	// needlessDoubts is the chance that some metric which moves in steps looks worse by luck.
	needlessDoubts = 0.008
	// MaxShownChange is the relative change past which a doubt's size tells a reader nothing.
	MaxShownChange = 10
)

// large is the fraction of the base past which a change must be settled.
func (e evidence) large() float64 { return max(LargeChange*e.thresholdScale, e.m.Threshold) }

// doubt explains an unsure metric, and decides whether the gate can pass with it.
func (c *comparison) doubt(e evidence, typical stats.Shift, couldHaveMoreRounds bool) {
	m := e.m
	_, unexcused := e.judge(typical, 0)
	_, byRounds := e.judge(typical.ByRounds(), m.Allowance)
	// The runs agree with one another, but are too few to show that runs always do.
	needsRuns := byRounds == Worse && !typical.RunsDiffer() && min(len(e.base.runs), len(e.next.runs)) < MinRounds
	m.Unsettled = m.Gated && !c.sameFirmware() && (needsRuns || e.looksMuchWorse(typical))

	switch {
	case e.rounds() < MinRounds:
		m.RoundsNeeded = MinRounds
		m.Note = fmt.Sprintf("too few rounds: %d, and %d are needed", e.rounds(), MinRounds)
		// A large heap wanders past its threshold from boot to boot, so only a large loss counts.
		if m.Gated && couldHaveMoreRounds && e.thresholdScale == 1 {
			c.fewRounds = append(c.fewRounds, m.Name)
		}
	case needsRuns:
		m.Note = fmt.Sprintf("too few runs to show how runs differ; %d a side, or `meshbench ab`, would settle it",
			max(MinRounds, 2*min(len(e.base.runs), len(e.next.runs))))
	default:
		e.explainDoubt(typical, unexcused == Worse)
		if m.Gated && unexcused == Worse && !m.Unsettled {
			c.excused = append(c.excused, fmt.Sprintf("%s (%s)", m.Name, signed(m.New-m.Base, m)))
		}
	}
	if m.Unsettled {
		m.Note = signed(m.New-m.Base, m) + "; " + m.Note
	}
}

// looksMuchWorse reports whether the typical value moved by a large change.
//
// Where samples come in a few far-apart steps, or lie about zero, luck alone moves
// it that far. It then takes some evidence too, or a mean that has doubled.
func (e evidence) looksMuchWorse(s stats.Shift) bool {
	if !e.m.Better.Worsens(s.From, s.To) || !e.m.exceeds(e.large(), s.From, s.To) {
		return false
	}
	if math.Abs(s.To-s.From) < min(e.host.From.Trip, e.host.To.Trip) {
		return false // under the rig's noise floor
	}
	all := stats.Sort(e.base.all, e.next.all)
	aboutZero := e.base.all[0] <= 0 && e.base.all[len(e.base.all)-1] >= 0
	if e.rounds() < MinRounds || !aboutZero && !all.Stepped() {
		return true
	}
	if low, high := s.ByRounds().Bounds(e.doubtAlpha); low > s.From || high < s.From {
		return true
	}
	before, after := stats.Mean(e.base.all), stats.Mean(e.next.all)
	if e.m.Better == report.Higher {
		before, after = after, before
	}
	return !aboutZero && after > 2*before
}

// explainDoubt says what could have been seen, and what would settle the matter.
func (e evidence) explainDoubt(s stats.Shift, excused bool) {
	m, size := e.m, math.Abs(s.From)
	seen := max(s.Detectable(e.alpha)+m.Allowance, m.Threshold*size)
	m.Note = "only a change of " + amount(seen, m.Unit)
	if m.Relative {
		if m.Detectable = seen / size; m.Detectable >= 0.01 {
			m.Note = fmt.Sprintf("only a change of %.0f%%", 100*m.Detectable)
		}
	}
	m.Note += " would show; "
	if m.Detectable > MaxShownChange {
		m.Note = "too noisy to judge; "
	}

	inQuestion := max(math.Abs(s.To-s.From), m.Threshold*size) - m.Allowance
	if excused || inQuestion <= 0 && m.Allowance > 0 {
		m.Note += "the host's state allows for " + amount(m.Allowance, m.Unit) + ", which `meshbench ab` cancels"
		return
	}
	m.RoundsNeeded = max(s.RoundsFor(inQuestion, e.alpha), 2*e.rounds())
	m.Note += fmt.Sprintf("about %d rounds a side would settle it", m.RoundsNeeded)
	if s.RunsDiffer() {
		m.Note += ", in more runs"
	}
}
