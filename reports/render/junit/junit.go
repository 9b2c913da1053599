// Package junit writes a run as JUnit XML, with one test case for each scenario.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"meshbench/reports/render/outline"
	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// FileName is the name of the file in a run's folder.
const FileName = "junit.xml"

type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	totals
	Suites []testSuite `xml:"testsuite"`
}

type testSuite struct {
	totals
	Skipped    int        `xml:"skipped,attr"`
	Timestamp  string     `xml:"timestamp,attr,omitempty"`
	Properties []property `xml:"properties>property"`
	Cases      []testCase `xml:"testcase"`
}

type totals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Time    seconds  `xml:"time,attr"`
	Skipped *finding `xml:"skipped"`
	Error   *finding `xml:"error"`
	Failure *finding `xml:"failure"`
	Output  string   `xml:"system-out,omitempty"`
}

type finding struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// seconds is written as a decimal, since JUnit's schema allows no exponent.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s), 'f', 3, 64), nil
}

// Run writes r. The file is free of failures and errors only if the run passed:
// whatever voids a pass becomes an error of the case "meshbench/verdict".
func Run(w io.Writer, r *report.Report) error {
	whole := *r
	if doubts := r.Doubts(); len(doubts) > 0 {
		verdict := report.Scenario{ID: "meshbench/verdict", Suite: "meshbench", Status: report.Error, Reason: strings.Join(doubts, "\n")}
		whole.Scenarios = append([]report.Scenario{verdict}, r.Scenarios...)
	}
	root := testSuites{totals: newTotals("meshbench", whole.Tally())}
	root.Time = seconds(r.Seconds)
	for _, tally := range whole.SuiteTallies() {
		root.Suites = append(root.Suites, newSuite(&whole, tally))
	}
	data, err := xml.MarshalIndent(root, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

func newTotals(name string, tally report.Tally) totals {
	return totals{Name: words.Line(name), Tests: tally.Total(), Failures: tally.Failed, Errors: tally.Errors}
}

func newSuite(r *report.Report, tally report.Tally) testSuite {
	suite := testSuite{totals: newTotals(tally.Suite, tally), Skipped: tally.Skipped, Properties: []property{
		{"build", words.Line(r.Build.Name())},
		{"built_in", strconv.FormatBool(r.Build.BuiltIn)},
		{"rig", words.Line(r.Rig.Setup().String())},
		{"seed", strconv.FormatInt(r.Seed, 10)},
	}}
	if !r.Started.IsZero() {
		suite.Timestamp = r.Started.UTC().Format("2006-01-02T15:04:05")
	}
	for _, s := range r.Scenarios {
		if s.Suite == tally.Suite {
			suite.Cases = append(suite.Cases, newCase(s))
			suite.Time += seconds(s.Seconds)
		}
	}
	return suite
}

func newCase(s report.Scenario) testCase {
	c := testCase{Name: words.Line(s.ID), Class: words.Line(s.Suite), Time: seconds(s.Seconds)}
	problem := outline.NewProblem(s)
	found := finding{
		Message: words.Line(words.Headline(problem.Evidence[0].Message)),
		Detail:  strings.TrimSpace(problem.Extent + "\n" + problem.Excerpt()),
	}
	switch s.Status {
	case report.Failed:
		c.Failure = &found
	case report.Error:
		c.Error = &found
	case report.Skipped:
		c.Skipped = &finding{Message: found.Message}
	case report.Known:
		c.Output = "known failure: " + found.Detail
	}
	return c
}
