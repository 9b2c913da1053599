package compare

import (
	"cmp"
	"path"
	"slices"

	"meshbench/reports/report"
)

// Function is one function's part in a rise of CPU work or of heap that is kept.
type Function struct {
	Name string `json:"name"`
	// Rise is for one trial, in the metric's unit.
	Rise float64 `json:"rise"`
}

// costIn gives, for the last part of a metric's name, what a function adds to that metric.
var costIn = map[string]func(report.Cost) float64{
	report.CPUWork:  report.Cost.Work,
	report.HeapKept: func(c report.Cost) float64 { return c.HeapKept },
}

// nameFunctions says where each rise is, if both builds have a profile of its scenario.
func (c *comparison) nameFunctions(result *Result) {
	for i := range result.Metrics {
		m := &result.Metrics[i]
		base, next, cost := c.base.scenarios[m.Scenario], c.next.scenarios[m.Scenario], costIn[path.Base(m.Name)]
		if m.Verdict == Worse && cost != nil && base != nil && next != nil && len(base.Profile) > 0 {
			m.Functions = risen(base.Profile, next.Profile, path.Base(path.Dir(m.Name)), cost)
			joint := ", in "
			for _, f := range m.Functions {
				m.Note, joint = m.Note+joint+f.Name, ", "
			}
		}
	}
}

// risen returns the few functions that account for most of a role's rise, the largest first.
func risen(base, next []report.Cost, role string, cost func(report.Cost) float64) (functions []Function) {
	const most, leastShare = 3, 0.2
	was := map[string]float64{}
	for _, c := range base {
		if c.Role == role {
			was[c.Function] = cost(c)
		}
	}
	for _, c := range next {
		if rise := cost(c) - was[c.Function]; c.Role == role && rise > 0 {
			functions = append(functions, Function{Name: c.Function, Rise: rise})
		}
	}
	slices.SortStableFunc(functions, func(a, b Function) int { return cmp.Compare(b.Rise, a.Rise) })
	kept := 0
	for kept < min(most, len(functions)) && functions[kept].Rise >= leastShare*functions[0].Rise {
		kept++
	}
	return functions[:kept]
}
