package runner

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"meshbench/bench/config/known"
	"meshbench/bench/journal"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/suites/referee"
	"meshbench/suites/step"
)

// startReferee starts the referee on what a resumed run has already recorded. The
// rest reaches it as a sink of the recorder, so between trials.
func (r *Run) startReferee(ctx context.Context) {
	r.referee = referee.New()
	// A file that cannot be read is a gap, of which the findings tell. An
	// interruption must not make one.
	_ = r.referee.Resume(context.WithoutCancel(ctx), os.DirFS(r.dir))
}

// recordFindings journals the findings, once the recorder is closed.
func (r *Run) recordFindings() {
	for _, finding := range r.referee.Findings() {
		result := RuleResult(finding, r.config.Known)
		if r.config.CrashRuleOnly && finding.Name != referee.CrashRule {
			if result.Status == report.Failed {
				r.journal.Add(journal.Entry{Note: fmt.Sprintf("Outside this run's verdict, %s was broken: %s. `meshbench replay` shows more.", result.ID, result.Reason)})
			}
			continue
		}
		r.journal.Add(journal.Entry{Finding: &result})
		if finding.Gap != "" {
			r.journal.Add(journal.Entry{Note: "The referee cannot tell what happened in part of the run: " + finding.Gap + "."})
		}
	}
}

// RuleResult is a referee's finding as a report holds it. The rule counts as
// known only if every kind of violation is listed.
func RuleResult(f referee.Finding, accepted known.List) report.Scenario {
	s := report.Scenario{
		ID: path.Join(report.RefereeSuite, f.Name), Suite: report.RefereeSuite, Title: f.Title,
		Severity: report.Severity(f.Severity), Meaning: f.Meaning,
		Status: report.Passed, Passes: f.Held, Trials: f.Held + f.Broken,
	}
	switch {
	case f.Lack != "":
		s.Status, s.Reason = report.Skipped, "needs "+f.Lack
	case f.Gap != "" && f.Held == 0:
		s.Status, s.Reason = report.Skipped, "cannot tell: "+f.Gap
	case f.Gap != "":
		s.Reason = "cannot tell for part of the run: " + f.Gap
	}
	for _, violation := range f.Violations {
		status, reason := accepted.Judge(s.ID, violation.Claim)
		if s.Status == report.Failed || s.Status == status {
			s.Failures = append(s.Failures, violationEvidence(violation))
			continue
		}
		// The evidence for the outcome comes first.
		s.Status, s.Reason, s.Failures = status, reason, slices.Insert(s.Failures, 0, violationEvidence(violation))
	}
	return s
}

func violationEvidence(v referee.Violation) report.Evidence {
	summary := "seen " + words.Count(v.Count, "time")
	if v.Scenario != "" {
		summary = fmt.Sprintf("%s, first during %s", summary, v.Scenario)
	}
	evidence := report.Evidence{Trial: v.Trial, During: v.Scenario, Round: v.Round, Message: v.Claim, Lines: []report.Line{{Source: "harness", Text: summary}}}
	for _, e := range v.Events {
		evidence.Lines = append(evidence.Lines, report.Line{
			AtMS: step.Milliseconds(e.At - v.Events[0].At), Source: e.Source(), Text: words.Clip(e.String(), failureExcerpt.lineBytes),
		})
	}
	return evidence
}
