package runner

import (
	"slices"
	"time"

	"meshbench/bench/journal"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/rig/timeline"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

const reasonBytes = 4 << 10

func (r *Run) resultOf(job spec.Job, outcome spec.Result) *journal.Result {
	id := job.Scenario.ID
	result := &journal.Result{
		Scenario: id, Status: report.Status(outcome.Ending), Reason: words.Clip(r.mask(outcome.Reason), reasonBytes),
		TimedOut: outcome.TimedOut && outcome.Ending == spec.Failed, Passes: len(outcome.Passed),
	}
	if outcome.Ending == spec.Skipped {
		result.Passes = 0
		return result
	}
	if outcome.Last != nil {
		result.Failure = r.evidence(*outcome.Last, failureExcerpt)
		result.Failure.Message = result.Reason
		r.note(outcome.Last.Sample.Notes...)
	}
	if outcome.Ending == spec.Failed {
		result.Status, result.Reason = r.config.Known.Judge(id, result.Reason)
	}

	result.Series = seriesOf(job.Scenario, outcome, r.site.Rig)
	for _, trial := range outcome.Passed {
		r.note(trial.Sample.Notes...)
		if trial.Sample.FloorMS > 0 {
			result.FloorMS = append(result.FloorMS, trial.Sample.FloorMS)
		}
		if len(result.Series) > 0 && trial.Events != nil {
			result.Slowest = r.evidence(trial, slowestExcerpt)
		}
	}
	return result
}

func (r *Run) evidence(trial step.Record, limit excerpt) *report.Evidence {
	since := func(at time.Duration) float64 { return step.Milliseconds(at - trial.Start) }
	evidence := &report.Evidence{Trial: trial.ID}
	for _, span := range slices.Concat(trial.Spans, timeline.Faults(trial.Events)) {
		evidence.Spans = append(evidence.Spans, report.Span{
			Lane: span.Lane, Stage: string(span.Stage), StartMS: since(span.Start), EndMS: since(span.End),
		})
	}
	for _, e := range limit.of(trial.Events, trial.Spans) {
		text := words.Clip(r.site.Setup.Recorder.MaskEvent(e).String(), limit.lineBytes)
		evidence.Lines = append(evidence.Lines, report.Line{AtMS: since(e.At), Source: e.Source(), Text: text})
	}
	return evidence
}

func (r *Run) note(notes ...string) {
	for _, note := range notes {
		r.journal.Add(journal.Entry{Note: r.mask(note)})
	}
}
