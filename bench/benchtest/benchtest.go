// Package benchtest runs suites, and the meshbench binary, under `go test`.
//
// The module's go.mod needs the line "tool meshbench/bench/cmd/meshbench".
package benchtest

import (
	"context"
	"io"
	"testing"

	"github.com/onsi/ginkgo/v2"

	"meshbench/bench/kernel"
	"meshbench/bench/plan"
	"meshbench/bench/runner"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/suites/engine"
	"meshbench/suites/spec"
)

// Config is one round of one sample of the suites on a rig, for a test to adjust.
// The zero request is the local rig with the ideal release.
func Config(t testing.TB, request setup.Request, suites ...engine.Suite) runner.Config {
	t.Helper()
	chosen := choose(t, request)
	planned, err := plan.New(suites, plan.Filter{Suites: []string{plan.AllSuites}}, runner.SizeOn(chosen, 1, 1), 1)
	if err != nil {
		t.Fatal(err)
	}
	return runner.Config{Lab: chosen, Plan: planned, File: request.File, Dir: t.TempDir(), Progress: io.Discard}
}

func choose(t testing.TB, request setup.Request) setup.Lab {
	t.Helper()
	request.BuiltInNode, request.Progress = []string{Binary(t), setup.NodeArgument}, io.Discard
	chosen, err := setup.Choose(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return chosen
}

// Rig starts a rig on the wall clock, and stops it when the test ends.
func Rig(t testing.TB, request setup.Request) *rig.Rig {
	t.Helper()
	site := &setup.Site{Dir: t.TempDir()}
	services, err := site.Start(context.WithoutCancel(t.Context()), choose(t, request), kernel.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := services.Stop(); err != nil {
			t.Error(err)
		}
	})
	return site.Rig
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

// Spec returns what declares one spec, for engine.NewSuite.
func Spec(id, title string, args ...any) func() {
	return func() { ginkgo.It(title, spec.ID(id), args) }
}
