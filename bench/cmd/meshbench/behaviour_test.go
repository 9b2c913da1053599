package main_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
)

func TestChangedBehaviourInformsAndGatesOnRequest(t *testing.T) {
	g := NewWithT(t)
	run := func(status int, statement string, more ...string) string {
		project, _ := inConfigShow(t, statement)
		out := t.TempDir()
		benchtest.Expect(t, status, simulated(project, append(more, "--only", "scenarios/timed", "--samples", "1", "--out", out)...)...)
		return out
	}
	const lenient, change = "--threshold=1000%", `reply, sensor> config_show: .* → Extra Node ID.* \(scenarios/timed\)`
	base := run(0, "", "--seed=1")
	slower := run(0, "for (volatile int i = 0; i < 100; i++) {}", "--baseline", base, lenient, "--same-behaviour")
	g.Expect(os.ReadFile(filepath.Join(slower, "comparison.md"))).NotTo(ContainSubstring("behaviour"))

	changed := run(1, `puts("Extra");`, "--baseline", base, lenient, "--same-behaviour")
	for _, name := range []string{"comparison.md", "comparison.html", "comparison.json"} {
		g.Expect(os.ReadFile(filepath.Join(changed, name))).To(ContainSubstring("Extra"), name)
	}
	g.Expect(benchtest.Expect(t, 0, "compare", base, changed, lenient).Out).To(MatchRegexp(change))
	g.Expect(benchtest.Expect(t, 1, "compare", base, changed, lenient, "--same-behaviour").Out).To(ContainSubstring("behaviour changed"))
	g.Expect(benchtest.Expect(t, 3, "compare", base, run(0, "", "--seed=2"), lenient, "--same-behaviour").Out).To(ContainSubstring("not compared"))
}
