package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/reports/report"
)

func budgetFile(t *testing.T, budgets ...string) string {
	path := filepath.Join(t.TempDir(), "rig.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte("budgets:\n- "+strings.Join(budgets, "\n- ")), 0o666)).To(Succeed())
	return path
}

func withBudgets(file string, more ...string) []string {
	return append([]string{"run", "--config", file, "--only", "closed-loop/sensor-read,closed-loop/status-light", "--rounds", "1", "--samples", "2"}, more...)
}

func TestABrokenBudgetFailsItsShardAndTheMerge(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	file := budgetFile(t, "{metric: closed-loop/sensor-read/messages, at_most: 1, name: chatter}", "{metric: heap/*/internal-free, at_least: 1kB}")
	first, second, merged := filepath.Join(dir, "1"), filepath.Join(dir, "2"), filepath.Join(dir, "merged")
	const broken = `the max of closed-loop/sensor-read/messages is \d+ messages, and the budget is at most 1 messages`

	g.Expect(benchtest.Expect(t, 1, withBudgets(file, "--shard", "1/2", "--out", first)...).Out).To(MatchRegexp(broken))
	benchtest.Expect(t, 0, withBudgets(file, "--shard", "2/2", "--out", second)...)
	benchtest.Expect(t, 1, "merge", second, first, "--out", merged)
	g.Expect(os.ReadFile(filepath.Join(merged, "junit.xml"))).To(MatchRegexp(`name="budget/chatter".*\s*<failure message="` + broken))

	resumed := benchtest.Expect(t, 1, "run", "--resume", first, "--config", budgetFile(t, "{metric: heap/*/internal-free, at_least: 1kB}"))
	g.Expect(resumed.Out).To(And(MatchRegexp(broken), ContainSubstring("The budgets have changed")))
}

func TestABudgetThatCannotBeMeasuredIsNoPass(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	leak := benchtest.Expect(t, 3, withBudgets(budgetFile(t, "{metric: '*/heap-kept', at_most: 0}"), "--out", t.TempDir())...)
	g.Expect(leak.Out).To(ContainSubstring("was not measured: needs the firmware's source"))
	unknown := benchtest.Expect(t, 2, withBudgets(budgetFile(t, "{metric: heap/sensor/dma, at_least: 1kB}"), "--out", t.TempDir())...)
	g.Expect(unknown.Err).To(ContainSubstring(`the budget on "heap/sensor/dma" names no metric`))
}

func TestAMistakenBudgetIsRefusedBeforeTheRun(t *testing.T) {
	t.Parallel()
	for budget, want := range map[string]string{
		"{metric: closed-loop/sensor-read, at_most: 1s}":       `did you mean "closed-loop/sensor-read/total"?`,
		"{metric: closed-loop/sensor-raed/total, at_most: 1s}": `did you mean "closed-loop/sensor-read/total"?`,
		"{metric: closed-loop/sensor-read/speed, at_most: 1s}": "names no metric",
		"{metric: heap/*/intrnal-free, at_least: 1kB}":         `did you mean "internal-free"?`,
		"{metric: policy/missing-allow/total, at_most: 1s}":    "policy/missing-allow is not timed",
		"{metric: closed-loop/*/total, at_most: 800}":          "needs a unit",
		"{metric: heap/*/internal-free, at_least: 1s}":         "is in bytes",
	} {
		g, file, out := NewWithT(t), budgetFile(t, budget), filepath.Join(t.TempDir(), "run")
		refusal := benchtest.Expect(t, 2, withBudgets(file, "--out", out)...).Err
		g.Expect(strings.Split(strings.TrimSpace(refusal), "\n")).To(ConsistOf(And(ContainSubstring("rig.yaml:2:"), ContainSubstring(want))))
		g.Expect(out).NotTo(BeAnExistingFile())
		g.Expect(benchtest.Expect(t, 2, "validate", file).Out).To(ContainSubstring(want))
	}
}

func TestALeakBreaksAScenariosOwnBudget(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	project, _ := inConfigShow(t, "static void *volatile kept; kept = malloc(16); (void)kept;")
	scenario := timedScenario + "budgets: [{metric: '*/heap-kept', at_most: 0}, {of: p95, at_most: 1min}]"
	g.Expect(os.WriteFile(filepath.Join(project, "scenarios/timed.yaml"), []byte(scenario), 0o600)).To(Succeed())
	args := simulated(project, "--only", "scenarios/timed", "--rounds", "1", "--samples", "3")
	g.Expect(benchtest.Expect(t, 1, append(args, "--out", out)...).Out).To(And(
		MatchRegexp(`the max of scenarios/timed/sensor/heap-kept is \d+ bytes, and the budget is at most 0 bytes`),
		ContainSubstring("the p95 of scenarios/timed/total is")))

	// Whatever a run records, a budget can name.
	run, err := report.Read(out)
	g.Expect(err).NotTo(HaveOccurred())
	var budgets []string
	for _, m := range run.Metrics {
		budgets = append(budgets, fmt.Sprintf("{metric: %q, at_least: 0}", m.Name))
	}
	again := benchtest.Expect(t, 1, append(args, "--config", budgetFile(t, budgets...), "--out", t.TempDir())...)
	g.Expect(strings.Count(again.Out, "the budget is at least 0")).To(Equal(len(budgets)))
}
