package plan

// Pairs is the order in which two builds take turns: for each round, the
// index of the build that goes first, and then that of the other.
type Pairs [][2]int

// Interleave lets each build go first in half of the rounds, chosen at random,
// so that neither gains from its place or from a steady drift of the rig.
func (p Plan) Interleave() Pairs {
	random := p.rand(-1, "")
	pairs, lead := make(Pairs, p.Selection.Rounds), random.IntN(2)
	for i, place := range random.Perm(len(pairs)) {
		first := (place + lead) % 2
		pairs[i] = [2]int{first, 1 - first}
	}
	return pairs
}

// Switches counts the times that the rig has to be given a build.
func (pairs Pairs) Switches() (count int) {
	loaded := -1
	for _, pair := range pairs {
		if count++; pair[0] != loaded {
			count++
		}
		loaded = pair[1]
	}
	return count
}
