package compare

import (
	"fmt"
	"math"
	"slices"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// Two simulated runs of one seed differ only through the firmware, so their rounds
// are compared in pairs. A pair still has noise: any change to the code moves the
// schedule, after which the two rounds meet the firmware's polls at other phases.

const (
	// seededAlpha is the chance that such noise alone gives evidence against one metric.
	seededAlpha = 0.0002
	// hintAlpha is the weaker evidence that makes a change worth more seeds.
	hintAlpha = 0.2
	// provenShare of the threshold must be certain, so that luck cannot lift a small change over it.
	provenShare = 1.0 / 3
	// fewestPairs can show a change, if they agree.
	fewestPairs = 3
)

// measureSeeded fills in the verdict on a metric from its pairs of rounds. It
// reports false if there are none.
func (c *comparison) measureSeeded(m *Metric, base, next *report.Metric) bool {
	from, to := c.pairedRounds(base, next)
	pairs := len(from)
	if pairs == 0 {
		return false
	}
	m.BaseRounds, m.NewRounds = pairs, pairs
	if newRounds(from).constant() && m.Kind.CountsEvents(m.Unit) {
		m.Exact, m.Threshold = newRounds(to).constant(), 0
	}

	shift := stats.Matched(stats.Each(from, stats.Mean), stats.Each(to, stats.Mean))
	low, high := shift.Bounds(seededAlpha)
	m.Estimate = m.newEstimate(shift, low, high, pairs)
	margin := provenShare * max(m.Threshold*math.Abs(shift.From), m.LeastChange)
	rose := shift.To > shift.From
	moved := func(s stats.Shift, by, alpha float64) bool {
		low, high := s.Bounds(alpha)
		return rose && low > s.From+by || !rose && high < s.From-by
	}
	// A stage that ends no later than before has only waited out what an earlier one saved.
	evident := func(alpha float64) bool {
		return moved(shift, margin, alpha) && (!m.Stage || moved(c.shiftOfEnd(base), 0, alpha))
	}

	matters, worsens := m.exceeds(m.Threshold, shift.From, shift.To), m.Better.Worsens(shift.From, shift.To)
	m.Verdict, m.Note = Unsure, signed(m.New-m.Base, m)
	switch {
	case !matters:
		m.Verdict, m.Note = Same, ""
		if low, high := shift.Bounds(sameAlpha); pairs > 1 && (m.exceeds(m.Threshold, shift.From, low) || m.exceeds(m.Threshold, shift.From, high)) {
			m.Verdict, m.Note = Unsure, "under the threshold, but not by more than the seeds differ"
		}
	case pairs >= fewestPairs && evident(seededAlpha):
		if m.Verdict = Better; worsens {
			m.Verdict = Worse
		}
		if m.Stage && m.Role != "" {
			m.Note += ", with the " + m.Role
		}
	case m.Gated && worsens && (pairs < MinRounds || evident(hintAlpha)):
		m.Note += fmt.Sprintf(", which %s cannot tell from chance", words.Count(pairs, "seed"))
		m.Unsettled = m.exceeds(LargeChange, shift.From, shift.To) || pairs < MinRounds && !c.fewRoundsExpected(base, next)
		if m.Scenario != "" && pairs < MostSeeds {
			c.askForSeeds(Rerun{Scenario: m.Scenario})
		}
	default:
		m.Note += ", which chance or the stages before it explain"
	}
	return true
}

// shiftOfEnd is the move in the time from a trial's start to the end of a stage.
func (c *comparison) shiftOfEnd(stage *report.Metric) stats.Shift {
	names := report.StageNames(stage.TotalName())
	names = names[:slices.Index(names, stage.Name)+1]
	var from, to []float64
	for _, p := range c.pairsOf(stage) {
		from, to = append(from, c.base.sumOfMeans(names, p.base)), append(to, c.next.sumOfMeans(names, p.next))
	}
	return stats.Matched(from, to)
}

func (s side) sumOfMeans(metrics []string, round int) (sum float64) {
	for _, name := range metrics {
		if s.ranIn(name, round) {
			sum += stats.Mean(s.metrics[name].Rounds[round])
		}
	}
	return sum
}
