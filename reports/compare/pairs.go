package compare

import (
	"meshbench/reports/report"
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

// pairsOf returns the pairs in which both sides measured a metric, each name once.
func (c *comparison) pairsOf(metric string) (pairs []pair) {
	seen := map[string]bool{}
	for _, p := range c.pairs {
		if !seen[p.name] && c.base.ranIn(metric, p.base) && c.next.ranIn(metric, p.next) {
			pairs, seen[p.name] = append(pairs, p), true
		}
	}
	return pairs
}

func (s side) ranIn(metric string, round int) bool {
	m := s.metrics[metric]
	return m != nil && round < len(m.Rounds) && len(m.Rounds[round]) > 0
}

// pairedRounds returns the samples of those pairs.
func (c *comparison) pairedRounds(base, next *report.Metric) (baseRounds, nextRounds [][]float64) {
	for _, p := range c.pairsOf(base.Name) {
		baseRounds, nextRounds = append(baseRounds, base.Rounds[p.base]), append(nextRounds, next.Rounds[p.next])
	}
	return baseRounds, nextRounds
}
