package plan_test

import (
	"fmt"
	"path"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/bench/benchtest"
	"meshbench/bench/plan"
	"meshbench/reports/report"
	"meshbench/suites/engine"
	"meshbench/suites/spec"
)

func declared(id string, decorators ...any) func() {
	return benchtest.Spec(id, "", decorators, func() {})
}

func catalogue() []engine.Suite {
	extra := engine.NewSuite("extra", declared("long"))
	extra.OnRequest = true
	return []engine.Suite{
		engine.NewSuite("one", declared("risky", spec.Risky), declared("timed", spec.Timed), declared("plain")),
		engine.NewSuite("two", declared("slow", spec.Restarts), declared("gap", spec.Hardening)),
		extra,
	}
}

func selected(g Gomega, filter plan.Filter) (ids []string) {
	scenarios, _, err := filter.Select(catalogue())
	g.Expect(err).NotTo(HaveOccurred())
	for _, s := range scenarios {
		ids = append(ids, s.ID)
	}
	return ids
}

func TestSelection(t *testing.T) {
	g := NewWithT(t)
	g.Expect(selected(g, plan.Filter{})).To(And(HaveLen(5), Not(ContainElement("extra/long"))))
	g.Expect(selected(g, plan.Filter{Suites: []string{"all"}})).To(HaveLen(6))
	g.Expect(selected(g, plan.Filter{Label: "two && !hardening"})).To(ConsistOf("two/slow"))
	g.Expect(selected(g, plan.Filter{Only: []string{"extra/long"}})).To(ConsistOf("extra/long"))
	g.Expect(selected(g, plan.Filter{Only: []string{"two/*", "*lai?"}})).To(ConsistOf("two/slow", "two/gap", "one/plain"))

	var shares []string
	for i := range 3 {
		shares = append(shares, selected(g, plan.Filter{Shard: fmt.Sprintf("%d/3", i+1)})...)
	}
	g.Expect(shares).To(ConsistOf(selected(g, plan.Filter{})))
}

func TestAStoredGlobTellsAMissingScenarioFromAnUnselectedOne(t *testing.T) {
	g := NewWithT(t)
	_, stored, err := plan.Filter{Only: []string{"*/*l*"}, Label: "!slow"}.Select(catalogue())
	g.Expect(err).NotTo(HaveOccurred())
	for id, included := range map[string]bool{
		"one/deleted": true, "gone/deleted": true, "one/other": false, "two/slow": false, "defect/leak": false, "budget/limit": false,
	} {
		g.Expect(stored.Includes(report.Scenario{ID: id, Suite: path.Dir(id)})).To(Equal(included), id)
	}
}

func TestAMistypedScenarioGetsASuggestion(t *testing.T) {
	for id, want := range map[string]string{
		"one/timd": `did you mean "one/timed"`, "timed": `did you mean "one/timed"`,
		"one/x*": `no scenario matches "one/x*"`, "tim*": `did you mean "one/tim*"`, "one": `did you mean "one/*"`, "[x": "syntax error",
		"two/slow": "not in the suites that --suite names", "something/else": "meshbench list",
	} {
		_, _, err := plan.Filter{Suites: []string{"one"}, Only: []string{id}}.Select(catalogue())
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestEveryPlanKeepsItsRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		size := plan.Size{Rounds: rapid.IntRange(1, 12).Draw(t, "rounds"), Samples: 7, Paced: rapid.Bool().Draw(t, "paced")}
		p, err := plan.New(catalogue(), plan.Filter{}, size, rapid.Int64().Draw(t, "seed"))
		g.Expect(err).NotTo(HaveOccurred())

		trials := map[string]int{}
		for round := range size.Rounds {
			jobs := p.Jobs(round)
			g.Expect(order(jobs)).To(Equal(order(p.Jobs(round))))
			for i, job := range jobs {
				trials[job.Scenario.ID] += job.Trials
				g.Expect(job.Scenario.Is(engine.LabelRisky) && i < len(jobs)-1).To(BeFalse(), "a risky scenario is not last")
				g.Expect(job.Scenario.Is(engine.LabelRestarts) && i > 0).To(BeFalse(), "a scenario that restarts is not first")
			}
		}
		untimed := size.Rounds
		if size.Paced {
			untimed = 1
		}
		g.Expect(trials).To(Equal(map[string]int{
			"one/timed": 7 * size.Rounds, "two/slow": 1, "one/risky": untimed, "one/plain": untimed, "two/gap": untimed,
		}))
	})
}

func TestOnlyTheDefaultRunOnBoardsIsShortened(t *testing.T) {
	g := NewWithT(t)
	suites := []engine.Suite{engine.NewSuite("s",
		declared("thorough", spec.Thorough), declared("minor", spec.Timed, spec.Minor),
	)}
	p, err := plan.New(suites, plan.Filter{}, plan.Size{Paced: true}, 1)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.JobCount(0)).To(Equal(1))
	g.Expect(p.Selection.Excluded).To(ConsistOf("s/thorough"))

	p, err = plan.New(suites, plan.Filter{Suites: []string{"s"}}, plan.Size{Paced: true}, 1)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.JobCount(0)).To(Equal(1 + p.Selection.Rounds))
}

func TestScenariosThatRunOnceGetOneRoundAndTheirOwnEstimate(t *testing.T) {
	g := NewWithT(t)
	long := declared("long", spec.Slow, spec.Lasts(time.Hour))
	p, err := plan.New([]engine.Suite{engine.NewSuite("s", long)}, plan.Filter{}, plan.Size{Paced: true}, 1)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.Selection.Rounds).To(Equal(1))
	g.Expect(p.EstimateAtMost()).To(BeNumerically("~", time.Hour, time.Minute))
}

func TestOrderChangesFromRoundToRound(t *testing.T) {
	p, err := plan.New(catalogue(), plan.Filter{Label: "!slow"}, plan.Size{}, 1)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var firsts []string
	for round := range p.Selection.Rounds {
		firsts = append(firsts, p.Jobs(round)[0].Scenario.ID)
	}
	NewWithT(t).Expect(len(slices.Compact(firsts))).To(BeNumerically(">", 1))
}

func order(jobs []engine.Job) (draws []string) {
	for _, job := range jobs {
		draws = append(draws, fmt.Sprint(job.Scenario.ID, job.Rand.Uint64()))
	}
	return draws
}

func TestAPoolOfTwoSeedsIsNotOnOneSeed(t *testing.T) {
	onSeed := func(seed int64) *report.Report {
		return &report.Report{Seed: seed, Rounds: []report.Round{{Pair: plan.Plan{Seed: seed}.PairName(0)}}}
	}
	g := NewWithT(t)
	g.Expect(plan.OnOneSeed(report.Pool([]*report.Report{onSeed(1), onSeed(1)}))).To(BeTrue())
	g.Expect(plan.OnOneSeed(report.Pool([]*report.Report{onSeed(12), onSeed(1)}))).To(BeFalse())
	g.Expect(plan.OnOneSeed(&report.Report{Seed: 1, Rounds: []report.Round{{}}})).To(BeFalse(), "on the wall clock")
}
