package prom

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// collector exposes the report that it returns, or nothing for nil.
type collector func() *report.Report

// Describe sends nothing, which makes the collector unchecked: its series come and go with the report.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (current collector) Collect(metrics chan<- prometheus.Metric) {
	r := current()
	if r == nil {
		return
	}
	out := emitter(metrics)
	out.run(r)
	out.scenarios(r)
	index := r.Index()
	for _, m := range r.Metrics {
		out.samples(m, index.IsStage(m))
	}
}

type emitter chan<- prometheus.Metric

type labels = prometheus.Labels

const secondsPerMS = 1e-3

func (out emitter) run(r *report.Report) {
	out.gauge("run_info", "The firmware build and the rig. Always 1.", 1, labels{
		"build": r.Build.ID, "label": r.Build.Label, "built_in": strconv.FormatBool(r.Build.BuiltIn),
		"rig": r.Rig.Kind, "bench": r.Rig.Bench, "timing": r.Rig.Timing, "llm": r.Rig.LLM,
	})
	verdict := r.Verdict().Outcome
	for _, outcome := range []report.Outcome{report.RunPassed, report.RunFailed, report.NoVerdict} {
		out.gauge("run_verdict", "1 for the run's verdict, which is none until it is complete.", flag(outcome == verdict), labels{"verdict": string(outcome)})
	}
	out.gauge("run_complete", "1 once the run has reached its end.", flag(r.Complete), nil)
	out.gauge("run_rounds", "Rounds so far.", float64(len(r.Rounds)), nil)
	out.gauge("run_duration_seconds", "How long the run has taken.", r.Seconds, nil)
	if !r.Started.IsZero() {
		out.gauge("run_start_time_seconds", "When the run began, in Unix time.", float64(r.Started.Unix()), nil)
	}
	if floor := r.Floor().Trip; floor > 0 {
		out.gauge("noise_floor_seconds", "Median round trip that involves no firmware.", floor*secondsPerMS, nil)
	}
}

func (out emitter) scenarios(r *report.Report) {
	for _, tally := range r.SuiteTallies() {
		for _, share := range outline.Shares(tally) {
			out.gauge("suite_scenarios", "Scenarios by outcome.", float64(share.Count), labels{"suite": tally.Suite, "status": share.Text})
		}
	}
	for _, s := range r.Scenarios {
		out.gauge("scenario_status", "A scenario's outcome. Always 1.", 1, labels{"suite": s.Suite, "scenario": s.ID, "status": string(s.Status)})
		names := labels{"suite": s.Suite, "scenario": s.ID}
		out <- prometheus.MustNewConstMetric(describe("scenario_trials_total", "Trials judged.", names), prometheus.CounterValue, float64(s.Trials))
		out <- prometheus.MustNewConstMetric(describe("scenario_passes_total", "Trials passed.", names), prometheus.CounterValue, float64(s.Passes))
	}
}

// samples emits a summary, since its quantiles are exact where a histogram's are not.
func (out emitter) samples(m report.Metric, stage bool) {
	s := m.Summary()
	if s.Samples == 0 {
		return
	}
	names := labels{"scenario": m.Scenario, "metric": m.Name}
	name, help, scale := "measurement", "A count or a level, in the unit that its label names.", 1.0
	switch {
	case m.Unit == report.Milliseconds && stage:
		name, help, scale = "stage_duration_seconds", "One stage of the latency of passed trials.", secondsPerMS
		names["stage"] = m.Quantity()
	case m.Unit == report.Milliseconds:
		name, help, scale = "latency_seconds", "Latency of passed trials, end to end.", secondsPerMS
	case m.Unit == report.Bytes:
		name, help = "size_bytes", "Bytes sent in a trial, or a level such as free heap."
	default:
		names["unit"] = m.Unit
	}
	out <- prometheus.MustNewConstSummary(describe(name, help, names), uint64(s.Samples), scale*s.Mean*float64(s.Samples),
		map[float64]float64{0.5: scale * s.P50, 0.95: scale * s.P95, 0.99: scale * s.P99})
}

func (out emitter) gauge(name, help string, value float64, names labels) {
	out <- prometheus.MustNewConstMetric(describe(name, help, names), prometheus.GaugeValue, value)
}

// describe makes label values valid text, which is all that could make a metric invalid.
func describe(name, help string, names labels) *prometheus.Desc {
	valid := labels{}
	for label, value := range names {
		valid[label] = words.Line(value)
	}
	return prometheus.NewDesc("meshbench_"+name, help, nil, valid)
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
