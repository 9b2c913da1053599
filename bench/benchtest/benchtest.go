// Package benchtest runs suites, and the meshbench binary, under `go test`.
//
//	func TestSuite(t *testing.T) { benchtest.Suite(t, greenhouse.Suite()) }
//
// The module's go.mod needs the line "tool meshbench/bench/cmd/meshbench".
package benchtest

import (
	"io"
	"testing"

	"meshbench/bench/lab"
	"meshbench/bench/plan"
	"meshbench/bench/runner"
	"meshbench/reports/report"
	"meshbench/suites/spec"
)

// Config is one round of one sample of the suites on a rig, for a test to adjust.
// The zero request is the local rig with the ideal release.
func Config(t testing.TB, request lab.Request, suites ...spec.Suite) runner.Config {
	t.Helper()
	request.BuiltInNode, request.Progress = []string{Binary(t), lab.NodeArgument}, io.Discard
	chosen, err := lab.Choose(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	described := chosen.Describe()
	size := plan.Size{Rounds: 1, Samples: 1, Paced: described.Paced, Simulated: described.Simulator != nil}
	planned, err := plan.New(suites, plan.Filter{Suites: []string{plan.AllSuites}}, size, 1)
	if err != nil {
		t.Fatal(err)
	}
	return runner.Config{Lab: chosen, Plan: planned, File: request.File, Dir: t.TempDir(), Progress: io.Discard}
}

// Run carries a run out in this process, and returns its report.
func Run(t testing.TB, config runner.Config) *report.Report {
	t.Helper()
	run, err := runner.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	result, err := run.Complete(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Suite runs suites on the emulated nodes, and reports each scenario as a subtest.
func Suite(t *testing.T, suites ...spec.Suite) {
	t.Helper()
	result := Run(t, Config(t, lab.Request{}, suites...))
	for _, s := range result.Scenarios {
		t.Run(s.ID, func(t *testing.T) { conclude(t, s) })
	}
	for _, doubt := range result.Doubts() {
		t.Error(doubt)
	}
}

func conclude(t *testing.T, s report.Scenario) {
	switch s.Status {
	case report.Passed, report.Known:
	case report.Skipped:
		t.Skip(s.Reason)
	default:
		t.Errorf("%s: %s", s.Status, s.Reason)
		for _, failure := range s.Failures {
			for _, line := range failure.Lines {
				t.Logf("%9.3f ms %-11s %s", line.AtMS, line.Source, line.Text)
			}
		}
	}
}
