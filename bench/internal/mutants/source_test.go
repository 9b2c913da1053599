package main

import (
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/coverage"
	"meshbench/reports/report"
)

func TestAMutantIsTriedOnTheScenariosThatRunIt(t *testing.T) {
	runs := func(numbers ...int) map[coverage.Line]bool {
		lines := map[coverage.Line]bool{}
		for _, number := range numbers {
			lines[coverage.Line{File: "a.c", Number: number}] = true
		}
		return lines
	}
	b := sourceBench{
		coverage: report.Coverage{{Path: "a.c", Ran: []int{10, 11}, Missed: []report.SourceLine{{Number: 12}}}},
		reach:    map[string]map[coverage.Line]bool{"elsewhere": runs(), "in-passing": runs(10), "on-purpose": runs(10, 11)},
	}
	for line, want := range map[int][]string{
		10: {"on-purpose", "in-passing"},
		11: {"on-purpose"},
		12: {},
		1:  {"on-purpose", "in-passing", "elsewhere"}, // a macro
	} {
		NewWithT(t).Expect(b.scenariosFor(mutation{file: "a.c", lines: []int{line}})).To(Equal(want), "line %d", line)
	}
}
