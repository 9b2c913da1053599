package compare

import (
	"cmp"
	"encoding/binary"
	"maps"
	"path"
	"slices"

	"meshbench/reports/report"
	"meshbench/reports/stats"
)

// side is a report, indexed for comparison.
type side struct {
	*report.Report
	scenarios map[string]*report.Scenario
	metrics   report.Index
	// floors holds the floor of each set of rounds that a metric has run in.
	floors map[string]stats.Floor
}

func newSide(r *report.Report) side {
	s := side{Report: r, scenarios: map[string]*report.Scenario{}, metrics: r.Index(), floors: map[string]stats.Floor{}}
	for i, scenario := range r.Scenarios {
		if scenario.Reason != report.NotSelected {
			s.scenarios[scenario.ID] = &r.Scenarios[i]
		}
	}
	return s
}

func (s side) describe() Side {
	return Side{Build: s.Build, Rig: s.Rig, Rounds: len(s.Rounds), FloorMS: s.Floor().Trip, Report: s.Report}
}

// roundsOf returns the rounds in which m ran.
func (s side) roundsOf(m *report.Metric) rounds {
	var runs [][][]float64
	var last int
	for i, round := range m.Rounds {
		if len(round) == 0 {
			continue
		}
		if run := s.Rounds[i].Run; len(runs) == 0 || run != last {
			runs, last = append(runs, nil), run
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], round)
	}
	return newRounds(runs...)
}

// floorDuring is the floor of the rounds in which m ran. In a merged report the
// others may have been on another host.
func (s side) floorDuring(m *report.Metric) stats.Floor {
	var trips [][]float64
	var key []byte
	for i, round := range s.Rounds[:min(len(s.Rounds), len(m.Rounds))] {
		if len(m.Rounds[i]) > 0 {
			trips, key = append(trips, round.FloorMS), binary.AppendUvarint(key, uint64(i))
		}
	}
	floor, known := s.floors[string(key)]
	if !known {
		floor = stats.NewFloor(trips...)
		s.floors[string(key)] = floor
	}
	return floor
}

// runsSeldom reports whether m's scenario sits out most rounds, as those that
// wait for a timeout do.
func (s side) runsSeldom(m *report.Metric) bool {
	return len(m.Measured())*MinRounds <= cmp.Or(s.Selection.Rounds, len(s.Rounds))
}

// leavesOutOf reports whether the other side ran a scenario that this one did not select.
func (s side) leavesOutOf(other side) bool {
	return slices.ContainsFunc(other.Scenarios, func(scenario report.Scenario) bool {
		return scenario.Status.Judged() && !report.IsFinding(scenario.ID) && s.scenarios[scenario.ID] == nil && !s.Selection.Includes(scenario)
	})
}

// timesMoreThan reports whether this side timed a scenario that the other did not.
func (s side) timesMoreThan(other side) bool {
	return slices.ContainsFunc(s.Metrics, func(m report.Metric) bool {
		return m.Scenario != "" && m.Quantity() == report.CPUWork && s.metrics[m.Name] != nil && other.metrics[m.Name] == nil
	})
}

// overloaded reports whether m is a latency at a rate that this side did not always sustain.
func (s side) overloaded(m *report.Metric) bool {
	rate, underLoad := m.Rate()
	sustained := s.metrics[m.Scenario+"/"+report.SustainedRate]
	return underLoad && sustained != nil && rate > slices.Min(sustained.Samples())
}

// leftToLiveModel reports whether a scenario's outcome rests on a real model's answers.
func (s side) leftToLiveModel(id string) bool {
	scenario := s.scenarios[id]
	return scenario != nil && scenario.Suite == report.ModelSuite && s.Rig.LiveModel()
}

// onlyMissed reports whether a scenario's failures are all a live model's misses.
// A trial with no mark was cut short by the firmware, as by a hang.
func (s side) onlyMissed(task *report.Scenario) bool {
	marks := s.metrics[path.Join(task.ID, report.EndState)]
	return s.leftToLiveModel(task.ID) && marks != nil && len(marks.Samples()) >= task.Trials
}

// fails reports whether the firmware fails a scenario, which then has few samples or none.
func (s side) fails(id string) bool {
	scenario := s.scenarios[id]
	return scenario != nil && (scenario.Status == report.Failed || scenario.Status == report.Known)
}

// sortedKeys returns the keys that are in either map.
func sortedKeys[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
