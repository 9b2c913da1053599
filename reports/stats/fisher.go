package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"
)

// FewerPasses is the one-sided p-value of Fisher's exact test: the chance that
// b would pass this seldom if it passed at the same rate as a.
func FewerPasses(passesA, trialsA, passesB, trialsB int) float64 {
	passes := passesA + passesB
	all := logChoose(trialsA+trialsB, passes)
	// By Hoeffding's bound, terms further than this from the mean are too small for a float64.
	reach := 20 * math.Sqrt(float64(trialsB))
	mean := float64(passes) * float64(trialsB) / float64(max(trialsA+trialsB, 1))
	var p float64
	for k := max(0, passes-trialsA, int(mean-reach)); k <= min(passesB, int(mean+reach)); k++ {
		p += math.Exp(logChoose(trialsB, k) + logChoose(trialsA, passes-k) - all)
	}
	return min(p, 1)
}

func logChoose(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
