package report

import (
	"path"
	"slices"
)

// Index holds a report's metrics by name, leaving out those with no sample.
type Index map[string]*Metric

// Index finds r's metrics, which it does not copy.
func (r *Report) Index() Index {
	index := make(Index, len(r.Metrics))
	for i, m := range r.Metrics {
		if len(m.Measured()) > 0 {
			index[m.Name] = &r.Metrics[i]
		}
	}
	return index
}

// IsStage reports whether m is a part of one of the totals.
func (x Index) IsStage(m Metric) bool {
	if m.Kind != Timing || !slices.Contains(Stages(), m.Quantity()) {
		return false
	}
	total := x[m.TotalName()]
	return total != nil && total.Kind == Timing
}

// StagesOf returns the stages of the total with the given name, as they happen.
func (x Index) StagesOf(total string) (stages []Metric) {
	for _, name := range StageNames(total) {
		if stage := x[name]; stage != nil && x.IsStage(*stage) {
			stages = append(stages, *stage)
		}
	}
	return stages
}

// StageNames returns the names that a metric's stages would have: none, unless it is a total.
func StageNames(total string) (names []string) {
	if dir, quantity := path.Split(total); quantity == Total {
		for _, stage := range Stages() {
			names = append(names, dir+stage)
		}
	}
	return names
}

// ScenariosByID holds a copy of each of r's scenarios.
func (r *Report) ScenariosByID() map[string]Scenario {
	scenarios := make(map[string]Scenario, len(r.Scenarios))
	for _, s := range r.Scenarios {
		scenarios[s.ID] = s
	}
	return scenarios
}
