package explore

import (
	"meshbench/firmware/coverage"
	"meshbench/firmware/wire"
	"meshbench/suites/scenariofile"
)

// sequence is steps, and the world to play them in. Sequences share their steps, so none is ever changed.
type sequence struct {
	seed      uint64
	steps     []scenariofile.Step
	leakCheck bool
}

func (q sequence) file() scenariofile.File {
	return scenariofile.File{Seed: q.seed, Lenient: true, LeakCheck: q.leakCheck, Steps: q.steps}
}

// corpus is the sequences that reached code which none before them had.
type corpus struct {
	sequences []sequence
	reached   map[block]bool
}

type block struct {
	role wire.Role
	coverage.Block
}

func (c *corpus) consider(o outcome) {
	if c.reached == nil {
		c.reached = map[block]bool{}
	}
	before := len(c.reached)
	for role, blocks := range o.Reached {
		for _, b := range blocks {
			c.reached[block{role, b}] = true
		}
	}
	// What is made from one that failed would mostly be cut short by the same failure.
	if len(c.reached) > before && o.passed() {
		c.sequences = append(c.sequences, o.sequence)
	}
}
