package explore

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"meshbench/bench/runner"
	"meshbench/firmware/chip"
	"meshbench/reports/report"
	"meshbench/suites/referee"
	"meshbench/suites/scenariofile"
)

// Failure is something that the firmware did wrong. ID and Message are what a run
// reports of it, and so what a known-issues file lists.
type Failure struct {
	ID, Message string
}

// errorPrefix begins the id of a world that could not be simulated.
const errorPrefix = "error/"

// isError reports whether the simulation itself failed, as when it got stuck. A run gives that no verdict.
func (f Failure) isError() bool { return strings.HasPrefix(f.ID, errorPrefix) }

// Headline is the first line of the message.
func (f Failure) Headline() string {
	headline, _, _ := strings.Cut(f.Message, "\n")
	return headline
}

// key tells failures apart: defects by their kind and function, and the breaches of a rule by
// their claim, whichever action or message it is about.
func (f Failure) key() string {
	if strings.HasPrefix(f.ID, report.RefereeSuite+"/") {
		return f.ID + " " + gist(nameInClaim.ReplaceAllString(f.Message, ""))
	}
	return f.ID
}

// name is that of the failure's file, without its ending.
func (f Failure) name() string {
	_, name, _ := strings.Cut(f.ID, "/")
	return gist(name)
}

func (o outcome) passed() bool { return o.Status == report.Passed }

// failures are what the sanitizers, the referee and the scenario's own checks found.
func (o outcome) failures() (all []Failure) {
	if o.err != nil {
		return []Failure{{errorPrefix + gist(o.err.Error()), o.err.Error()}}
	}
	// A crash is told of once, as the defect.
	crashed := slices.ContainsFunc(o.Defects, func(d chip.Defect) bool { return d.Fatal })
	for _, defect := range o.Defects {
		all = append(all, Failure{runner.DefectID(defect), defect.String()})
	}
	for _, finding := range o.Findings {
		for _, violation := range finding.Violations {
			if !crashed || finding.Name != referee.CrashRule {
				all = append(all, Failure{path.Join(report.RefereeSuite, finding.Name), violation.Claim})
			}
		}
	}
	if o.Status == report.Failed && !crashed {
		expected, _, _ := strings.Cut(strings.TrimPrefix(o.Reason, "Expected "), ", but ")
		all = append(all, Failure{path.Join(scenariofile.SuiteName, gist(expected)), o.Reason})
	}
	return all
}

var (
	// quotedLine matches a console line, and captures its command or tool.
	quotedLine = regexp.MustCompile(`"(?:tool_exec )?(\w+).*"`)
	// particular matches a number or an id.
	particular  = regexp.MustCompile(`\b[[:xdigit:]]*\d[[:xdigit:]]*\b`)
	nameInClaim = regexp.MustCompile(`".*"|\w+_\w+`)
	nonWord     = regexp.MustCompile(`\W+`)
)

// gist is what stays of a text from one sequence to the next, as a name.
func gist(text string) string {
	const longest = 100
	text = particular.ReplaceAllString(quotedLine.ReplaceAllString(text, "$1"), "")
	text = nonWord.ReplaceAllString(text, "-")
	return cmp.Or(strings.Trim(text[:min(len(text), longest)], "-_"), "failure")
}

// keepers are the functions that hold more heap than usual, once a sequence that passed has ended.
func (o outcome) keepers(usual map[runner.Function]int64) []runner.Function {
	functions := slices.SortedFunc(maps.Keys(o.Kept), func(a, b runner.Function) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Role, b.Role))
	})
	return slices.DeleteFunc(functions, func(f runner.Function) bool { return !o.passed() || o.Kept[f] <= usual[f] })
}
