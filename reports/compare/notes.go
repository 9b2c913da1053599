package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"meshbench/reports/report"
)

// notes lists the caveats that leave the verdict as it is.
func (c *comparison) notes(result *Result) []string {
	var notes []string
	if c.base.RunID != "" && c.base.RunID == c.next.RunID && c.base.Started.Equal(c.next.Started) {
		notes = append(notes, "both sides are the same run")
	}
	notes = appendListing(notes, "slower, by no more than the host's state could account for (`meshbench ab` would tell)", c.excused)
	if len(c.noisy) > 0 {
		note := report.Listing("with wide noise on both builds, which hides small changes", c.noisy)
		if !c.next.Rig.Emulated {
			note += "; on boards, Wi-Fi power save is the usual cause"
		}
		notes = append(notes, note)
	}
	const noticeable = 1.25
	if a, b := result.Base.FloorMS, result.New.FloorMS; !result.Paired && min(a, b) > 0 && max(a, b) > noticeable*min(a, b) {
		notes = append(notes, fmt.Sprintf("the host's noise floor moved from %s to %s; the intervals allow for it",
			amount(a, report.Milliseconds), amount(b, report.Milliseconds)))
	}
	notes = appendListing(notes, "timed on a host so busy that a doubling could go unseen (use a quieter one, or `meshbench ab`)", tooNoisy(result))
	notes = appendListing(notes, "failing in the base as well", report.WorstFirst(result.newResults(func(s Scenario) bool {
		return s.Verdict == StillFailing && s.New.Status == report.Failed
	})))
	byChance := "missed by the live model, no more often than chance explains"
	if c.simulated() {
		byChance = "failing on some seeds, no more often than chance explains"
	}
	notes = appendListing(notes, byChance, result.scenarioIDs(having(ByChance)))
	notes = appendListing(notes, "newly failing on too few seeds to rule out chance (`meshbench ab` tries more)",
		result.scenarioIDs(func(s Scenario) bool { return s.Unconfirmed }))
	notes = appendListing(notes, "lost to a rig error in the base", result.scenarioIDs(func(s Scenario) bool {
		return s.Base != nil && s.Base.Status == report.Error
	}))
	notes = appendListing(notes, "not selected in the new run", slices.Sorted(maps.Keys(c.unselected)))
	for _, t := range c.thresholds {
		if t.Pattern != "" && !slices.ContainsFunc(result.Metrics, func(m Metric) bool { return t.Pattern.Matches(m.Name) }) {
			notes = append(notes, fmt.Sprintf("the threshold for %q matches no metric", t.Pattern))
		}
	}
	return notes
}

// tooNoisy names the gated timings whose allowance exceeds their own size.
func tooNoisy(result *Result) []string {
	var names []string
	for _, m := range result.Metrics {
		if m.Gated && m.Relative && m.Verdict != Worse && m.Allowance > math.Abs(m.Base) {
			names = append(names, m.Name)
		}
	}
	return names
}
