package runner

import (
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

// resultOf is what a job leaves in the journal, before known issues are applied.
func resultOf(on *rig.Rig, job engine.Job, outcome engine.Result) (result *journal.Result, notes []string) {
	result = &journal.Result{
		Scenario: job.Scenario.ID, Status: report.Status(outcome.Ending), Reason: words.Clip(on.Recorder.Mask(outcome.Reason), reasonBytes),
		TimedOut: outcome.TimedOut && outcome.Ending == engine.Failed, Passes: len(outcome.Passed),
	}
	if outcome.Ending == engine.Skipped {
		result.Passes = 0
		return result, nil
	}
	if outcome.Last != nil {
		result.Failure = FailureEvidence(on, *outcome.Last)
		result.Failure.Message, result.Failure.At = result.Reason, outcome.At
		notes = outcome.Last.Sample.Notes
	}

	result.Series = seriesOf(job.Scenario, outcome, on)
	result.Profile = profileOf(outcome.Before, outcome.After, len(outcome.Passed))
	for _, trial := range outcome.Passed {
		notes = append(notes, trial.Sample.Notes...)
		if trial.Sample.FloorMS > 0 {
			result.FloorMS = append(result.FloorMS, trial.Sample.FloorMS)
		}
		if len(result.Series) > 0 && trial.Events != nil {
			result.Slowest = evidenceOf(on, trial, slowestExcerpt)
		}
	}
	return result, notes
}

// salvage keeps what a job had measured when its round stopped, which for a soak
// is hours. Its outcome is not kept: whatever stopped the round may have caused it.
func salvage(on *rig.Rig, job engine.Job, outcome engine.Result) (result *journal.Result, notes []string) {
	if outcome.Last == nil {
		return nil, nil
	}
	if gauges := seriesOf(job.Scenario, engine.Result{Ending: engine.Failed, Last: outcome.Last}, on); len(gauges) > 0 {
		result = &journal.Result{Scenario: job.Scenario.ID, Series: gauges}
	}
	return result, outcome.Last.Sample.Notes
}

// FailureEvidence is the events that tell most about a trial that did not pass.
func FailureEvidence(on *rig.Rig, trial step.Record) *report.Evidence {
	return evidenceOf(on, trial, failureExcerpt)
}

func evidenceOf(on *rig.Rig, trial step.Record, limit excerpt) *report.Evidence {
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
