package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

type sampleFlags struct {
	Seed   int64  `default:"1" help:"Seed of the sample."`
	Sample uint   `default:"100" help:"Mechanical mutations to try, not counting those listed as changing nothing."`
	Match  string `placeholder:"TEXT" help:"Take only mutations whose names hold this, such as control/."`
}

// draw ranks each mutation by its own name, so an edit to the code changes little of a sample.
func draw[M any](f sampleFlags, all []M, name func(M) string, harmless func(M) bool) (sample []M, passedOver int) {
	rank := func(m M) []byte {
		sum := sha256.Sum256(fmt.Appendln(nil, f.Seed, name(m)))
		return sum[:]
	}
	for _, m := range slices.SortedFunc(slices.Values(all), func(a, b M) int { return bytes.Compare(rank(a), rank(b)) }) {
		switch {
		case uint(len(sample)) == f.Sample, !strings.Contains(name(m), f.Match):
		case harmless(m):
			passedOver++
		default:
			sample = append(sample, m)
		}
	}
	return sample, passedOver
}
