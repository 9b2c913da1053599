package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"meshbench/reports/compare"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Comparison outlines a comparison.
func Comparison(c *compare.Result, detail Detail) Document {
	doc := Document{Header: ComparisonHeader(c), Detail: detail}
	if detail == Full {
		changed, unsure, same := MetricGroups(c)
		doc.Sections = Filled(
			NewFailures(c), LostAbilities(c), changed.section(), BehaviourChanges(c, Full), Untested(c, Full), ComparisonNotes(c), ScenarioChanges(c),
			unsure.section(), same.timings().section(), Ungated(c).section(),
		)
		return doc
	}
	// With the header and a run's progress, so many lines fit a screen.
	const sectionLines, leastFailures, leastMetrics = 24, 8, 2
	failures, lost, behaviour := NewFailures(c), LostAbilities(c), BehaviourChanges(c, Brief)
	notes, untested := ComparisonNotes(c), Untested(c, Brief)
	room := sectionLines - len(doc.Reasons) - lost.height() - behaviour.height() - untested.height() - notes.height()
	failures = failures.abridged(max(leastFailures, room-worstMetrics(c, leastMetrics).height()-frameLines))
	worse := worstMetrics(c, max(leastMetrics, room-failures.height()-frameLines))
	// What fails the gate comes before what only informs.
	if !behaviour.Empty() && failures.height()+worse.height() > room+frameLines {
		behaviour = Section{}
		notes.Items = append(notes.Items, words.Count(len(c.Behaviour.Differences), "change")+" in behaviour, which --evidence lists")
	}
	doc.Sections = Filled(failures, lost, worse, behaviour, untested, notes)
	if c.Verdict != compare.Pass {
		doc.Footer = "For every change and its evidence, add --evidence or --format html."
	}
	return doc
}

// ComparisonNotes has the reasons that a header leaves out, what got better, and the caveats.
func ComparisonNotes(c *compare.Result) Section {
	var reasons []string
	if regressionSummary(c) != "" {
		reasons = otherReasons(c)
	}
	return Section{Title: "Notes", Items: slices.Concat(reasons, otherChanges(c), c.Notes)}
}

// ComparisonAfterRun is Comparison without the caveats that the outline of its new side has just given.
func ComparisonAfterRun(c *compare.Result, detail Detail) Document {
	doc := Comparison(c, detail)
	doc.Opening, doc.Facts = "", slices.DeleteFunc(doc.Facts, func(f Fact) bool { return f.Name == "Rig" })
	return doc
}

// frameLines is what a section takes besides its rows: a gap, a title and a hint.
const frameLines = 3

// ComparisonHeader gives a comparison's verdict.
func ComparisonHeader(c *compare.Result) Header {
	var pairing string
	if c.SameSeeds {
		pairing = ", compared seed by seed"
	} else if c.Paired {
		pairing = ", interleaved, and compared in pairs"
	}
	header := Header{
		Opening: opening(c.Base.Build, c.New.Build), Title: "No verdict", Tone: Doubt,
		Summary: comparisonSummary(c), Reasons: otherReasons(c),
		Facts: knownFacts(
			Fact{"Base", describeSide(c.Base)}, Fact{"New", describeSide(c.New) + pairing},
			Fact{"Tested", describeChange(c.Change)}, Fact{"Rig", describeRig(c.New.Rig)},
		),
	}
	switch c.Verdict {
	case compare.Pass:
		header.Title, header.Tone = "No regression", Good
		if c.HostInTheWay {
			header.Title, header.Tone = "No regression found, but the host may hide one", Doubt
		}
	case compare.Regressed:
		header.Title, header.Tone = "Regressed", Bad
		if summary := regressionSummary(c); summary != "" {
			// Nothing milder may come between the verdict and the worst.
			header.Summary, header.Reasons = summary, nil
		}
	}
	if c.New.Build.BuiltIn && !c.Base.Build.BuiltIn {
		header.Opening = "The new side is not your firmware: its results are from meshbench's built-in emulated nodes."
	}
	if c.Base.Rig.Setup() != c.New.Rig.Setup() {
		header.Facts = append(header.Facts, Fact{"Base's rig", describeRig(c.Base.Rig)})
	}
	return header
}

func describeSide(side compare.Side) string {
	return NameBuild(side.Build) + ", " + words.Count(side.Rounds, "round")
}

// comparisonSummary counts timings apart, so that many steady counts cannot vouch for them.
func comparisonSummary(c *compare.Result) string {
	timings, others := map[compare.MetricVerdict]int{}, map[compare.MetricVerdict]int{}
	for _, m := range c.Metrics {
		switch {
		case !m.Gated:
		case m.Kind == report.Timing:
			timings[m.Verdict]++
		default:
			others[m.Verdict]++
		}
	}
	return fmt.Sprintf("Timings: %s. Counts and gauges: %s. Scenarios: %d of %d changed.",
		listVerdicts(timings), listVerdicts(others), len(changedScenarios(c)), len(c.Scenarios))
}

func listVerdicts(counts map[compare.MetricVerdict]int) string {
	var parts []string
	for _, verdict := range metricOrder() {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
