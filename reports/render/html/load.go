package html

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// loadSteps is what one load scenario measured, by rising rate.
type loadSteps struct {
	rates   []position
	samples [][]float64
}

// loads returns the steps of each load scenario.
func loads(r *report.Report) map[string]loadSteps {
	all := map[string]loadSteps{}
	for _, m := range r.Metrics {
		rate, underLoad := m.Rate()
		samples := m.Samples()
		if !underLoad || len(samples) == 0 {
			continue
		}
		scenario, label := path.Dir(path.Dir(m.Name)), strconv.FormatFloat(rate, 'f', -1, 64)+"/s"
		steps := all[scenario]
		i, _ := slices.BinarySearchFunc(steps.rates, rate, func(p position, x float64) int { return cmp.Compare(p.x, x) })
		all[scenario] = loadSteps{slices.Insert(steps.rates, i, position{rate, label}), slices.Insert(steps.samples, i, samples)}
	}
	return all
}

// loadChapter plots latency against rate, with the curves that curvesOf gives for each scenario of r.
func loadChapter(r *report.Report, curvesOf func(scenario string, steps loadSteps) []curve) chapter {
	drawn := chapter{Section: titled("Under load", "Latency against the commands sent each second.")}
	all := loads(r)
	for _, scenario := range slices.Sorted(maps.Keys(all)) {
		p := newPlot(curvesOf(scenario, all[scenario]), words.Millis)
		p.Title = scenario
		drawn.Plots = append(drawn.Plots, p)
	}
	return drawn
}

func (s loadSteps) curves(prefix string, percentiles ...float64) []curve {
	return percentileCurves(prefix, s.rates, s.samples, percentiles...)
}
