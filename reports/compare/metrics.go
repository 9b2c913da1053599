package compare

import (
	"cmp"
	"fmt"
	"strings"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

func (c *comparison) compareMetrics() []Metric {
	names := sortedKeys(c.base.metrics, c.next.metrics)
	for _, name := range names {
		base, next := c.base.metrics[name], c.next.metrics[name]
		if base != nil && next != nil && c.gated(next) && !base.Constant() {
			c.gates[base.Kind]++
		}
	}
	c.peers = c.findPeers()
	metrics := []Metric{}
	for _, name := range names {
		base, next := c.base.metrics[name], c.next.metrics[name]
		if next != nil || !c.leftOut(base) {
			metrics = append(metrics, c.compareMetric(base, next))
		}
	}
	return metrics
}

// gated reports whether m can fail the gate. A stage can only on the same seeds. What
// measures a model and not the firmware cannot, nor the latency of an overloaded mesh.
func (c *comparison) gated(m *report.Metric) bool {
	return (c.sameSeeds || !c.isStage(m)) && !c.measuresModel(m) && !c.base.overloaded(m)
}

func (c *comparison) isStage(m *report.Metric) bool {
	return c.base.metrics.IsStage(*m) || c.next.metrics.IsStage(*m)
}

// measuresModel reports whether m is a model's own time, or a live model's tokens
// or score. With recorded answers, only the firmware can change a score.
func (c *comparison) measuresModel(m *report.Metric) bool {
	return m.Quantity() == report.ModelTime || m.Kind != report.Timing && c.leftToLiveModel(m.Scenario)
}

func (c *comparison) leftToLiveModel(scenario string) bool {
	return c.base.leftToLiveModel(scenario) || c.next.leftToLiveModel(scenario)
}

// leftOut reports whether the new run's selection accounts for the absence of m.
func (c *comparison) leftOut(m *report.Metric) bool {
	return c.unselected[m.Scenario] || m.Scenario == "" && len(c.unselected) > 0
}

func (c *comparison) compareMetric(base, next *report.Metric) Metric {
	known := cmp.Or(next, base)
	tolerance := c.toleranceOf(known)
	m := Metric{
		Name: known.Name, Scenario: known.Scenario, Role: known.Role, Unit: known.Unit, Kind: known.Kind, Better: known.Better,
		Gated: c.gated(known), Stage: c.isStage(known), Threshold: tolerance.fraction, LeastChange: tolerance.amount,
	}
	m.Base, m.BaseRounds = levelOf(base)
	m.New, m.NewRounds = levelOf(next)

	switch {
	case base == nil:
		m.Verdict = MetricNew
	case next == nil:
		m.Verdict = MetricMissing
		// A task may be renamed or removed, and its stack goes with it.
		if m.Gated && !m.Stage && base.Group() != report.HostStack && !c.absenceExplained(m.Scenario) {
			c.lostMetrics = append(c.lostMetrics, m.Name)
		}
	default:
		if obstacle := c.obstacle(base, next); obstacle != "" {
			m.Verdict, m.Note = Unsure, "not compared: "+obstacle
			if base.Unit != next.Unit {
				m.BaseUnit = &base.Unit
			}
			m.Unsettled = m.Gated && redefinition(base, next) != "" && !c.absenceExplained(m.Scenario)
			break
		}
		if !c.thresholds.names(m.Name) {
			m.Threshold *= thresholdScaleOf(base, m.Base)
		}
		if !c.sameSeeds || !c.measureSeeded(&m, base, next) {
			c.measure(&m, base, next)
		}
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
	if change := redefinition(base, next); change != "" {
		return change
	}
	was, is := c.base.scenarios[next.Scenario], c.next.scenarios[next.Scenario]
	if was != nil && is != nil && was.Version != is.Version {
		return fmt.Sprintf("the scenario's version differs (%d and %d)", was.Version, is.Version)
	}
	if next.OfMemory() {
		switch {
		case c.selectionsDiffer:
			return "memory follows the work done, and the runs selected different scenarios"
		case c.moreWork:
			return "memory follows the work done, and the new build gets through more scenarios"
		}
	}
	if next.PerTrial() && c.base.Selection.Samples != c.next.Selection.Samples {
		return "background work is shared among the samples, of which the runs took different numbers"
	}
	a, b := c.base.Rig, c.next.Rig
	if next.Kind == report.Timing || next.Kind == report.Gauge && a.Kind != b.Kind || next.Kind == report.Count && a.LLM != b.LLM {
		return strings.Join(a.Setup().Differences(b.Setup()), "; ")
	}
	return ""
}

// redefinition says how the meaning of a metric's samples changed, if it did.
func redefinition(base, next *report.Metric) string {
	switch {
	case base.Unit != next.Unit || base.Kind != next.Kind:
		return fmt.Sprintf("a %s in %s became a %s in %s", base.Kind, base.Unit, next.Kind, next.Unit)
	case base.Better != next.Better:
		return fmt.Sprintf("%s was better, and now %s is", base.Better, next.Better)
	}
	return ""
}
