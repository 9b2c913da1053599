package runner

import (
	"context"
	"maps"
	"net/url"
	"path"
	"slices"
	"time"

	"meshbench/bench/journal"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/timeline"
	"meshbench/suites/step"
)

// seriesSet gathers samples under one scenario's name, in the order first seen.
type seriesSet struct {
	scenario string
	list     []journal.Series
}

func (s *seriesSet) add(name, unit string, kind report.Kind, better report.Direction, samples ...float64) *journal.Series {
	name = path.Join(s.scenario, name)
	i := slices.IndexFunc(s.list, func(series journal.Series) bool { return series.Name == name })
	if i < 0 {
		i, s.list = len(s.list), append(s.list, journal.Series{Name: name, Unit: unit, Kind: kind, Better: better})
	}
	s.list[i].Samples = append(s.list[i].Samples, samples...)
	return &s.list[i]
}

func (s *seriesSet) timing(name string, d time.Duration) *journal.Series {
	return s.add(name, report.Milliseconds, report.Timing, report.Lower, step.Milliseconds(d))
}

func (s *seriesSet) count(name, unit string, n int) {
	s.add(name, unit, report.Count, report.Lower, float64(n))
}

// trials adds the metrics of trials that passed. Counts are left out where the rig
// cannot see what they count, since zero would be a claim.
func (s *seriesSet) trials(passed []*step.Record, timed bool, on *rig.Rig) {
	stages := stagesIn(passed)
	for _, trial := range passed {
		if timed && trial.Timed {
			s.timing(report.Total, trial.Took())
			for _, stage := range stages {
				s.timing(string(stage.Stage), timeIn(stage.Stage, trial.Spans)).Role = roleIn(stage)
			}
			if on.Mesh != nil {
				s.count("messages", "messages", trial.Messages)
				s.count("message-bytes", report.Bytes, trial.MessageBytes)
			}
			if on.LLM != nil {
				s.count("llm-calls", "calls", trial.LLMCalls)
				s.count("prompt-bytes", report.Bytes, trial.PromptBytes)
			}
		}
		s.values(trial.Values)
	}
	if len(passed) > 0 {
		s.costs(passed)
	}
}

// gaugesOfFailure adds what a trial that did not pass still measured soundly, which is no timing.
func (s *seriesSet) gaugesOfFailure(trial *step.Record) {
	if !trial.Passed {
		s.values(slices.DeleteFunc(trial.Values, func(v step.Value) bool { return v.Unit == report.Milliseconds }))
	}
}

// costs are what each role's firmware used for a trial, on average, its own background work included.
func (s *seriesSet) costs(passed []*step.Record) {
	first, last := passed[0], passed[len(passed)-1]
	for _, role := range slices.Sorted(maps.Keys(last.UsageAfter)) {
		before, after := first.UsageBefore[role], last.UsageAfter[role]
		perTrial := func(name, unit string, used int64) {
			s.add(path.Join(role.Short(), name), unit, report.Count, report.Lower, float64(used)/float64(len(passed))).Role = role.Short()
		}
		perTrial(report.CPUWork, report.Blocks, after.Blocks-before.Blocks)
		perTrial(report.BusyWait, report.Microseconds, (after.BusyWait - before.BusyWait).Microseconds())
		perTrial(report.ConsoleBytes, report.Bytes, after.ConsoleBytes-before.ConsoleBytes)
		perTrial(report.HeapKept, report.Bytes, max(0, after.HeapHeld-before.HeapHeld))
	}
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

// stagesIn has the first span of each stage that any trial had. A lone stage is only the total again.
func stagesIn(trials []*step.Record) []timeline.Span {
	var stages []timeline.Span
	for _, trial := range trials {
		for _, span := range trial.Spans {
			if !slices.ContainsFunc(stages, func(first timeline.Span) bool { return first.Stage == span.Stage }) {
				stages = append(stages, span)
			}
		}
	}
	if len(stages) == 1 {
		return nil
	}
	return stages
}

func roleIn(span timeline.Span) string {
	if span.Stage == timeline.LLM {
		return ""
	}
	return span.Lane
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
func bootGauges(described setup.Description, on *rig.Rig) []journal.Series {
	set := seriesSet{scenario: "boot", list: slices.Clone(described.Gauges)}
	for _, board := range on.Boards() {
		if v := board.Vitals(); (described.Paced || described.Rig.Simulated()) && v.SubscribedAt > 0 {
			role := board.Identity().Role.Short()
			set.timing(path.Join(role, report.Total), v.SubscribedAt-v.BootedAt).Role = role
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
		role := board.Identity().Role.Short()
		for _, figure := range figures {
			set.add(path.Join(role, figure.Name), report.Bytes, report.Gauge, report.Higher, figure.Bytes).Role = role
		}
	}
	return set.list
}

// peakGauges are the most heap that each role has used, and the most stack that
// each of its tasks has, which is measured in the host's frames.
func peakGauges(r *rig.Rig) []journal.Series {
	var set seriesSet
	for _, board := range r.Boards() {
		role, usage := board.Label.Short(), board.Usage()
		set.add(path.Join(report.PeakHeap, role), report.Bytes, report.Gauge, report.Lower, float64(usage.HeapPeak)).Role = role
		for _, task := range slices.Sorted(maps.Keys(usage.Stacks)) {
			set.add(path.Join(report.HostStack, role, url.PathEscape(task)), report.Bytes, report.Gauge, report.Lower, float64(usage.Stacks[task])).Role = role
		}
	}
	return set.list
}
