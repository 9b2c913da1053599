// Package reporttest makes reports for tests.
package reporttest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"meshbench/reports/report"
)

// Run is a complete run of a build, in which the scenario of each metric passed.
func Run(build string, metrics ...report.Metric) *report.Report {
	r := &report.Report{
		Format: report.Format, Complete: true, Build: report.Build{ID: build}, Rig: report.Rig{Kind: "local"},
		Scenarios: []report.Scenario{}, Metrics: metrics,
	}
	seen := map[string]bool{}
	for _, m := range metrics {
		if !seen[m.Scenario] {
			seen[m.Scenario] = true
			r.Scenarios = append(r.Scenarios, Scenario(m.Scenario, report.Passed, 10, 10))
		}
		for len(r.Rounds) < len(m.Rounds) {
			r.Rounds = append(r.Rounds, report.Round{})
		}
	}
	return r
}

// Scenario is an outcome, in the suite that its id begins with.
func Scenario(id string, status report.Status, passes, trials int) report.Scenario {
	suite, _, _ := strings.Cut(id, "/")
	return report.Scenario{ID: id, Suite: suite, Status: status, Passes: passes, Trials: trials}
}

// Timing is a metric in milliseconds of the scenario that its name begins with.
func Timing(name string, rounds [][]float64) report.Metric {
	return report.Metric{Name: name, Scenario: path.Dir(name), Unit: report.Milliseconds, Kind: report.Timing, Better: report.Lower, Rounds: rounds}
}

// Count is a count of messages.
func Count(name string, rounds [][]float64) report.Metric {
	m := Timing(name, rounds)
	m.Kind, m.Unit = report.Count, "messages"
	return m
}

// Heap is a gauge of free bytes.
func Heap(name string, rounds [][]float64) report.Metric {
	m := Timing(name, rounds)
	m.Kind, m.Unit, m.Better = report.Gauge, report.Bytes, report.Higher
	return m
}

// Draw fills rounds with samples.
func Draw(rounds, samples int, sample func() float64) [][]float64 {
	all := make([][]float64, rounds)
	for i := range all {
		for range samples {
			all[i] = append(all[i], sample())
		}
	}
	return all
}

// Steady is rounds of one value.
func Steady(rounds, samples int, value float64) [][]float64 {
	return Draw(rounds, samples, func() float64 { return value })
}

// Noise draws timings with log-normal noise of 2% between rounds and 10% within
// them, and 3% outliers that take two to ten times as long.
type Noise struct{ *rand.Rand }

// NewNoise seeds the noise.
func NewNoise(seed uint64) Noise { return Noise{rand.New(rand.NewPCG(seed, 0))} }

// Rounds draws rounds about a level.
func (n Noise) Rounds(rounds, samples int, level float64) [][]float64 {
	var all [][]float64
	for range rounds {
		boot := level * math.Exp(0.02*n.NormFloat64())
		all = append(all, Draw(1, samples, func() float64 {
			sample := boot * math.Exp(0.1*n.NormFloat64())
			if n.Float64() < 0.03 {
				sample *= 2 + 8*n.Float64()
			}
			return sample
		})...)
	}
	return all
}

// Day is a start time, n days into a series of runs.
func Day(n int) time.Time { return time.Date(2026, time.March, 1+n, 12, 0, 0, 0, time.UTC) }

// Write stores r in dir, and returns dir.
func Write(t testing.TB, dir string, r *report.Report) string {
	t.Helper()
	if err := report.Write(dir, r); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Arbitrary generates valid reports with awkward samples: none, zero, negative,
// tiny and huge. They share names, so that two of them have much to compare.
func Arbitrary() *rapid.Generator[*report.Report] {
	sample := rapid.OneOf(rapid.Float64Range(0.1, 100), rapid.SampledFrom([]float64{0, 1, -1, 1e-300, 1e100, -1e100}))
	statuses := []report.Status{report.Passed, report.Failed, report.Known, report.Skipped, report.Error}
	return rapid.Custom(func(t *rapid.T) *report.Report {
		count := rapid.IntRange(0, 7).Draw(t, "rounds")
		rounds := rapid.SliceOfN(rapid.SliceOfN(sample, 0, 6), count, count)
		var metrics []report.Metric
		for i := range rapid.IntRange(1, 2).Draw(t, "scenarios") {
			id := fmt.Sprintf("suite/s%d/", i)
			metrics = append(metrics,
				Timing(id+"total", rounds.Draw(t, "total")), Timing(id+"policy", rounds.Draw(t, "stage")),
				Count(id+"messages", rounds.Draw(t, "count")), Heap(id+"heap", rounds.Draw(t, "gauge")))
		}
		r := Run("build", metrics...)
		for i := range r.Scenarios {
			r.Scenarios[i].Status = rapid.SampledFrom(statuses).Draw(t, "status")
			r.Scenarios[i].Passes = rapid.IntRange(0, 10).Draw(t, "passes")
		}
		for i := range r.Rounds {
			r.Rounds[i].FloorMS = rapid.SliceOfN(sample, 0, 3).Draw(t, "floor")
		}
		return r
	})
}
