package compare

import (
	"fmt"
	"slices"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// In a simulation, a race shows on some seeds only, and any change to the code
// draws those seeds anew. One failure against one pass is therefore only a suspicion.

const (
	// MostSeeds is how many seeds a doubt is worth.
	MostSeeds = 40
	// fewestSeeds confirm a failure that the new build always has and the base never.
	fewestSeeds = 6
	// rareSeeds are tried before a failure that the base has never shown is put down to chance.
	rareSeeds = 20
	// failureAlpha is the chance that one test calls a failure more frequent when it is not.
	failureAlpha = 0.002
)

// rates is how often each side showed a failure.
type rates struct{ base, next stats.Tally }

func (r rates) chance() float64 {
	return stats.FewerPasses(r.base.Tries-r.base.Hits, r.base.Tries, r.next.Tries-r.next.Hits, r.next.Tries)
}

func (r rates) rose() bool { return r.chance() < failureAlpha }

func (r rates) seeds() int { return min(r.base.Tries, r.next.Tries) }

// open reports whether more seeds might yet show that the rate rose.
func (r rates) open() bool {
	higher := r.next.Hits*r.base.Tries > r.base.Hits*r.next.Tries
	return higher && !r.rose() && r.seeds() < MostSeeds &&
		(r.seeds() < fewestSeeds || r.base.Hits == 0 && r.seeds() < rareSeeds || r.chance() < hintAlpha)
}

func (r rates) String() string {
	return fmt.Sprintf("on %d of %s (base: %d of %d)", r.next.Hits, words.Count(r.next.Tries, "seed"), r.base.Hits, r.base.Tries)
}

func tallyOf(plays []report.Play, hit func(report.Play) bool) stats.Tally {
	tally := stats.Tally{Tries: len(plays)}
	for _, play := range plays {
		if hit(play) {
			tally.Hits++
		}
	}
	return tally
}

// playsOf returns a scenario's plays, each seed once however many runs had it.
func (s side) playsOf(id string) []report.Play {
	scenario := s.scenarios[id]
	if scenario == nil {
		return nil
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(scenario.Plays), func(play report.Play) bool {
		if play.Round < 0 || play.Round >= len(s.Rounds) {
			return true
		}
		seed := s.Rounds[play.Round].Pair
		repeated := seed != "" && seen[seed]
		seen[seed] = true
		return repeated
	})
}

// judgePlays revises the verdict on a simulated scenario. Its own checks are judged
// apart from the defects that it met, so that an old defect hides no new failure.
func (c *comparison) judgePlays(s *Scenario, newFindings map[string]bool) {
	before, after := c.base.playsOf(s.ID), c.next.playsOf(s.ID)
	r := rates{tallyOf(before, failed), tallyOf(after, failed)}
	if s.Verdict == Fixed && c.passedByLuck(before, after) {
		s.Verdict = ByChance
	}
	if len(after) == 0 || s.New.Status != report.Failed || len(before) == 0 && r.next.Hits > 0 {
		return
	}
	if r.open() {
		c.askForSeeds(Rerun{Scenario: s.ID, Sanitize: true})
	}
	if r.next.Hits > 0 && r.seeds() > 1 {
		s.Note = r.String()
	}
	switch {
	case r.rose() && r.base.Hits > 0:
		s.Verdict = Flakier
	case r.rose():
		s.Verdict = NewlyFailing
	case r.next.Hits > 0 && r.base.Hits == 0:
		c.suspect(s, r.open())
	case s.Verdict != NewlyFailing:
		s.Verdict = StillFailing
	default:
		// It fails only through a defect, whose verdict it shares.
		s.Verdict = ByChance
		for _, play := range after {
			for id := range play.Met {
				if unconfirmed, isNew := newFindings[id]; isNew {
					s.Verdict, s.Unconfirmed = NewlyFailing, unconfirmed
				}
			}
		}
	}
}

func failed(play report.Play) bool { return play.Status == report.Failed }

// passedByLuck reports whether chance explains that a scenario no longer fails.
func (c *comparison) passedByLuck(before, after []report.Play) bool {
	hit, enough := failed, min(len(before), len(after)) >= fewestSeeds
	// If it failed only by meeting a defect that is still there, luck is the likelier cause.
	if !slices.ContainsFunc(before, func(play report.Play) bool { return play.Status != report.Passed }) {
		hit, enough = c.metRemainingDefect, true
	}
	fell := rates{tallyOf(after, hit), tallyOf(before, hit)}
	return enough && fell.next.Hits > 0 && fell.chance() > sameAlpha
}

func (c *comparison) metRemainingDefect(play report.Play) bool {
	for id := range play.Met {
		if finding := c.next.scenarios[id]; finding != nil && finding.Suite == report.DefectSuite && finding.Status == report.Failed {
			return true
		}
	}
	return false
}

// doubtFixes asks for more seeds for scenarios that may have passed by luck. Many at once have not.
func (c *comparison) doubtFixes(scenarios []Scenario) {
	const mostByLuck = 4
	fixed := slices.DeleteFunc(slices.Clone(scenarios), func(s Scenario) bool {
		passes := s.Verdict == Fixed || s.Verdict == ByChance && s.New != nil && s.New.Status == report.Passed
		return !passes || report.IsFinding(s.ID)
	})
	for _, s := range fixed {
		if seeds := len(c.next.playsOf(s.ID)); len(fixed) <= mostByLuck && seeds > 0 && seeds < fewestSeeds {
			c.askForSeeds(Rerun{Scenario: s.ID, Sanitize: true})
		}
	}
}

// suspect judges a failure that only the new side has shown, but too seldom to be
// sure of. It counts as a regression until more seeds have cleared it.
func (c *comparison) suspect(s *Scenario, open bool) {
	if s.Verdict = ByChance; open && !c.sameFirmware() {
		s.Verdict, s.Unconfirmed = NewlyFailing, true
	}
}

// sameFirmware reports whether both sides simulate one build, so that only their seeds can differ.
func (c *comparison) sameFirmware() bool {
	a, b := c.base.Build, c.next.Build
	return c.simulated() && a.ID == b.ID && a.Source.Compiler == b.Source.Compiler && a.Source.Lua == b.Source.Lua
}

func (c *comparison) askForSeeds(rerun Rerun) {
	if !slices.ContainsFunc(c.reruns, func(r Rerun) bool { return r.Scenario == rerun.Scenario }) {
		c.reruns = append(c.reruns, rerun)
	}
}
