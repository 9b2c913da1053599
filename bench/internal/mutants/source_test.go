package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/runner"
	"meshbench/firmware/coverage"
	"meshbench/firmware/testenv"
	"meshbench/reports/report"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, runner.WorkerArgument) {
		main()
		return
	}
	m.Run()
}

func TestMutantsOfSourceMeetEachFate(t *testing.T) {
	g, w, project := NewWithT(t), checkout(t), testenv.EchoProject(t)
	testenv.Write(t, project, map[string]string{"bugs.yaml": `
- {name: forgets, file: main/main.c, edits: [{old: 'fputs(argv[1], file);', new: ''}]}
- {name: chatters, file: main/main.c, edits: [{old: 'publish(note);', new: 'publish(note); puts("more");'}]}
- {name: unreached, file: main/main.c, edits: [{old: 'argv[argc]', new: 'argv[0]'}]}
- {name: broken, file: main/main.c, edits: [{old: 'publish(note);', new: 'publish(;'}]}`})
	var request runner.Request
	request.Roles, request.Scenarios = []string{"sensor"}, []string{filepath.Join(project, "scenarios/note.yaml")}
	g.Expect(sourceCommand{Dir: project, Written: filepath.Join(project, "bugs.yaml")}.try(t.Context(), w, request)).To(Succeed())
	g.Expect(fmt.Sprint(w.out)).To(And(
		MatchRegexp(`caught +forgets\s+by scenarios/note`), MatchRegexp(`SHOWN +chatters\s+by ab`),
		MatchRegexp(`SURVIVED +unreached\s+no scenario runs it`), MatchRegexp(`ERROR +broken`),
	))
}

func TestAnotherMutationTakesOnlyOnePlaceInASample(t *testing.T) {
	g := NewWithT(t)
	var all []mutation
	for i := range 50 {
		all = append(all, mutation{name: fmt.Sprint("a.c:", i)})
	}
	six := draw(all, 1, 6)
	g.Expect(draw(all, 2, 6)).NotTo(Equal(six))
	g.Expect(draw(slices.DeleteFunc(all, func(m mutation) bool { return m.name == six[0].name }), 1, 5)).To(Equal(six[1:]))
}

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
