package compare

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"meshbench/reports/report"
)

// StagesOf returns the comparisons of a total's stages, as they happen.
func (r *Result) StagesOf(total Metric) (stages []Metric) {
	for _, name := range report.StageNames(total.Name) {
		i, found := slices.BinarySearchFunc(r.Metrics, name, func(m Metric, name string) int { return strings.Compare(m.Name, name) })
		if found && r.Metrics[i].Stage {
			stages = append(stages, r.Metrics[i])
		}
	}
	return stages
}

// blameStages names, for each total that changed, the stage that moved most.
func (r *Result) blameStages() {
	for i := range r.Metrics {
		total := &r.Metrics[i]
		if total.Verdict != Worse && total.Verdict != Better {
			continue
		}
		blame := Blame{Total: total.delta(total.byTail)}
		for _, stage := range r.StagesOf(*total) {
			// Dividing by the total's change favours the stages that moved its way.
			if delta := stage.delta(total.byTail); delta/blame.Total > blame.Delta/blame.Total {
				blame.Stage, blame.Delta, total.Role = path.Base(stage.Name), delta, stage.Role
			}
		}
		switch {
		case blame.Stage == "":
			continue
		case total.byTail:
			total.Note += ", most of all in " + blame.Stage
		default:
			total.Note += fmt.Sprintf(", %s of it in %s", amount(min(math.Abs(blame.Delta), math.Abs(blame.Total)), total.Unit), blame.Stage)
		}
		total.Blame = &blame
	}
}

// delta is the change, in the metric's unit, of its typical value or its tail.
func (m Metric) delta(ofTail bool) float64 {
	if ofTail && m.Tail != nil {
		return m.Tail.New - m.Tail.Base
	}
	return m.New - m.Base
}
