package runner

import (
	"context"
	"slices"
	"time"

	"meshbench/bench/journal"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/rig/timeline"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

const reasonBytes = 4 << 10

// statusOf is the outcome of a job that ended with this trial, before known issues are applied.
func statusOf(last *step.Record) report.Status {
	switch {
	case last.Passed:
		return report.Passed
	case last.Skipped:
		return report.Skipped
	case last.RigFault:
		return report.Error
	}
	return report.Failed
}

// resultOf judges a job's trials, and gathers their notes. It returns no result for
// a job that was cut short, unless that had measured something.
func resultOf(ctx context.Context, on *rig.Rig, scenario engine.Scenario, trials []*step.Record) (result *journal.Result, notes []string) {
	last, passed := trials[len(trials)-1], trials
	if !last.Passed {
		passed = trials[:len(trials)-1]
		notes = masked(on, last.Notes)
	}
	series := seriesSet{scenario: scenario.ID}
	if ctx.Err() != nil {
		// Whatever stopped the round may have caused the outcome. A soak's gauges took hours, and are kept.
		if series.gaugesOfFailure(last); series.list != nil {
			result = &journal.Result{Scenario: scenario.ID, Series: series.list}
		}
		return result, notes
	}

	result = &journal.Result{Scenario: scenario.ID, Status: statusOf(last)}
	if !last.Passed {
		result.Reason = words.Clip(on.Recorder.Mask(last.Reason), reasonBytes)
	}
	if last.Skipped {
		return result, nil
	}
	if !last.Passed && last.ID != "" {
		result.Failure = FailureEvidence(on, last)
		result.Failure.Message, result.Failure.At = result.Reason, last.At
	}
	series.trials(passed, scenario.Is(engine.LabelTimed), on)
	if result.Status == report.Failed {
		result.TimedOut = last.TimedOut
		series.gaugesOfFailure(last)
		if last.Crashed {
			result.Crash = crashOf(last, on.Recorder.Mask)
		}
	}
	result.Passes, result.Series = len(passed), series.list
	if len(passed) > 0 {
		result.Profile = profileOf(passed[0].UsageBefore, passed[len(passed)-1].UsageAfter, len(passed))
	}
	for _, trial := range passed {
		notes = append(notes, masked(on, trial.Notes)...)
		if trial.FloorMS > 0 {
			result.FloorMS = append(result.FloorMS, trial.FloorMS)
		}
		if len(result.Series) > 0 && trial.Events != nil {
			result.Slowest = evidenceOf(on, trial, slowestExcerpt)
		}
	}
	return result, notes
}

func masked(on *rig.Rig, notes []string) (safe []string) {
	for _, note := range notes {
		safe = append(safe, on.Recorder.Mask(note))
	}
	return safe
}

// FailureEvidence is the events that tell most about a trial that did not pass.
func FailureEvidence(on *rig.Rig, trial *step.Record) *report.Evidence {
	return evidenceOf(on, trial, failureExcerpt)
}

func evidenceOf(on *rig.Rig, trial *step.Record, limit excerpt) *report.Evidence {
	since := func(at time.Duration) float64 { return step.Milliseconds(at - trial.Start) }
	evidence := &report.Evidence{Trial: trial.ID}
	for _, span := range slices.Concat(trial.Spans, timeline.Faults(trial.Events)) {
		evidence.Spans = append(evidence.Spans, report.Span{
			Lane: span.Lane, Stage: string(span.Stage), StartMS: since(span.Start), EndMS: since(span.End),
		})
	}
	for _, e := range limit.of(trial.Events, trial.Spans) {
		text := words.Clip(on.Recorder.MaskEvent(e).String(), limit.lineBytes)
		evidence.Lines = append(evidence.Lines, report.Line{AtMS: since(e.At), Source: e.Source(), Text: text})
	}
	return evidence
}

func (r *Run) note(notes ...string) {
	for _, note := range notes {
		r.journal.Add(journal.Entry{Note: r.mask(note)})
	}
}
