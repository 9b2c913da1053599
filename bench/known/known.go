// Package known reads and drafts lists of failures that a user has accepted.
//
//	known:
//	  - scenario: policy/missing-allow
//	    failure: Expected .* to be refused
//	    reason: Control trusts any cached decision.
package known

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"meshbench/fixtures"
	"meshbench/fixtures/userfile"
	"meshbench/reports/report"
)

// List is a known-issues file.
type List struct {
	Known []Issue `yaml:"known"`
}

// Issue is one way in which one scenario is expected to fail.
type Issue struct {
	// Scenario is the id of a scenario, or of a referee's rule.
	Scenario string `yaml:"scenario" jsonschema:"required"`
	// Failure must match in the failure's message, whose white space is first
	// collapsed to single spaces.
	Failure *regexp.Regexp `yaml:"failure" jsonschema:"required"`
	Reason  string         `yaml:"reason" jsonschema:"required"`
}

// Read loads a file or, where no file has that name, the list that ships for a
// release. The empty name gives the empty list.
func Read(name string) (List, error) {
	var list List
	if name == "" {
		return list, nil
	}
	doc, err := userfile.ReadYAML(name, &list)
	if shipped, missing := fs.ReadFile(fixtures.Known(), name+".yaml"); os.IsNotExist(err) && missing == nil {
		doc, err = userfile.DecodeYAML(name, shipped, &list)
	}
	if err != nil {
		return List{}, err
	}
	var problems userfile.Problems
	for i, issue := range list.Known {
		if issue.Scenario == "" || issue.Failure == nil || issue.Reason == "" {
			problems.Add(doc.Errorf(fmt.Sprintf("known[%d]", i), "needs a scenario, a failure and a reason"))
		}
	}
	if len(problems) > 0 {
		return List{}, problems
	}
	return list, nil
}

// Judge gives the status of a failure, and its reason: Known if it is listed.
func (l List) Judge(scenario, message string) (report.Status, string) {
	for _, issue := range l.Known {
		if issue.Scenario == scenario && issue.Failure.MatchString(oneLine(message)) {
			return report.Known, issue.Reason
		}
	}
	return report.Failed, message
}

// Passing returns the listed scenarios that passed in a run.
func (l List) Passing(r *report.Report) []string {
	var ids []string
	for _, s := range r.Scenarios {
		if s.Status == report.Passed && slices.ContainsFunc(l.Known, func(issue Issue) bool { return issue.Scenario == s.ID }) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

func oneLine(message string) string { return strings.Join(strings.Fields(message), " ") }
