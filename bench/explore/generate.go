package explore

import (
	"math/rand/v2"
	"slices"
	"time"

	"meshbench/suites/scenariofile"
)

// The steps of a sequence. It must be long enough to be worth a boot.
const shortest, longest = 8, 40

// generator makes sequences. All its choices follow from a seed.
type generator struct {
	offer
	*rand.Rand
	kinds []stepKind
}

// stepKind makes one kind of step. Its weight is its share among the kinds that a sequence has.
type stepKind struct {
	weight int
	make   func() scenariofile.Step
}

func newGenerator(o offer, seed int64) *generator {
	g := &generator{offer: o, Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	g.kinds = g.stepKinds()
	return g
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) world() uint64 { return 1 + uint64(g.Int32()) }

// quiet leaves the mesh alone.
func (g *generator) quiet() sequence {
	return sequence{seed: g.world(), steps: []scenariofile.Step{{Wait: new(scenariofile.Wait(time.Second))}}}
}

// next is a new sequence, or a variation on the corpus.
func (g *generator) next(corpus []sequence) sequence {
	if len(corpus) == 0 || g.oneIn(2) {
		return sequence{seed: g.world(), steps: g.steps(shortest + g.IntN(longest-shortest))}
	}
	// The later ones reached what was harder to reach.
	steps := slices.Clone(corpus[max(g.IntN(len(corpus)), g.IntN(len(corpus)))].steps)
	for range 1 + g.IntN(4) {
		at := g.IntN(len(steps) + 1)
		switch other := pick(g, corpus...).steps; g.IntN(4) {
		case 0:
			steps = append(steps[:at], other[g.IntN(len(other)):]...)
		case 1: // a second use
			steps = slices.Insert(steps, at, pick(g, steps...))
		case 2:
			steps = slices.Insert(steps, at, g.steps(1+g.IntN(3))...)
		}
	}
	for i, s := range steps {
		if g.oneIn(3) {
			steps[i] = g.vary(s)
		}
	}
	return sequence{seed: g.world(), steps: steps[max(0, len(steps)-longest):]}
}

// steps draws from only some kinds, since one kind can undo what another builds up.
func (g *generator) steps(n int) []scenariofile.Step {
	var kinds []stepKind
	for kinds == nil {
		for _, kind := range g.kinds {
			if !g.oneIn(3) {
				kinds = append(kinds, slices.Repeat([]stepKind{kind}, kind.weight)...)
			}
		}
	}
	steps := make([]scenariofile.Step, n)
	for i := range steps {
		steps[i] = pick(g, kinds...).make()
	}
	return steps
}
