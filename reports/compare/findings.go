package compare

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// A finding is a defect or a broken rule, which any scenario may meet. Lines move and
// functions are renamed, so what is compared is at how many places each play met it.

// places names the lines at which a defect showed, or the ways in which a rule was broken.
func places(finding *report.Scenario) map[string]bool {
	headlines := map[string]bool{}
	if finding != nil {
		for _, evidence := range finding.Failures {
			headlines[evidence.Headline()] = true
		}
	}
	return headlines
}

func meets(finding string) func(report.Play) bool {
	return func(play report.Play) bool { return play.Met[finding] > 0 }
}

// witnesses names the scenarios that met a finding.
func (s side) witnesses(finding string) (ids []string) {
	for _, scenario := range s.Scenarios {
		if slices.ContainsFunc(scenario.Plays, meets(finding)) {
			ids = append(ids, scenario.ID)
		}
	}
	return ids
}

// defectsOnlyIn names the defects of one side that the other lacks.
func defectsOnlyIn(s, other side) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.scenarios)), func(id string) bool {
		return s.scenarios[id].Suite != report.DefectSuite || other.scenarios[id] != nil
	})
}

// renamedDefects maps new ids to old ones. A defect is taken to be in a renamed function
// if it appears in the scenarios from which one of its kind has vanished.
func (c *comparison) renamedDefects() map[string]string {
	renamed, vanished := map[string]string{}, defectsOnlyIn(c.base, c.next)
	for _, id := range defectsOnlyIn(c.next, c.base) {
		witnesses := c.next.witnesses(id)
		i := slices.IndexFunc(vanished, func(old string) bool {
			return path.Dir(old) == path.Dir(id) && mostlyShared(c.base.witnesses(old), witnesses)
		})
		if i >= 0 {
			renamed[id] = vanished[i]
			vanished = slices.Delete(vanished, i, i+1)
		}
	}
	return renamed
}

// mostlyShared allows for a race, which does not show in quite the same scenarios twice.
func mostlyShared(a, b []string) bool {
	shared := slices.DeleteFunc(slices.Clone(a), func(id string) bool { return !slices.Contains(b, id) })
	return 2*len(shared) > max(len(a), len(b))
}

// lookedFor reports whether the new run played a scenario in which the base met a defect.
func (c *comparison) lookedFor(defect string) bool {
	return slices.ContainsFunc(c.base.witnesses(defect), func(id string) bool { return len(c.next.playsOf(id)) > 0 })
}

// exceeding tallies the plays that met a finding at more places than any of the others did.
func exceeding(plays []report.Play, id string, others []report.Play, otherID string) stats.Tally {
	most := 0
	for _, play := range others {
		most = max(most, play.Met[otherID])
	}
	return tallyOf(plays, func(play report.Play) bool { return play.Met[id] > most })
}

// spread is where the new side met a finding at more places than the base.
type spread struct {
	// scenarios are those in which it did, and open those of them that more seeds may confirm.
	scenarios, open []string
	confirmed       bool
}

// spreadOf takes a finding's id on each side. Further is set if the new run has more places in all.
func (c *comparison) spreadOf(oldID, id string, further bool) (s spread) {
	var all rates
	for _, scenario := range c.next.Scenarios {
		before, after := c.base.playsOf(scenario.ID), c.next.playsOf(scenario.ID)
		if len(before) == 0 || len(after) == 0 {
			continue
		}
		r := rates{stats.Tally{Tries: len(before)}, exceeding(after, id, before, oldID)}
		all = rates{all.base.Plus(exceeding(before, oldID, after, id)), all.next.Plus(r.next)}
		if r.next.Hits == 0 {
			continue
		}
		s.scenarios, s.confirmed = append(s.scenarios, scenario.ID), s.confirmed || r.rose()
		// Old places come and go among the scenarios, so only one that stays is worth more seeds.
		if r.open() && (further || r.next.Hits == r.next.Tries) {
			s.open = append(s.open, scenario.ID)
		}
	}
	s.confirmed = s.confirmed || further && all.rose()
	return s
}

// judgeFinding revises the verdict on a finding that fails the new simulated run.
func (c *comparison) judgeFinding(s *Scenario, base, next *report.Scenario) {
	oldID, further := next.ID, len(places(next)) > len(places(base))
	if base != nil {
		oldID = base.ID
	}
	spread := c.spreadOf(oldID, next.ID, further)
	switch {
	case spread.confirmed, len(spread.scenarios) == 0 && len(places(base)) == 0:
		s.Verdict = NewlyFailing
	case further:
		c.suspect(s, len(spread.open) > 0)
	default:
		s.Verdict = StillFailing
	}
	if !spread.confirmed && len(spread.open) > 0 {
		c.askForSeeds(Rerun{Scenario: spread.open[0], Sanitize: true})
	}
	if len(next.Failures) > 0 {
		s.Role = next.Failures[0].Role
	}
	if place, found := furtherPlace(base, next, spread.scenarios); found && s.Verdict == NewlyFailing {
		s.Reason, s.Role = place.Message, place.Role
	}
}

// furtherPlace picks the evidence most likely to be new: it was met where the base met
// fewer places, the base lacks its line, and it comes before the lines that it has moved.
func furtherPlace(base, next *report.Scenario, scenarios []string) (_ report.Evidence, found bool) {
	old := places(base)
	candidates := slices.DeleteFunc(slices.Clone(next.Failures), func(e report.Evidence) bool {
		return old[e.Headline()] || !slices.Contains(scenarios, e.During)
	})
	if len(candidates) == 0 {
		return report.Evidence{}, false
	}
	// A defect's headlines differ only in the number of the line.
	return slices.MinFunc(candidates, func(a, b report.Evidence) int {
		return cmp.Or(len(a.Headline())-len(b.Headline()), cmp.Compare(a.Headline(), b.Headline()))
	}), true
}
