package history

import (
	"hash/crc32"

	"meshbench/reports/report"
	"meshbench/reports/stats"
	"meshbench/reports/store"
)

var digests = store.Derivation[digest]{Name: "history-6", Compute: newDigest}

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
	// Basis stands for what was measured. Only values of one basis compare, and a build shows its highest.
	Basis int32
}

func newDigest(r *report.Report) digest {
	d := digest{Run: store.Summarize(r), Interrupted: r.WasInterrupted(), Emulated: r.Rig.Emulated, Floor: r.Floor()}
	for _, s := range r.Scenarios {
		if s.Trials > 0 {
			d.Readings = append(d.Readings, reading{
				identity{Name: s.ID, Better: report.Higher},
				level{Value: float64(s.Passes) / float64(s.Trials), Weight: int32(s.Trials)},
			})
		}
	}
	d.Outcomes = outcomesOf(r)
	index, basisOf := r.Index(), basesOf(r)
	for _, m := range r.Metrics {
		if rounds := m.Measured(); len(rounds) > 0 {
			value, stdErr := stats.Level(stats.Each(rounds, m.Kind.Reduce))
			d.Readings = append(d.Readings, reading{
				identity{m.Name, m.Unit, m.Kind, m.Better, index.IsStage(m)},
				level{value, stdErr, int32(len(rounds)), basisOf(m)},
			})
		}
	}
	return d
}

// basesOf gives a metric its scenario's version, with the samples if those share background work.
// Memory's basis is the run's scenarios, and is higher for more of them.
func basesOf(r *report.Report) func(report.Metric) int32 {
	join := func(high, low int32) int32 { return high<<16 | low&0xffff }
	versions := map[string]int32{}
	var selected, checksum int32
	for _, s := range r.Scenarios {
		if versions[s.ID] = int32(s.Version); !report.IsFinding(s.ID) {
			selected, checksum = selected+1, checksum+int32(crc32.ChecksumIEEE([]byte(s.ID)))
		}
	}
	return func(m report.Metric) int32 {
		switch {
		case m.OfMemory():
			return join(selected, checksum)
		case m.PerTrial():
			return join(versions[m.Scenario], int32(r.Selection.Samples))
		}
		return versions[m.Scenario]
	}
}
