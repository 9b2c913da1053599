// Package rendertest holds made-up results for the tests of all renderers.
package rendertest

import (
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"meshbench/reports/compare"
	"meshbench/reports/history"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

// Noise is what a console can print that some format would act on.
const Noise = "=1+1 \x1b[31m\x00 ]]> <script>document.title='ran'</script> \xff\u202e | ``` [a](b) @octocat \"温度\" &amp; \\"

// Render returns what a renderer writes.
func Render[T any](tb testing.TB, write func(io.Writer, T) error, results T) string {
	tb.Helper()
	var out strings.Builder
	if err := write(&out, results); err != nil {
		tb.Fatal(err)
	}
	return out.String()
}

// Contains fails the test unless text holds each part, after the one before it.
// Any run of white space counts as one space.
func Contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	rest := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			tb.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

const rounds, samples = 10, 20

// Passing returns a run that passed, in which a policy check takes about policyMS.
func Passing(policyMS float64) *report.Report {
	r := &report.Report{
		Format: report.Format, Complete: true, Seed: 7, Seconds: 21.5, Started: time.Date(2026, 3, 4, 5, 6, 0, 0, time.UTC),
		Build:  report.Build{ID: fmt.Sprintf("c0ffee%.0f", policyMS), Label: fmt.Sprintf("v%.0f", policyMS)},
		Rig:    report.Rig{Kind: "hil", Bench: "lab-2", LLM: "scripted"},
		Rounds: make([]report.Round, rounds),
		Scenarios: []report.Scenario{
			passed("closed-loop", "sensor-read"), passed("closed-loop", "light"), passed("policy", "stop"), passed("load", "ramp"),
			{ID: "lua/pins", Suite: "lua", Status: report.Skipped, Reason: "needs a probe"},
			{ID: "lua/servo", Suite: "lua", Status: report.Skipped, Reason: "needs a probe"},
		},
	}
	r.Scenarios[0].Slowest = new(evidence(""))
	random := rand.New(rand.NewPCG(1, uint64(policyMS)))
	stages := map[string]float64{"llm": 300, "policy": policyMS, "dispatch": 60, "execution": 180, "return": 90}
	r.Metrics = staged("closed-loop/sensor-read", stages, random)
	r.Metrics = append(r.Metrics,
		metric("closed-loop/light", "total", report.Timing, "ms", jitter(random, 2.5)),
		metric("closed-loop/light", "messages", report.Count, "messages", func() float64 { return 20 }),
		metric("", "heap/control", report.Gauge, report.Bytes, func() float64 { return 96 << 10 }))
	for _, rate := range []float64{1, 16, 2, 4, 8} {
		r.Metrics = append(r.Metrics, metric("load/ramp", fmt.Sprintf("rate-%.0f/latency", rate), report.Timing, "ms", jitter(random, 400+5*rate*rate)))
	}
	return r
}

// Failing returns a slower run with every kind of trouble, and Noise wherever text can come from outside.
func Failing() *report.Report {
	r := Passing(180)
	r.Build.Label = Noise
	r.Notes, r.Degraded = []string{"note " + Noise}, []report.Degraded{{Service: "metrics", Cause: "port in use"}}
	r.Scenarios[2] = report.Scenario{
		ID: "policy/stop", Suite: "policy", Title: "a stop blocks later commands", Status: report.Failed, Passes: 3, Trials: 10,
		Severity: report.Safety, Meaning: "A stop does not hold.", Repeat: []string{"meshbench", "run", "--firmware", "/home/jo/my firmware"},
		Reason: Noise, Failures: []report.Evidence{evidence("expected a refusal\ngot " + Noise), evidence("no answer")},
	}
	r.Scenarios = append(r.Scenarios,
		report.Scenario{ID: "policy/expiry", Suite: "policy", Status: report.Known, Trials: 10, Reason: "no age check"},
		report.Scenario{ID: "lua/" + Noise, Suite: "lua", Status: report.Error, Reason: "the port vanished"})
	r.Locate("/runs/jo's")
	return r
}

// Regression compares Failing with a run that passed.
func Regression() *compare.Result { return compare.Reports(Passing(100), Failing(), nil) }

// History returns ten builds, with a step in one timing and a drift in another.
func History() *history.History {
	track := history.Track{Setup: report.Setup{Kind: "hil", Bench: "lab-2"}}
	step := history.Series{Name: "closed-loop/light/total", Unit: "ms", Kind: report.Timing,
		Marks: []history.Mark{{Kind: history.Step, From: 5, To: 6, Before: 400, After: 300, Change: -0.25}}}
	drift := history.Series{Name: "closed-loop/sensor-read/total", Unit: "ms", Kind: report.Timing,
		Marks: []history.Mark{{Kind: history.Drift, To: 9, Before: 700, After: 826, Change: 0.18, Worse: true}}}
	passes := history.Series{Name: "policy/stop"}
	for i := range 10 {
		track.Builds = append(track.Builds, history.Build{
			Build: report.Build{ID: fmt.Sprintf("b%d", i)}, Runs: 1, Outcome: report.RunPassed, Tally: report.Tally{Passed: 3},
		})
		step.Points = append(step.Points, history.Point{Build: i, Value: float64(400 - 100*(i/6))})
		drift.Points = append(drift.Points, history.Point{Build: i, Value: float64(700 + 14*i)})
		passes.Points = append(passes.Points, history.Point{Build: i, Value: 1})
	}
	track.Builds[3].Label = Noise
	track.Builds[6].Source = report.Source{Commit: "be978ad62e86", Subject: "Cache the policy"}
	track.Flaky = []history.Flaky{{ID: "policy/expired", Builds: []int{2, 6}, Failures: 3, Trials: 20}}
	track.Metrics, track.PassRates = []history.Series{step, drift}, []history.Series{passes}
	return &history.History{Tracks: []history.Track{track}, Skipped: []string{"runs/x: truncated"}}
}

func passed(suite, name string) report.Scenario {
	return report.Scenario{ID: suite + "/" + name, Suite: suite, Status: report.Passed, Passes: rounds * samples, Trials: rounds * samples}
}

func jitter(random *rand.Rand, typical float64) func() float64 {
	return func() float64 { return typical * math.Exp(0.1*random.NormFloat64()) }
}

func metric(scenario, quantity string, kind report.Kind, unit string, sample func() float64) report.Metric {
	return report.Metric{
		Name: path.Join(scenario, quantity), Scenario: scenario, Kind: kind, Unit: unit, Better: report.Lower, Rounds: reporttest.Draw(rounds, samples, sample),
	}
}

// staged returns a total, and stages that add up to it.
func staged(scenario string, stages map[string]float64, random *rand.Rand) []report.Metric {
	metrics := []report.Metric{metric(scenario, report.Total, report.Timing, "ms", func() float64 { return 0 })}
	for _, name := range slices.Sorted(maps.Keys(stages)) {
		stage := metric(scenario, name, report.Timing, "ms", jitter(random, stages[name]))
		for i, round := range stage.Rounds {
			floats.Add(metrics[0].Rounds[i], round)
		}
		metrics = append(metrics, stage)
	}
	return metrics
}

func evidence(message string) report.Evidence {
	return report.Evidence{
		Trial: "t17", Round: 2, Message: message,
		Spans: []report.Span{
			{Lane: "llm", Stage: "llm", EndMS: 300},
			{Lane: "guardian", Stage: "policy", StartMS: 300, EndMS: 420},
			{Lane: "coordinator", Stage: "dispatch", StartMS: 420, EndMS: 480},
			{Lane: "control", Stage: "execution", StartMS: 480, EndMS: 690},
			{Lane: "coordinator", Stage: "return", StartMS: 690, EndMS: 780},
		},
		Lines: []report.Line{
			{Source: "coordinator", Text: ">>> tool_exec mesh_send_command"},
			{AtMS: 300, Source: "mqtt", Text: `security/policy_check {"command_id":"c1"}`},
			{AtMS: 420, Source: "mqtt", Text: `security/decision {"decision":"allow"}`},
			{AtMS: 500, Source: "sensor", Text: "I (6540) ESPAgent: Presence monitor"},
			{AtMS: 690, Source: "control", Text: Noise},
		},
	}
}
