package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
)

// draw ranks each mutation by its own name, so an edit to the code changes little of a sample.
func draw(all []mutation, seed int64, size uint) []mutation {
	rank := func(m mutation) []byte {
		sum := sha256.Sum256(fmt.Appendln(nil, seed, m.name))
		return sum[:]
	}
	ranked := slices.SortedFunc(slices.Values(all), func(a, b mutation) int { return bytes.Compare(rank(a), rank(b)) })
	return ranked[:min(size, uint(len(ranked)))]
}
