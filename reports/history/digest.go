package history

import (
	"hash/crc32"

	"meshbench/reports/report"
	"meshbench/reports/stats"
	"meshbench/reports/store"
)

var digests = store.Derivation[digest]{Name: "history-7", Compute: newDigest}

// digest is what a history needs from one run.
type digest struct {
	Run         store.Run
	Interrupted bool
	Emulated    bool
	Floor       stats.Floor
	// Selected counts its scenarios, without the findings that only some runs have.
	Selected int32
	Readings []reading
	Outcomes []outcome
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
	// Basis stands for what was measured: the scenario's version, with the samples if those share background
	// work, or for memory the run's scenarios. Only values of one basis compare, and a build shows its highest.
	Basis int32
}

func newDigest(r *report.Report) digest {
	d := digest{Run: store.Summarize(r), Interrupted: r.WasInterrupted(), Emulated: r.Rig.Emulated, Floor: r.Floor()}
	var checksum int32
	for _, s := range r.Scenarios {
		if !report.IsFinding(s.ID) {
			d.Selected, checksum = d.Selected+1, checksum+int32(crc32.ChecksumIEEE([]byte(s.ID)))
		}
		if s.Trials > 0 {
			d.Readings = append(d.Readings, reading{
				identity{Name: s.ID, Better: report.Higher},
				level{Value: float64(s.Passes) / float64(s.Trials), Weight: int32(s.Trials)},
			})
		}
	}
	d.Outcomes = outcomesOf(r)
	index, scenarios := r.Index(), r.ScenariosByID()
	for _, m := range r.Metrics {
		if rounds := m.Measured(); len(rounds) > 0 {
			value, stdErr := stats.Level(stats.Each(rounds, m.Kind.Reduce))
			basis := int32(scenarios[m.Scenario].Version)
			switch {
			case m.OfMemory():
				basis = joinBasis(d.Selected, checksum)
			case m.PerTrial():
				basis = joinBasis(basis, int32(r.Selection.Samples))
			}
			d.Readings = append(d.Readings, reading{
				identity{m.Name, m.Unit, m.Kind, m.Better, index.IsStage(m)},
				level{value, stdErr, int32(len(rounds)), basis},
			})
		}
	}
	return d
}

func joinBasis(high, low int32) int32 { return high<<16 | low&0xffff }
