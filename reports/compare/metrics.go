package compare

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"strings"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

func (c *comparison) compareMetrics() []Metric {
	names := sortedKeys(c.base.metrics, c.next.metrics)
	for _, name := range names {
		base, next := c.base.metrics[name], c.next.metrics[name]
		if base != nil && next != nil && c.gated(next) && (!base.Constant() || !next.Constant()) {
			c.gates++
		}
	}
	metrics := []Metric{}
	for _, name := range names {
		base, next := c.base.metrics[name], c.next.metrics[name]
		if next != nil || !c.leftOut(base) {
			metrics = append(metrics, c.compareMetric(base, next))
		}
	}
	blameStages(metrics)
	return metrics
}

// gated reports whether m can fail the gate. The stages of a total cannot, nor
// can a model's own time or the latency of an overloaded mesh.
func (c *comparison) gated(m *report.Metric) bool {
	if m.Quantity() == report.ModelTime || c.base.overloaded(m) {
		return false
	}
	total := m.TotalName()
	return !m.MayBeStage() || cmp.Or(c.base.metrics[total], c.next.metrics[total]) == nil
}

// leftOut reports whether the new run's selection accounts for the absence of m.
func (c *comparison) leftOut(m *report.Metric) bool {
	return c.unselected[m.Scenario] || m.Scenario == "" && len(c.unselected) > 0
}

func (c *comparison) compareMetric(base, next *report.Metric) Metric {
	known := cmp.Or(next, base)
	m := Metric{
		Name: known.Name, Scenario: known.Scenario, Unit: known.Unit, Kind: known.Kind, Better: known.Better,
		Gated: c.gated(known), Threshold: c.thresholds.For(known.Name),
	}
	m.Base, m.BaseRounds = levelOf(base)
	m.New, m.NewRounds = levelOf(next)

	switch {
	case base == nil:
		m.Verdict = MetricNew
	case next == nil:
		m.Verdict = MetricMissing
		if m.Gated && !c.absenceExplained(m.Scenario) {
			c.lostMetrics = append(c.lostMetrics, m.Name)
		}
	default:
		if obstacle := c.obstacle(base, next); obstacle != "" {
			m.Verdict, m.Note = Unsure, "not compared: "+obstacle
			break
		}
		c.measure(&m, base, next)
	}
	return m
}

func levelOf(m *report.Metric) (level float64, rounds int) {
	if m == nil {
		return 0, 0
	}
	measured := m.Measured()
	level, _ = stats.Level(stats.Each(measured, m.Kind.Reduce))
	return level, len(measured)
}

// absenceExplained reports whether what became of a scenario accounts for the
// loss of its metrics, in which case the scenario speaks for them.
func (c *comparison) absenceExplained(id string) bool {
	base, next := c.base.scenarios[id], c.next.scenarios[id]
	return base != nil && (next == nil || next.Status != report.Passed || next.Version != base.Version)
}

// obstacle says why two metrics of one name cannot be compared, if they cannot.
func (c *comparison) obstacle(base, next *report.Metric) string {
	if base.Unit != next.Unit || base.Kind != next.Kind {
		return fmt.Sprintf("a %s in %s became a %s in %s", base.Kind, base.Unit, next.Kind, next.Unit)
	}
	was, is := c.base.scenarios[next.Scenario], c.next.scenarios[next.Scenario]
	if was != nil && is != nil && was.Version != is.Version {
		return fmt.Sprintf("the scenario's version differs (%d and %d)", was.Version, is.Version)
	}
	if next.Scenario == "" && strings.HasPrefix(next.Name, report.Heap+"/") && c.selectionsDiffer {
		return "the heap follows the work done, and the runs selected different scenarios"
	}
	a, b := c.base.Rig, c.next.Rig
	if next.Kind == report.Timing || next.Kind == report.Gauge && a.Kind != b.Kind || next.Kind == report.Count && a.LLM != b.LLM {
		return strings.Join(a.Setup().Differences(b.Setup()), "; ")
	}
	return ""
}

// blameStages names, for each total that changed, the stage that moved most.
func blameStages(metrics []Metric) {
	for i := range metrics {
		total := &metrics[i]
		prefix, isTotal := strings.CutSuffix(total.Name, "/"+report.Total)
		if !isTotal || total.Kind != report.Timing || total.Verdict != Worse && total.Verdict != Better {
			continue
		}
		blame := Blame{Total: total.delta(total.byTail)}
		for _, stage := range metrics {
			dir, name := path.Split(stage.Name)
			// Dividing by the total's change favours the stages that moved its way.
			if delta := stage.delta(total.byTail); !stage.Gated && dir == prefix+"/" && delta/blame.Total > blame.Delta/blame.Total {
				blame.Stage, blame.Delta = name, delta
			}
		}
		if blame.Stage != "" {
			total.Blame = &blame
			total.Note += fmt.Sprintf(", %s of it in %s", amount(min(math.Abs(blame.Delta), math.Abs(blame.Total)), total.Unit), blame.Stage)
		}
	}
}

// delta is the change, in the metric's unit, of its typical value or its tail.
func (m Metric) delta(ofTail bool) float64 {
	if ofTail && m.Tail != nil {
		return m.Tail.New - m.Tail.Base
	}
	return m.New - m.Base
}
