package compare

import (
	"fmt"
	"math"
	"slices"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// A stray is a sample that is several times as bad as is usual in the base.
// Strays that are rare, or confined to some boots, hardly move a mean of rounds
// past its noise, so they are counted.

// strayUnit is what is counted.
type strayUnit int

const (
	wholeRounds strayUnit = iota // in which three quarters of the samples stray
	anyRounds                    // in which any does
	samples                      // which are not independent, so can only raise a doubt
)

type strayTest struct {
	// factor is how many times as bad as usual a sample must be.
	factor float64
	unit   strayUnit
	// fewest is how many it takes to raise a doubt, and doubts the chance of a
	// needless one, shared among the metrics. Both are zero if the test raises none.
	fewest int
	doubts float64
}

// The gravest come first, since the first that fires is the one reported.
var strayTests = [...]strayTest{
	{7, wholeRounds, 1, 0.1}, {7, anyRounds, 0, 0}, {7, samples, 2, 0.02},
	{3, wholeRounds, 1, 0.02}, {3, anyRounds, 0, 0}, {3, samples, 3, 0.0005},
	{1.6, wholeRounds, 2, 0.005}, {1.6, anyRounds, 0, 0}, {1.6, samples, 4, 0.0002},
}

const (
	// strayMargin is how much further a new sample must go, lest a value just at the cut-off decide.
	strayMargin = 0.1
	// fewestStrayRounds make a regression.
	fewestStrayRounds = 4
	// Its own base must make a metric's strays this unlikely, if it has none and if
	// it has some. The first lets four rounds in ten stand against none.
	newStrayAlpha, oldStrayAlpha = 0.02, 0.001
	// Up to fewSamples, stalls are seldom more than a doubt can catch, so a test of samples accepts so many times more needless doubts.
	fewSamples, fewSamplesFactor = 60, 20
	// fewestBytes is the least that bytes are measured against, so that a few are not many times none.
	fewestBytes = 256
)

// badness tells how many times as bad as usual a sample is.
type badness struct {
	better report.Direction
	// usual is the base's worse quartile, and size what a loss is measured against.
	usual, size float64
}

func newBadness(m *report.Metric, base stats.Sorted) badness {
	b := badness{better: m.Better, usual: base.Quantile(0.75)}
	if m.Better == report.Higher {
		b.usual = base.Quantile(0.25)
	}
	least := negligible
	switch {
	case m.Unit == report.Bytes:
		least = fewestBytes
	case m.Kind == report.Count:
		least = 1
	}
	b.size = max(thresholdScaleOf(m, b.usual)*math.Abs(b.usual), least)
	return b
}

func (b badness) of(sample float64) float64 {
	if b.better == report.Lower {
		return 1 + (sample-b.usual)/b.size
	}
	times := 1 + (b.usual-sample)/b.size
	if b.usual < b.size {
		return times
	}
	// Half as much is twice as bad, and none is as bad as can be.
	const worst = 1000
	return max(times, b.usual/max(sample, b.usual/worst))
}

// count tallies what strays past a factor, and counts the runs in which anything does.
func (u strayUnit) count(r rounds, b badness, factor float64) (tally stats.Tally, runs int) {
	for _, run := range r.runs {
		earlier := tally.Hits
		for _, round := range run {
			var strays int
			for _, sample := range round {
				if b.of(sample) > factor {
					strays++
				}
			}
			switch u {
			case wholeRounds:
				tally.Hits, tally.Tries = tally.Hits+strays/(len(round)-len(round)/4), tally.Tries+1
			case anyRounds:
				tally.Hits, tally.Tries = tally.Hits+min(strays, 1), tally.Tries+1
			case samples:
				tally.Hits, tally.Tries = tally.Hits+strays, tally.Tries+len(round)
			}
		}
		if tally.Hits > earlier {
			runs++
		}
	}
	return tally, runs
}

// peers holds, for each test, the strays of the base's gated metrics of one kind
// and unit. Ten rounds of one metric cannot show how rare strays are, but those of twenty can.
type peers [len(strayTests)][]stats.Tally

type peerGroup struct {
	kind report.Kind
	unit string
}

func (c *comparison) findPeers() map[peerGroup]peers {
	groups := map[peerGroup]peers{}
	for i := range c.base.Metrics {
		m := &c.base.Metrics[i]
		if r := c.base.roundsOf(m); len(r.all) > 0 && c.gated(m) {
			group, b := groups[peerGroup{m.Kind, m.Unit}], newBadness(m, r.all)
			for j, test := range strayTests {
				tally, _ := test.unit.count(r, b, test.factor)
				group[j] = append(group[j], tally)
			}
			groups[peerGroup{m.Kind, m.Unit}] = group
		}
	}
	return groups
}

// strays is what the count of strays says of a metric.
type strays struct {
	// suspect is set if they are too few to be sure of, and too grave to pass.
	regressed, suspect bool
	note               string
}

func (c *comparison) findStrays(e evidence, base *report.Metric) (found strays) {
	if !e.m.Gated || !e.canTell() {
		return found
	}
	peers, b := c.peers[peerGroup{base.Kind, base.Unit}], newBadness(base, e.base.all)
	margin := 1 + max(strayMargin, e.m.Threshold/e.thresholdScale)
	for i, test := range strayTests {
		factor := test.factor*margin + e.host.StrayAllowance(test.factor*b.usual)/b.size
		after, runs := test.unit.count(e.next, b, factor)
		if after.Hits == 0 {
			continue
		}
		before, _ := test.unit.count(e.base, b, test.factor)
		// A base in which nothing at all strays has no rate to hold the new side against.
		unlikely := func(budget float64) bool {
			return !slices.ContainsFunc(peers[i], func(t stats.Tally) bool { return t.Hits > 0 }) ||
				stats.RateAmong(peers[i]).After(before).Chance(after) < budget/float64(len(peers[i]))
		}
		// One run in several may have met a bad day on the bench.
		recurs := after.Hits >= fewestStrayRounds && 2*runs > len(e.next.runs)
		alpha := newStrayAlpha
		if before.Hits > 0 {
			alpha = oldStrayAlpha
		}
		if test.unit == samples && after.Tries <= fewSamples {
			test.doubts *= fewSamplesFactor
		}
		switch {
		case test.unit != samples && recurs && stats.UnknownRate().After(before).Chance(after) < alpha &&
			unlikely(falseAlarms/float64(len(strayTests))):
			return strays{regressed: true, note: test.unit.describe(e, b, factor)}
		case !found.suspect && test.fewest > 0 && after.Hits >= test.fewest && unlikely(test.doubts) && e.worseOnAverage(b):
			found = strays{suspect: true, note: test.unit.describe(e, b, factor)}
		}
	}
	return found
}

// worseOnAverage reports whether the strays, spread over all samples, make a large change.
func (e evidence) worseOnAverage(b badness) bool {
	mean := func(all []float64) (sum float64) {
		for _, sample := range all {
			sum += max(b.of(sample), 1) / float64(len(all))
		}
		return sum
	}
	return mean(e.next.all)-mean(e.base.all) > e.large()/e.thresholdScale
}

// describe gives the mildest of the new strays, and how often each side went as far.
func (u strayUnit) describe(e evidence, b badness, factor float64) string {
	strays := slices.DeleteFunc(slices.Clone(e.next.all), func(v float64) bool { return b.of(v) <= factor })
	mildest, further := strays[0], "more"
	if b.better == report.Higher {
		mildest, further = strays[len(strays)-1], "less"
	}
	before, _ := u.count(e.base, b, factor)
	after, _ := u.count(e.next, b, factor)
	format := map[strayUnit]string{
		wholeRounds: "%s or %s in %d of %d rounds (base: %d of %d)",
		anyRounds:   "%s or %s at times in %d of %d rounds (base: %d of %d)",
		samples:     "%s or %s in %d of %d samples (base: %d of %d)",
	}[u]
	return fmt.Sprintf(format, amount(mildest, e.m.Kind.ShownUnit(e.m.Unit)), further, after.Hits, after.Tries, before.Hits, before.Tries)
}
