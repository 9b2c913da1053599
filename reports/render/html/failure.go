package html

import (
	"fmt"

	"meshbench/reports/render/outline"
	"meshbench/reports/report"
)

type failure struct {
	outline.Problem
	Open   bool
	Trials []trial
	// Related have the same cause.
	Related []failure
}

// trial is the evidence of one trial.
type trial struct {
	Caption, Message string
	Timeline         timeline
}

// failures draws a section's problems, a line each, which unfolds. The id must be unique in the page.
func failures(id string, section outline.Section) chapter {
	drawn := chapter{Section: outline.Section{Title: section.Title, Hint: section.Hint, Minor: section.Minor}}
	for i, problem := range section.Problems {
		f := newFailure(fmt.Sprintf("%s-%d", id, i), problem)
		f.Open = len(section.Problems) == 1
		drawn.Failures = append(drawn.Failures, f)
	}
	return drawn
}

func newFailure(id string, problem outline.Problem) failure {
	f := failure{Problem: problem}
	for i, evidence := range problem.Evidence {
		t := trial{Message: evidence.Message, Timeline: newTimeline(fmt.Sprintf("%s-%d", id, i), evidence)}
		if len(evidence.Lines) > 0 {
			t.Caption = caption(evidence)
		}
		f.Trials = append(f.Trials, t)
	}
	for i, other := range problem.Others {
		f.Related = append(f.Related, newFailure(fmt.Sprintf("%s-related-%d", id, i), other))
	}
	return f
}

func caption(evidence report.Evidence) string {
	if evidence.Trial == "" {
		return fmt.Sprintf("Round %d", evidence.Round+1)
	}
	return fmt.Sprintf("Round %d, trial %s", evidence.Round+1, evidence.Trial)
}
