// Package known reads and drafts lists of failures that a user has accepted.
//
//	known:
//	  - scenario: policy/missing-allow
//	    failure: Expected .* to be refused
//	    reason: Control trusts any cached decision.
package known

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"meshbench/firmware/userfile"
	"meshbench/fixtures"
	"meshbench/reports/report"
	"meshbench/suites/step"
)

// List is a known-issues file.
type List struct {
	Known []Issue `yaml:"known"`

	builtIn bool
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

// Read loads the list that ships for a release, or else a file. The empty name
// gives the empty list.
func Read(name string) (List, error) {
	var list List
	if name == "" {
		return list, nil
	}
	doc, err := decode(name, &list)
	if err != nil {
		return List{}, err
	}
	var problems userfile.Problems
	for i, issue := range list.Known {
		if list.Known[i], err = issue.tidied(); err != nil {
			problems.Add(doc.Errorf(fmt.Sprintf("known[%d]", i), "%v", err))
		}
	}
	if len(problems) > 0 {
		return List{}, problems
	}
	return list, nil
}

func decode(name string, list *List) (*userfile.Document, error) {
	if shipped, err := fs.ReadFile(fixtures.Known(), name+".yaml"); err == nil {
		list.builtIn = true
		return userfile.DecodeYAML(name, shipped, list)
	}
	return userfile.ReadYAML(name, list)
}

// tidied collapses white space as in a message, so that a pattern can be pasted
// from one, or written as a block of YAML.
func (i Issue) tidied() (_ Issue, err error) {
	if i.Scenario == "" || i.Failure == nil || i.Failure.String() == "" || i.Reason == "" {
		return i, errors.New("needs a scenario, a failure and a reason")
	}
	if strings.HasPrefix(i.Scenario, report.BudgetSuite+"/") {
		return i, errors.New("a budget cannot be a known issue; change its limit")
	}
	i.Reason = oneLine(i.Reason)
	i.Failure, err = regexp.Compile(spaces.ReplaceAllString(strings.TrimRight(i.Failure.String(), "\n"), " "))
	return i, err
}

var spaces = regexp.MustCompile(`[\s\pZ]+`)

// Judge gives the status of a failure, and its reason: Known if it is listed. A
// pattern may be taken from a report, or from Gomega's wording under `go test`.
func (l List) Judge(scenario, message string) (report.Status, string) {
	plain := step.Plain(message)
	for _, issue := range l.Known {
		if issue.Scenario == scenario && (issue.Failure.MatchString(oneLine(plain)) || issue.Failure.MatchString(oneLine(message))) {
			return report.Known, issue.Reason
		}
	}
	return report.Failed, plain
}

// Outdated returns the listed scenarios that a run should note as having passed. On source
// it passes over a built-in list, which also has what only the Go node or some seeds show.
func (l List) Outdated(r *report.Report) []string {
	if l.builtIn && r.Build.Source != (report.Source{}) {
		return nil
	}
	return l.passing(r)
}

func (l List) passing(r *report.Report) []string {
	var ids []string
	for _, s := range r.Scenarios {
		// A release breaks a rule only in some scenarios, which a run may lack.
		if l.builtIn && s.Suite == report.RefereeSuite {
			continue
		}
		if s.Status == report.Passed && slices.ContainsFunc(l.Known, func(issue Issue) bool { return issue.Scenario == s.ID }) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

func oneLine(message string) string { return strings.Join(strings.Fields(message), " ") }
