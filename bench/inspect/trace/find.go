package trace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"meshbench/firmware/userfile"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
	"meshbench/rig/event"
)

// Start is the trial of a scenario that is shown by default, if the report names one.
type Start struct {
	Scenario string        `json:"scenario"`
	Status   report.Status `json:"status"`
	Trial    string        `json:"trial,omitempty"`
	Why      string        `json:"why,omitempty"`
}

// Starts lists where to start in each scenario that has a trial, the failures first.
func Starts(run *report.Report) []Start {
	failed, others := []Start{}, []Start{}
	for _, s := range run.Scenarios {
		if len(s.Failures) > 0 {
			failed = append(failed, startOf(s))
		} else if s.Trials > 0 && s.Suite != report.RefereeSuite {
			others = append(others, startOf(s))
		}
	}
	return append(failed, others...)
}

func startOf(s report.Scenario) Start {
	at := Start{Scenario: s.ID, Status: s.Status}
	if len(s.Failures) > 0 {
		at.Trial, at.Why = cmp.Or(s.Failures[0].Trial, s.Failures[0].During), words.Headline(s.Failures[0].Message)
	} else if s.Slowest != nil {
		at.Trial, at.Why = s.Slowest.Trial, "the slowest"
	}
	return at
}

// Find returns the trial that holds an id. For a scenario it returns the one that
// failed, or that met the defect which failed it, or else the slowest.
func Find(ctx context.Context, recording fs.FS, run *report.Report, wanted string) (*Trial, error) {
	id, failure, scenarios := wanted, "", []string{}
	for _, s := range run.Scenarios {
		scenarios = append(scenarios, s.ID)
		if s.ID == wanted {
			id = cmp.Or(startOf(s).Trial, id)
			if len(s.Failures) > 0 {
				failure = s.Failures[0].Message
			}
		}
	}
	blamed := func(defect *event.Event) bool { return strings.Contains(failure, headline(defect)) }
	var slowest *Trial
	for trial, err := range Trials(ctx, recording) {
		switch {
		case err != nil:
			return nil, err
		case trial.Holds(id), trial.Scenario == id && slices.ContainsFunc(trial.Defects, blamed):
			return trial, nil
		case trial.Scenario == id && (slowest == nil || trial.Took() > slowest.Took()):
			slowest = trial
		}
	}
	switch {
	case slowest != nil:
		return slowest, nil
	case slices.Contains(scenarios, wanted):
		return nil, fmt.Errorf("the recording has no trial of %s", wanted)
	}
	hint := "without an id, trace lists where to start"
	if userfile.IsNear(wanted, scenarios) {
		hint = userfile.Suggest(wanted, scenarios)
	}
	return nil, fmt.Errorf("the run has no scenario, trial, stimulus, command or trace %q; %s", wanted, hint)
}
