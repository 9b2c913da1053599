package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/reports/compare"
	"meshbench/reports/report"
)

func checkout(t *testing.T) *workshop {
	root, err := filepath.Abs("../../..")
	NewWithT(t).Expect(err).To(Succeed())
	return &workshop{root: root, dir: t.TempDir(), jobs: 2, out: &strings.Builder{}}
}

func TestEveryPatchApplies(t *testing.T) {
	g, w := NewWithT(t), checkout(t)
	patches, err := w.patches()
	g.Expect(err).To(Succeed())
	g.Expect(len(patches)).To(BeNumerically(">=", 45))
	var names []string
	for _, p := range patches {
		g.Expect(names).NotTo(ContainElement(p.Name))
		names = append(names, p.Name)
		g.Expect(p.Check).To(BeElementOf(append(suiteChecks(), "load", soakCheck, compareCheck)), p.Name)
		g.Expect(p.Edits).NotTo(BeEmpty(), p.Name)
		patched, err := w.apply(p)
		g.Expect(err).To(Succeed(), p.Name)
		g.Expect(parser.ParseFile(token.NewFileSet(), p.File, patched[p.File], 0)).Error().To(Succeed(), p.Name)
	}
}

func TestAnEditMustHaveOnePlace(t *testing.T) {
	for _, old := range []string{"return", "no such code"} {
		_, err := checkout(t).apply(patch{File: "guardian/table.go", Edits: []edit{{Old: old}}})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("must hold %q once", old)))
	}
}

func TestEveryListedEquivalentExists(t *testing.T) {
	g, w := NewWithT(t), checkout(t)
	sites, _, err := w.instrument()
	g.Expect(err).To(Succeed())
	listed, err := w.equivalents()
	g.Expect(err).To(Succeed())
	stale := slices.DeleteFunc(listed, func(entry string) bool {
		return slices.ContainsFunc(sites, func(s site) bool { return s.isListedAs(entry) })
	})
	g.Expect(stale).To(BeEmpty())
}

func TestInstrumenting(t *testing.T) {
	g, in := NewWithT(t), instrumenter{sources: sources{}}
	g.Expect(in.add("p/f.go", `package p
func f(n int) int {
	m := n
	if n > 0 { return m }
	switch n { case 1: m++ }
	switch { case n < 0: m++ }
	return m
}`)).To(Succeed())
	g.Expect(in.sources["p/f.go"]).To(Equal(`package p; import "meshbench/bench/internal/mutants/trigger"
func f(n int) int {
	m := n
	if trigger.On(1) != (n > 0) { if !trigger.On(2) { return m } }
	switch n { case 1: if !trigger.On(3) { m++ } }
	switch { case trigger.On(4) != (n < 0): if !trigger.On(5) { m++ } }
	return m
}`))
	g.Expect(in.sites[4]).To(Equal(site{name: "p/f.go f: drop m++ #2", file: "p/f.go", number: 5}))
}

func TestAListedMutationGivesItsPlaceToTheNext(t *testing.T) {
	g := NewWithT(t)
	var sites []site
	for i := range 50 {
		sites = append(sites, site{name: fmt.Sprintf("f.go f%d: drop x()", i)})
	}
	sample := func(seed int64, size uint, listed string) ([]site, int) {
		return draw(sampleFlags{Seed: seed, Sample: size}, sites, func(s site) string { return s.name }, func(s site) bool { return s.isListedAs(listed) })
	}
	six, _ := sample(1, 6, "")
	five, passedOver := sample(1, 5, strings.TrimSuffix(six[0].name, " drop x()"))
	g.Expect(five).To(Equal(six[1:]))
	g.Expect(passedOver).To(Equal(1))
	reseeded, _ := sample(2, 6, "")
	g.Expect(reseeded).NotTo(Equal(six))
}

func TestARigErrorIsNoCatch(t *testing.T) {
	lost := &report.Report{Complete: true, Scenarios: []report.Scenario{{ID: "policy/audit", Status: report.Error}}}
	NewWithT(t).Expect(failure(lost)).Error().To(MatchError(ContainSubstring("lost to a rig error")))
}

func TestASlowdownMustBeBlamedOnItsStage(t *testing.T) {
	g := NewWithT(t)
	result := compare.Result{Verdict: compare.Regressed, Metrics: []compare.Metric{
		{Name: "a/total", Verdict: compare.Worse, Gated: true, Blame: &compare.Blame{Stage: "dispatch"}},
		{Name: "a/policy", Verdict: compare.Worse},
	}}
	g.Expect(regression(result, "dispatch")).To(WithTransform(func(f finding) string { return f.by }, Equal("compare a/total")))
	g.Expect(regression(result, "policy")).Error().To(MatchError(ContainSubstring("not in policy")))
}

func TestOnlyAFailedRunIsACatch(t *testing.T) {
	g, w := NewWithT(t), checkout(t)
	w.meshbench = benchtest.Binary(t)
	checks := []string{"channel"}
	editing := func(name, old, replacement string) mutant {
		return w.written(patch{Name: name, File: "feishu/event.go", Edits: []edit{{old, replacement}}}, "", checks)
	}
	bug := editing("bug", "if b.isRepeat(id)", "if false")
	g.Expect(w.hunt(t.Context(), []mutant{
		bug,
		editing("broken", "if b.isRepeat(id)", "if undeclared"),
		editing("harmless", "// receive turns", "// It turns"),
	})).To(Equal(score{caught: 1, survived: 1, undecided: 1}))
	g.Expect(fmt.Sprint(w.out)).To(And(
		MatchRegexp(`caught +bug\s+by channel/feishu-`), MatchRegexp(`ERROR +broken\s+it does not build`), MatchRegexp(`SURVIVED +harmless`)))

	buggy := subject{name: "unmutated", node: filepath.Join(w.dir, "bug/build/bug")}
	g.Expect(w.vouch(t.Context(), checks, func(string) subject { return buggy })).To(MatchError(HavePrefix("the unmutated node fails channel/")))
}
