package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// PassPower estimates pass^k, the chance that a task passes k times out of k,
// with a 95% interval. Each task is a tally of its passes in k trials or more.
//
// The interval is Wilson's with the task as the unit, since trials of one task
// say little about the next task.
func PassPower(tasks []Tally, k int) (estimate, low, high float64) {
	n := float64(len(tasks))
	for _, task := range tasks {
		// The share of all ways to draw k trials in which none failed.
		if task.Hits >= k {
			estimate += math.Exp(logChoose(task.Hits, k)-logChoose(task.Tries, k)) / n
		}
	}
	z := distuv.UnitNormal.Quantile(0.975)
	centre := (estimate + z*z/(2*n)) / (1 + z*z/n)
	margin := z / (1 + z*z/n) * math.Sqrt(max(0, estimate*(1-estimate))/n+z*z/(4*n*n))
	return estimate, max(0, centre-margin), min(1, centre+margin)
}
