package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"path/filepath"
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
	editing := func(name, old, replacement string) mutant {
		return w.written(patch{Name: name, Check: "channel", File: "feishu/event.go", Edits: []edit{{old, replacement}}}, "")
	}
	bug := editing("bug", "if b.isRepeat(id)", "if false")
	g.Expect(w.hunt(t.Context(), []mutant{
		bug,
		editing("broken", "if b.isRepeat(id)", "if undeclared"),
		editing("harmless", "// receive turns", "// It turns"),
	})).To(Equal(score{caught: 1, survived: 1, undecided: 1}))
	g.Expect(fmt.Sprint(w.out)).To(And(
		MatchRegexp(`caught +bug\s+by channel/feishu-`), MatchRegexp(`ERROR +broken\s+it does not build`), MatchRegexp(`SURVIVED +harmless`)))

	g.Expect(w.vouch(t.Context(), filepath.Join(w.dir, "bug/build/bug"), []string{"channel"})).To(MatchError(HavePrefix("the unmutated node fails channel/")))
}
