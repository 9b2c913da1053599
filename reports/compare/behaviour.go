package compare

import (
	"cmp"
	"slices"

	"meshbench/reports/report"
)

// Behaviour is what the firmware did differently, whether or not a scenario asserts it.
type Behaviour struct {
	// Compared counts the scenarios whose first trials had one seed on both sides.
	Compared int `json:"compared"`
	// Differences has those of pins first, then those that show in most scenarios.
	Differences []Difference `json:"differences"`
}

// Difference is one change, as the first of its scenarios shows it.
type Difference struct {
	Medium report.Medium `json:"medium"`
	Stream string        `json:"stream"`
	// Base and New are excerpts. One is empty if that side did nothing of the kind.
	Base      string   `json:"base"`
	New       string   `json:"new"`
	Scenarios []string `json:"scenarios"`
}

func (d Difference) rank() int {
	if d.Medium == report.Pin {
		return 0
	}
	return 1
}

// RequireSameBehaviour makes any difference in behaviour a regression.
func (r *Result) RequireSameBehaviour() {
	switch {
	case r.Behaviour == nil:
		r.Reasons = append(r.Reasons, "behaviour was not compared: that takes two simulated runs with one seed, by one version of meshbench")
		if r.Verdict == Pass {
			r.Verdict = None
		}
	case len(r.Behaviour.Differences) > 0:
		r.Verdict, r.Reasons = Regressed, slices.Insert(r.Reasons, 0, "the firmware's behaviour changed")
	}
}

// compareBehaviour returns nil unless some scenario ran on both sides with one seed,
// and under one harness: another may ask other things of the firmware.
func compareBehaviour(base, next *report.Report) *Behaviour {
	if base.Harness != next.Harness {
		return nil
	}
	earlier := base.ScenariosByID()
	result, groups := &Behaviour{Differences: []Difference{}}, map[string]int{}
	for _, s := range next.Scenarios {
		was := earlier[s.ID]
		if s.Behaviour == nil || was.Behaviour == nil || s.Behaviour.Seed != was.Behaviour.Seed || s.Version != was.Version {
			continue
		}
		result.Compared++
		for _, found := range firstDifferences(only(base, was, s), only(next, s, was)) {
			i, known := groups[found.key]
			if !known {
				i, groups[found.key] = len(result.Differences), len(result.Differences)
				result.Differences = append(result.Differences, found.Difference)
			}
			if d := &result.Differences[i]; !slices.Contains(d.Scenarios, s.ID) {
				d.Scenarios = append(d.Scenarios, s.ID)
			}
		}
	}
	if result.Compared == 0 {
		return nil
	}
	slices.SortStableFunc(result.Differences, func(a, b Difference) int {
		return cmp.Or(a.rank()-b.rank(), len(b.Scenarios)-len(a.Scenarios))
	})
	return result
}

// unmatched is an observation that only one side has, at a place in that side's order.
type unmatched struct {
	report.Observation
	place  int
	tokens []string
}

// only returns what a scenario of r showed, and the other side's did not.
func only(r *report.Report, s, other report.Scenario) (own []unmatched) {
	agreed := map[string]bool{}
	for place, key := range s.Behaviour.Seen {
		switch o, ok := r.Observations[key]; {
		case !ok:
		case slices.Contains(other.Behaviour.Seen, key):
			agreed[o.Stream] = true
		default:
			own = append(own, unmatched{o, place, tokens(o.Text)})
		}
	}
	// A command that got one answer on both sides is being polled, and timing decides which others it gets.
	for i, u := range own {
		own[i].Optional = u.Optional || u.IsConsoleReply() && agreed[u.Stream]
	}
	// Where some of a stream agrees, two optional messages that differ may just be the ones that the other side lost.
	return slices.DeleteFunc(own, func(u unmatched) bool { return u.Optional && u.Medium == report.Payload && agreed[u.Stream] })
}

// candidate is a difference in one scenario. Like ones have one key.
type candidate struct {
	Difference
	key   string
	place int
	// edited is set if both sides have the observation, in different words.
	edited bool
}

// firstDifferences returns a scenario's first difference in each medium. What is merely
// absent or extra after the first of all is taken to follow from it, except on a pin.
func firstDifferences(base, next []unmatched) (first []candidate) {
	all := differences(base, next)
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.place, b.place) })
	for i, c := range all {
		if (i == 0 || c.edited || c.Medium == report.Pin) && !slices.ContainsFunc(first, func(f candidate) bool { return f.Medium == c.Medium }) {
			first = append(first, c)
		}
	}
	return first
}

// differences pairs each new observation with the most like one that its stream has lost.
func differences(base, next []unmatched) (all []candidate) {
	alone := func(u unmatched, d Difference, sign string) {
		if d.Medium, d.Stream = u.Medium, u.Stream; !u.Optional {
			all = append(all, candidate{Difference: d, key: sign + string(u.Medium) + u.Stream, place: u.place})
		}
	}
	for _, n := range next {
		best, most := -1, 0
		for i, b := range base {
			if b.Medium != n.Medium || b.Stream != n.Stream {
				continue
			}
			if like := likeness(b.tokens, n.tokens); best < 0 || like > most {
				best, most = i, like
			}
		}
		if best < 0 {
			alone(n, Difference{New: n.Text}, "+")
			continue
		}
		if e := firstEdit(base[best].tokens, n.tokens); base[best].Text != n.Text && !e.onlyCutElsewhere() {
			d := Difference{Medium: n.Medium, Stream: n.Stream, Base: e.excerpt(e.removed), New: e.excerpt(e.added)}
			all = append(all, candidate{Difference: d, key: e.key(), place: n.place, edited: true})
		}
		base = slices.Delete(base, best, best+1)
	}
	for _, b := range base {
		alone(b, Difference{Base: b.Text}, "-")
	}
	return all
}
