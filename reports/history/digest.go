package history

import (
	"meshbench/reports/report"
	"meshbench/reports/stats"
	"meshbench/reports/store"
)

var digests = store.Derivation[digest]{Name: "history-5", Compute: newDigest}

// digest is what a history needs from one run.
type digest struct {
	Run         store.Run
	Interrupted bool
	Emulated    bool
	Floor       stats.Floor
	Readings    []reading
	Outcomes    []outcome
}

// reading is the value of one series in one run.
type reading struct {
	Identity identity
	Level    level
}

// identity tells series apart. A pass rate has no Kind.
type identity struct {
	Name, Unit string
	Kind       report.Kind
	Better     report.Direction
	Stage      bool
}

// level is an estimate, kept small since a history holds millions.
type level struct {
	Value, StdErr float64
	// Weight counts rounds, or the trials of a pass rate.
	Weight int32
	// Version is the scenario's.
	Version int32
}

func newDigest(r *report.Report) digest {
	d := digest{Run: store.Summarize(r), Interrupted: r.WasInterrupted(), Emulated: r.Rig.Emulated, Floor: r.Floor()}
	versions := map[string]int32{}
	for _, s := range r.Scenarios {
		versions[s.ID] = int32(s.Version)
		if s.Trials > 0 {
			d.Readings = append(d.Readings, reading{
				identity{Name: s.ID, Better: report.Higher},
				level{Value: float64(s.Passes) / float64(s.Trials), Weight: int32(s.Trials)},
			})
		}
	}
	d.Outcomes = outcomesOf(r)
	index := r.Index()
	for _, m := range r.Metrics {
		if rounds := m.Measured(); len(rounds) > 0 {
			value, stdErr := stats.Level(stats.Each(rounds, m.Kind.Reduce))
			d.Readings = append(d.Readings, reading{
				identity{m.Name, m.Unit, m.Kind, m.Better, index.IsStage(m)},
				level{value, stdErr, int32(len(rounds)), versions[m.Scenario]},
			})
		}
	}
	return d
}
