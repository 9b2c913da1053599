package plan_test

import (
	"slices"
	"testing"

	"meshbench/bench/plan"
	"meshbench/reports/report"
)

func TestInterleavingIsBalancedAndFollowsTheSeed(t *testing.T) {
	interleave := func(seed int64) plan.Pairs {
		return plan.Plan{Seed: seed, Selection: report.Selection{Rounds: 20}}.Interleave()
	}
	counts := map[[2]int]int{}
	for _, pair := range interleave(1) {
		counts[pair]++
	}
	if counts[[2]int{0, 1}] != 10 || counts[[2]int{1, 0}] != 10 {
		t.Errorf("orders %v, want ten of each", counts)
	}
	if !slices.Equal(interleave(1), interleave(1)) || slices.Equal(interleave(1), interleave(2)) {
		t.Error("the order does not follow the seed")
	}
	if got := (plan.Pairs{{0, 1}, {1, 0}, {1, 0}}).Switches(); got != 5 {
		t.Errorf("AB BA BA takes %d flashes, want 5", got)
	}
}
