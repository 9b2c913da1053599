package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"
)

// FewerPasses is the one-sided p-value of Fisher's exact test: the chance that
// b would pass this seldom if it passed at the same rate as a.
func FewerPasses(passesA, trialsA, passesB, trialsB int) float64 {
	logChoose := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	passes := passesA + passesB
	all := logChoose(trialsA+trialsB, passes)
	var p float64
	for k := max(0, passes-trialsA); k <= passesB; k++ {
		p += math.Exp(logChoose(trialsB, k) + logChoose(trialsA, passes-k) - all)
	}
	return min(p, 1)
}
