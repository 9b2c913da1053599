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

func metricOrder() []compare.MetricVerdict {
	return []compare.MetricVerdict{compare.Worse, compare.MetricMissing, compare.Better, compare.MetricNew, compare.Unsure, compare.Same}
}

// MetricGroup is the gated metrics that a reader should take alike.
type MetricGroup struct {
	Title, Hint string
	Minor       bool
	Metrics     []compare.Metric
}

// MetricGroups sorts the gated metrics by verdict, the worst first. The stages
// are left out: a total's note names the one to blame.
func MetricGroups(c *compare.Result) (changed, unsure, same MetricGroup) {
	changed = MetricGroup{Title: "Changes"}
	unsure = MetricGroup{Title: "Unsure", Hint: "These do not fail the gate.", Minor: true}
	same = MetricGroup{Title: "Unchanged", Minor: true}
	groups := map[compare.MetricVerdict]*MetricGroup{compare.Unsure: &unsure, compare.Same: &same}
	metrics := slices.SortedStableFunc(slices.Values(c.Metrics), byImportance)
	for _, verdict := range metricOrder() {
		group := cmp.Or(groups[verdict], &changed)
		for _, m := range metrics {
			switch {
			case !m.Gated || m.Verdict != verdict:
			case m.Unsettled:
				changed.Metrics = append(changed.Metrics, m)
			default:
				group.Metrics = append(group.Metrics, m)
			}
		}
	}
	return changed, unsure, same
}

// Ungated holds what changed and is neither gated nor a stage.
func Ungated(c *compare.Result) MetricGroup {
	return MetricGroup{
		Title: "Not gated", Hint: "These measure a model, or a mesh past its limit, and do not fail the gate.", Minor: true,
		Metrics: slices.DeleteFunc(slices.Clone(c.Metrics), func(m compare.Metric) bool {
			return m.Gated || m.Stage || m.Verdict != compare.Worse && m.Verdict != compare.Better
		}),
	}
}

func (g MetricGroup) timings() MetricGroup {
	g.Title += " timings"
	g.Metrics = slices.DeleteFunc(slices.Clone(g.Metrics), func(m compare.Metric) bool { return m.Kind != report.Timing })
	return g
}

func (g MetricGroup) section() Section {
	return Section{Title: g.Title, Hint: g.Hint, Minor: g.Minor, Table: ChangeTable(g.Metrics, ShortName)}
}

// ChangeTable has a row for each metric, under the name that label gives it.
func ChangeTable(metrics []compare.Metric, label func(name string) string) Table {
	table := Table{Columns: slices.Concat(texts("Metric", "Verdict"), numbers("Base", "New", "Change", "Interval"), texts(""))}
	for _, m := range metrics {
		change := NewChange(m)
		table.add(plain(label(m.Name)), change.Verdict, plain(change.Base), plain(change.New),
			Cell{change.Size, change.Verdict.Tone}, plain(change.Interval), plain(m.Note))
	}
	return table
}

// Change is the comparison of a metric, spelt out.
type Change struct {
	Verdict                   Cell
	Base, New, Size, Interval string
}

// NewChange spells the comparison of a metric.
func NewChange(m compare.Metric) Change {
	tones := map[compare.MetricVerdict]Tone{compare.Worse: Bad, compare.Better: Good, compare.MetricMissing: Doubt}
	change := Change{Verdict: Cell{string(m.Verdict), tones[m.Verdict]}, Base: words.Absent, New: words.Absent, Size: words.Absent}
	if m.Unsettled {
		change.Verdict.Tone = Doubt
	}
	if m.BaseRounds > 0 {
		change.Base = words.Quantity(m.Base, m.Kind.ShownUnit(*cmp.Or(m.BaseUnit, &m.Unit)))
	}
	if m.NewRounds > 0 {
		change.New = words.Quantity(m.New, m.Kind.ShownUnit(m.Unit))
	}
	if m.Relative {
		change.Size, change.Interval = words.Change(m.Change), words.Change(m.Low)+" to "+words.Change(m.High)
	}
	switch {
	case m.Exact:
		change.Interval = "exact"
	case min(m.BaseRounds, m.NewRounds) < 2:
		change.Interval = ""
	case m.Verdict == compare.Unsure && m.High > compare.MaxShownChange:
		change.Interval = "very wide"
	}
	return change
}

func changedScenarios(c *compare.Result) []compare.Scenario {
	return slices.DeleteFunc(slices.Clone(c.Scenarios), func(s compare.Scenario) bool {
		return s.Verdict == compare.Unchanged || s.Verdict == compare.StillFailing
	})
}

// ScenarioChanges lists the scenarios whose outcome changed, regressions first.
func ScenarioChanges(c *compare.Result) Section {
	table := Table{Columns: texts("Scenario", "Change", "Base", "New", "")}
	for _, tone := range []Tone{Bad, Doubt, Good, Plain} {
		for _, s := range changedScenarios(c) {
			if scenarioTone(s) == tone {
				table.add(plain(s.ID), Cell{strings.ReplaceAll(string(s.Verdict), "-", " "), tone},
					trialsCell(s.Base), trialsCell(s.New), plain(words.Headline(s.Reason)))
			}
		}
	}
	return Section{Title: "Scenarios that changed", Minor: true, Table: table}
}

func scenarioTone(s compare.Scenario) Tone {
	switch {
	case s.Regression():
		return Bad
	case s.Verdict == compare.Fixed:
		return Good
	case s.Verdict == compare.Added:
		return Plain
	}
	return Doubt
}

func trialsCell(t *compare.Trials) Cell {
	switch {
	case t == nil:
		return plain(words.Absent)
	case t.Trials == 0:
		return plain(string(t.Status))
	}
	return plain(fmt.Sprintf("%s %d/%d", t.Status, t.Passes, t.Trials))
}
