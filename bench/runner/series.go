package runner

import (
	"context"
	"path"
	"slices"
	"time"

	"meshbench/bench/journal"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/timeline"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

// seriesSet gathers samples under one scenario's name, in the order first seen.
type seriesSet struct {
	scenario string
	list     []journal.Series
}

func (s *seriesSet) add(name, unit string, kind report.Kind, better report.Direction, samples ...float64) {
	name = path.Join(s.scenario, name)
	i := slices.IndexFunc(s.list, func(series journal.Series) bool { return series.Name == name })
	if i < 0 {
		i, s.list = len(s.list), append(s.list, journal.Series{Name: name, Unit: unit, Kind: kind, Better: better})
	}
	s.list[i].Samples = append(s.list[i].Samples, samples...)
}

func (s *seriesSet) timing(name string, d time.Duration) {
	s.add(name, report.Milliseconds, report.Timing, report.Lower, step.Milliseconds(d))
}

func (s *seriesSet) count(name, unit string, n int) {
	s.add(name, unit, report.Count, report.Lower, float64(n))
}

// seriesOf turns trials into metrics; one that failed gives only its gauges. Counts
// are left out where the rig cannot see what they count, since zero would be a claim.
func seriesOf(scenario spec.Scenario, outcome spec.Result, r *rig.Rig) []journal.Series {
	set, trials := seriesSet{scenario: scenario.ID}, outcome.Passed
	stages := stagesIn(trials)
	for _, trial := range trials {
		sample := trial.Sample
		if sample.Timed && scenario.Is(spec.LabelTimed) {
			set.timing(report.Total, trial.Took())
			for _, stage := range stages {
				set.timing(string(stage), timeIn(stage, trial.Spans))
			}
			if r.Mesh != nil {
				set.count("messages", "messages", sample.Messages)
				set.count("message-bytes", report.Bytes, sample.MessageBytes)
			}
			if r.LLM != nil {
				set.count("llm-calls", "calls", sample.LLMCalls)
				set.count("prompt-bytes", report.Bytes, sample.PromptBytes)
			}
		}
		set.values(sample.Values)
	}
	if outcome.Ending == spec.Failed {
		set.values(slices.DeleteFunc(outcome.Last.Sample.Values, func(v step.Value) bool { return v.Unit == report.Milliseconds }))
	}
	return set.list
}

func (s *seriesSet) values(values []step.Value) {
	for _, value := range values {
		kind, better := report.Gauge, report.Lower
		if value.Unit == report.Milliseconds {
			kind = report.Timing
		}
		if value.HigherIsBetter {
			better = report.Higher
		}
		s.add(value.Name, value.Unit, kind, better, value.Samples...)
	}
}

// stagesIn lists the stages that any trial had. A lone stage is only the total again.
func stagesIn(trials []step.Record) []timeline.Stage {
	var stages []timeline.Stage
	for _, trial := range trials {
		for _, span := range trial.Spans {
			if !slices.Contains(stages, span.Stage) {
				stages = append(stages, span.Stage)
			}
		}
	}
	if len(stages) == 1 {
		return nil
	}
	return stages
}

func timeIn(stage timeline.Stage, spans []timeline.Span) (total time.Duration) {
	for _, span := range spans {
		if span.Stage == stage {
			total += span.End - span.Start
		}
	}
	return total
}

// bootGauges are the build's own gauges, and on nodes that keep a board's time
// how long each took from its first boot line to its subscriptions.
func (r *Run) bootGauges() []journal.Series {
	described := r.config.Lab.Describe()
	set := seriesSet{scenario: "boot", list: slices.Clone(described.Gauges)}
	for _, board := range r.site.Rig.Boards() {
		if v := board.Vitals(); described.Paced && v.SubscribedAt > 0 {
			set.timing(path.Join(board.Identity().Role.Short(), report.Total), v.SubscribedAt-v.BootedAt)
		}
	}
	return set.list
}

// heapGauges reads every figure that heap_info prints. A board in trouble has
// none; the scenario or the referee has told of that.
func heapGauges(ctx context.Context, r *rig.Rig) []journal.Series {
	set := seriesSet{scenario: report.Heap}
	for _, board := range r.Boards() {
		if !board.Vitals().Running() {
			continue
		}
		figures, _ := r.Heap(ctx, board) // no reply, no figures
		for _, figure := range figures {
			set.add(path.Join(board.Identity().Role.Short(), figure.Name), report.Bytes, report.Gauge, report.Higher, figure.Bytes)
		}
	}
	return set.list
}
