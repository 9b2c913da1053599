package compare

import (
	"slices"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// pair holds the indexes of two rounds that were run back to back, or simulated with one seed.
type pair struct {
	name       string
	base, next int
}

// pairRounds matches every two rounds of one name. A merged report has a round of
// that name from each shard.
func pairRounds(base, next []report.Round) (pairs []pair) {
	named := map[string][]int{}
	for i, round := range base {
		if round.Pair != "" {
			named[round.Pair] = append(named[round.Pair], i)
		}
	}
	for i, round := range next {
		for _, partner := range named[round.Pair] {
			pairs = append(pairs, pair{round.Pair, partner, i})
		}
	}
	return pairs
}

// pairsEveryRun reports whether each of the runs that were pooled has a round in a pair.
// If one has not, the pairs may hold only a few of its side's scenarios.
func (c *comparison) pairsEveryRun() bool {
	base, next := map[int]bool{}, map[int]bool{}
	for _, p := range c.pairs {
		base[c.base.Rounds[p.base].Run], next[c.next.Rounds[p.next].Run] = true, true
	}
	covers := func(paired map[int]bool, s side) bool {
		return !slices.ContainsFunc(s.Rounds, func(r report.Round) bool { return !paired[r.Run] })
	}
	return len(c.pairs) > 0 && covers(base, c.base) && covers(next, c.next)
}

// pairsOf returns the pairs in which both sides measured a metric, each name once.
// A simulated round's gauge is the worst of its worlds, so of shards the worst is taken.
func (c *comparison) pairsOf(m *report.Metric) (pairs []pair) {
	places := map[string]int{}
	for _, p := range c.pairs {
		if !c.base.ranIn(m.Name, p.base) || !c.next.ranIn(m.Name, p.next) {
			continue
		}
		if i, seen := places[p.name]; !seen {
			places[p.name], pairs = len(pairs), append(pairs, p)
		} else if m.Kind == report.Gauge {
			pairs[i].base, pairs[i].next = c.base.worseRound(m.Name, pairs[i].base, p.base), c.next.worseRound(m.Name, pairs[i].next, p.next)
		}
	}
	return pairs
}

func (s side) worseRound(metric string, a, b int) int {
	if m := s.metrics[metric]; m.Better.Worsens(stats.Mean(m.Rounds[a]), stats.Mean(m.Rounds[b])) {
		return b
	}
	return a
}

func (s side) ranIn(metric string, round int) bool {
	m := s.metrics[metric]
	return m != nil && round < len(m.Rounds) && len(m.Rounds[round]) > 0
}

// pairedRounds returns the samples of those pairs.
func (c *comparison) pairedRounds(base, next *report.Metric) (baseRounds, nextRounds [][]float64) {
	for _, p := range c.pairsOf(base) {
		baseRounds, nextRounds = append(baseRounds, base.Rounds[p.base]), append(nextRounds, next.Rounds[p.next])
	}
	return baseRounds, nextRounds
}
