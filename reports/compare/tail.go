package compare

import (
	"fmt"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

const (
	// minTailSamples is the fewest samples a side that have a tail to speak of.
	minTailSamples = 20
	// slowSample is how far past the base's upper quartile a sample counts as slow.
	slowSample = 1.25
	// shareDrift is how much whole runs are taken to differ in their share of slow samples.
	shareDrift = 0.02
)

// judgeTail lets the share of a timing's samples that are slow overrule its typical value.
func (e evidence) judgeTail() {
	m := e.m
	if m.Kind != report.Timing || m.Better != report.Lower || e.rounds() < MinRounds ||
		min(len(e.base.all), len(e.next.all)) < minTailSamples || e.base.all.Quantile(0.5) <= 0 {
		return
	}
	tail := e.level(stats.Tail)
	estimate, _ := e.judge(tail, e.host.TailAllowance(min(tail.From, tail.To)))
	m.Tail = &estimate
	if m.Verdict == Worse {
		return
	}
	if cut, slower := e.slowerMoreOften(e.base, e.next); slower {
		m.Verdict, m.Note, m.byTail = Worse, e.slowNote(cut), true
	} else if cut, faster := e.slowerMoreOften(e.next, e.base); faster && m.Verdict == Unsure && m.New <= m.Base {
		m.Verdict, m.Note, m.byTail = Better, e.slowNote(cut), true
	}
}

// slowerMoreOften reports whether more of to's samples are slow than of from's.
// To count as slow, those of to must pass the cut-off by the threshold and the
// host's allowance as well.
func (e evidence) slowerMoreOften(from, to rounds) (cut float64, evident bool) {
	cut = slowSample * from.all.Quantile(0.75)
	further := cut*(1+e.m.Threshold) + e.host.TailAllowance(cut)
	// The samples must show it, as if they were independent, and so must the rounds.
	if stats.FewerPasses(countUpTo(cut, from.all), len(from.all), countUpTo(further, to.all), len(to.all)) >= e.alpha {
		return cut, false
	}
	s := e.shift(stats.Linear, from, shareOver(cut), to.byRun(shareOver(further)), shareDrift)
	low, _ := s.Bounds(e.alpha)
	return cut, low > s.From+negligible
}

func countUpTo(cut float64, samples []float64) (count int) {
	for _, sample := range samples {
		if sample <= cut {
			count++
		}
	}
	return count
}

func shareOver(cut float64) func(samples []float64) float64 {
	return func(samples []float64) float64 { return 1 - float64(countUpTo(cut, samples))/float64(len(samples)) }
}

func (e evidence) slowNote(cut float64) string {
	share := shareOver(cut)
	return fmt.Sprintf("over %s in %.0f%% of samples (base: %.0f%%)", amount(cut, e.m.Unit), 100*share(e.next.all), 100*share(e.base.all))
}
