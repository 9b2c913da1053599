package html

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path"

	"meshbench/reports/compare"
	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// Comparison writes a comparison: its verdict, each change with its interval,
// and the evidence of what regressed.
func Comparison(w io.Writer, c *compare.Result) error {
	base, next := c.Base.Report, c.New.Report
	s := sides{result: c, base: base.Index(), next: next.Index(), scenarios: next.ScenariosByID()}
	changed, unsure, same := outline.MetricGroups(c)
	changed.Hint = "The line is the interval of the change, with large changes drawn closer in; the grey band is too small to matter. Open a row for its samples and stages."
	baseLoads := loads(base)
	return write(w, outline.ComparisonHeader(c),
		failures("failure", outline.NewFailures(c)),
		chapter{Section: outline.LostAbilities(c)},
		s.changes(changed),
		chapter{Section: outline.BehaviourChanges(c, outline.Full)},
		chapter{Section: outline.Untested(c, outline.Full)},
		chapter{Section: outline.ComparisonNotes(c)},
		chapter{Section: outline.ScenarioChanges(c)},
		loadChapter(next, func(scenario string, steps loadSteps) []curve {
			return append(steps.curves("new ", 95), baseLoads[scenario].curves("base ", 95)...)
		}),
		s.changes(unsure),
		s.changes(same),
		s.changes(outline.Ungated(c)),
	)
}

type sides struct {
	result     *compare.Result
	base, next report.Index
	// scenarios are the new side's.
	scenarios map[string]report.Scenario
}

// change is the comparison of one metric: a row that unfolds.
type change struct {
	outline.Change
	Name, Note, Tail string
	Whisker          *whisker
	Sides            []side
	Stages           outline.Table
	Slowest          *trial
}

// whisker draws a change and its interval against the band that does not matter.
type whisker struct {
	Threshold     bar
	Low, At, High percent
}

// side is one build's samples of a metric, on the same scales as the other's.
type side struct {
	Name         string
	Distribution distribution
	Stages       []stageBar
}

func (s sides) changes(group outline.MetricGroup) chapter {
	drawn := chapter{Section: outline.Section{Title: group.Title, Hint: group.Hint, Minor: group.Minor}}
	scale := changeAxis(group.Metrics)
	for i, m := range group.Metrics {
		row := change{
			Change: outline.NewChange(m), Name: m.Name, Note: m.Note,
			Sides: s.samples(m.Name), Stages: outline.ChangeTable(s.result.StagesOf(m), path.Base),
		}
		if m.Relative {
			band := scale.between(squeeze(-m.Threshold), squeeze(m.Threshold))
			row.Whisker = &whisker{band, scale.at(squeeze(m.Low)), scale.at(squeeze(m.Change)), scale.at(squeeze(m.High))}
		}
		if t := m.Tail; t != nil && t.Relative {
			row.Tail = fmt.Sprintf("Slowest quarter: %s → %s, %s (%s to %s).", words.Quantity(t.Base, m.Unit), words.Quantity(t.New, m.Unit),
				words.Change(t.Change), words.Change(t.Low), words.Change(t.High))
		}
		if m.Gated && m.Verdict == compare.Worse {
			row.Slowest = slowest(fmt.Sprintf("slowest-%d", i), s.scenarios[m.Scenario], m.Name)
		}
		drawn.Changes = append(drawn.Changes, row)
	}
	return drawn
}

// squeeze is linear in small changes and logarithmic in large ones, so that one vast change does not hide the rest.
func squeeze(change float64) float64 {
	const knee = 0.25
	return math.Asinh(change / knee)
}

// changeAxis holds squeezed changes, up to tenfold, and is centred on none.
func changeAxis(metrics []compare.Metric) axis {
	var reach float64
	for _, m := range metrics {
		reach = max(reach, 2*m.Threshold, math.Abs(m.Low), math.Abs(m.High))
	}
	reach = squeeze(min(reach, 10))
	return axis{low: -reach, high: reach}
}

func (s sides) samples(name string) []side {
	absent := &report.Metric{}
	base, next := *cmp.Or(s.base[name], absent), *cmp.Or(s.next[name], absent)
	before, after := meanTrial(s.base.StagesOf(name)), meanTrial(s.next.StagesOf(name))
	var drawn []side
	draw := func(label string, m report.Metric, stages []stageBar) {
		scale := sampleAxis(m)
		if base.Unit == next.Unit {
			scale = sampleAxis(base, next)
		}
		if len(m.Measured()) > 0 {
			drawn = append(drawn, side{label, newDistribution(m, scale), stages})
		}
	}
	draw("base", base, breakdown(before, after...))
	draw("new", next, breakdown(after, before...))
	return drawn
}
