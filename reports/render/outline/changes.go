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
