package html

import (
	"fmt"

	"meshbench/reports/render/outline"
	"meshbench/reports/report"
)

// openFailures is how many failures start unfolded.
const openFailures = 3

type failure struct {
	outline.Problem
	Open   bool
	Trials []trial
}

// trial is the evidence of one trial.
type trial struct {
	Caption, Message string
	Timeline         timeline
}

func failures(section outline.Section) chapter {
	drawn := chapter{Section: titled(section.Title, section.Hint)}
	for i, problem := range section.Problems {
		f := failure{Problem: problem, Open: i < openFailures && problem.Status.Tone == outline.Bad}
		for j, evidence := range problem.Evidence {
			t := trial{Message: evidence.Message, Timeline: newTimeline(fmt.Sprintf("failure-%d-%d", i, j), evidence)}
			if len(evidence.Lines) > 0 {
				t.Caption = caption(evidence)
			}
			f.Trials = append(f.Trials, t)
		}
		drawn.Failures = append(drawn.Failures, f)
	}
	return drawn
}

func caption(evidence report.Evidence) string {
	if evidence.Trial == "" {
		return fmt.Sprintf("Round %d", evidence.Round+1)
	}
	return fmt.Sprintf("Round %d, trial %s", evidence.Round+1, evidence.Trial)
}
