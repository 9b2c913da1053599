package compare_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/reports/compare"
	"meshbench/reports/report"
	"meshbench/reports/reporttest"
)

// played is a simulated run of one scenario, with a character for each seed: "." for a
// pass, "x" for a failure, and a digit for a pass that met a defect in a function at so many places.
func played(build, seeds, function string) *report.Report {
	r := run(build)
	s := reporttest.Scenario("loop/read", report.Passed, 0, len(seeds))
	defect := report.Scenario{ID: path.Join(report.DefectSuite, "heap-use-after-free", function), Suite: report.DefectSuite, Status: report.Failed}
	for round, seed := range seeds {
		play := report.Play{Round: round, Status: report.Passed}
		switch seed {
		case '.':
			s.Passes++
		case 'x':
			play.Status, s.Status = report.Failed, report.Failed
		default:
			play.Met, s.Status = map[string]int{defect.ID: int(seed - '0')}, report.Failed
			for len(defect.Failures) < play.Met[defect.ID] {
				// No two builds have a place on the same line.
				message := fmt.Sprintf("in %s at %s.c:%d", function, build, len(defect.Failures))
				defect.Failures = append(defect.Failures, report.Evidence{During: s.ID, Role: "guardian", Message: message})
			}
		}
		s.Plays, r.Rounds = append(s.Plays, play), append(r.Rounds, report.Round{})
	}
	if r.Scenarios = []report.Scenario{s}; len(defect.Failures) > 0 {
		r.Scenarios = append(r.Scenarios, defect)
	}
	r.Selection.Suites = []string{"loop"}
	return simulate(r, 1)
}

func TestOnlyWhatAChangeMadeWorseFails(t *testing.T) {
	clean := strings.Repeat(".", 20)
	for name, c := range map[string]struct {
		base, next string
		verdict    compare.Verdict
		rerun      bool
	}{
		"one new failure is suspected":         {".", "x", compare.Regressed, true},
		"six are certain":                      {"......", "xxxxxx", compare.Regressed, false},
		"the base fails on other seeds":        {"..x.xx", "x.x..x", compare.Pass, false},
		"both always fail":                     {"x", "x", compare.Pass, false},
		"one in twenty is chance":              {clean, "x" + clean[1:], compare.Pass, false},
		"one in two is not":                    {clean, strings.Repeat("x.", 10), compare.Regressed, false},
		"a rare failure becomes the rule":      {"x" + clean[1:], strings.Repeat("x", 20), compare.Regressed, false},
		"it may have become more frequent":     {"x.....", "xxxx.x", compare.Pass, true},
		"a fix may be luck":                    {"x", ".", compare.Pass, true},
		"a defect has moved":                   {"2", "2", compare.Pass, false},
		"a defect is fixed":                    {"111111", "......", compare.Pass, false},
		"a defect shows on other seeds":        {".1..1.", "1..1..", compare.Pass, false},
		"a new defect is suspected":            {".", "1", compare.Regressed, true},
		"a further place is new":               {"222222", "333333", compare.Regressed, false},
		"the base has it too, on another seed": {"223222", "322222", compare.Pass, false},
		"an old defect hides no new failure":   {"111111", "1xxxxxxxxx", compare.Regressed, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, result := NewWithT(t), compare.Reports(played("a", c.base, "send"), played("b", c.next, "send"), nil)
			expect(t, result, c.verdict)
			asksForSeeds := len(result.Reruns) > 0
			g.Expect(asksForSeeds).To(Equal(c.rerun))
			g.Expect(result.Confirmed()).To(Equal(c.verdict == compare.Regressed && !c.rerun))
		})
	}
}

func TestADefectInARenamedFunctionIsTheSame(t *testing.T) {
	g, base := NewWithT(t), played("a", "222222", "send")
	result := compare.Reports(base, played("b", "222222", "transmit"), nil)
	expect(t, result, compare.Pass)
	g.Expect(result.Scenarios).To(HaveEach(HaveField("Verdict", compare.StillFailing)))

	result = compare.Reports(base, played("b", "333333", "transmit"), nil)
	g.Expect(result.Scenarios).To(ContainElement(And(HaveField("Verdict", compare.NewlyFailing), HaveField("Role", "guardian"))))
}

func TestAFurtherPlaceIsTheOneShown(t *testing.T) {
	base, next := played("a", "222222", "send"), played("a", "333333", "send")
	next.Build.ID = "b"
	NewWithT(t).Expect(compare.Reports(base, next, nil).Scenarios).To(ContainElement(HaveField("Reason", "in send at a.c:2")))
}

func TestAFixMustBeMoreThanLuck(t *testing.T) {
	for base, verdict := range map[string]compare.ScenarioVerdict{"xxxxxx": compare.Fixed, "x.....": compare.ByChance} {
		result := compare.Reports(played("a", base, "send"), played("b", "......", "send"), nil)
		NewWithT(t).Expect(result.Scenarios).To(ConsistOf(HaveField("Verdict", verdict)))
	}
}

func TestAScenarioThatOnlyMissesARaceIsNotFixed(t *testing.T) {
	for base, verdict := range map[string]compare.ScenarioVerdict{"1": compare.ByChance, "1.....": compare.ByChance, "111111": compare.Fixed} {
		g, next := NewWithT(t), played("b", strings.Repeat(".", len(base)), "send")
		verdictOn := func() compare.ScenarioVerdict {
			return compare.Reports(played("a", base, "send"), next, nil).Scenarios[1].Verdict
		}
		g.Expect(verdictOn()).To(Equal(compare.Fixed), "with the defect gone")
		next.Scenarios = append(next.Scenarios, played("b", "1", "send").Scenarios[1])
		g.Expect(verdictOn()).To(Equal(verdict), base)
		if len(base) == 1 {
			asked := compare.Reports(played("a", base, "send"), next, nil).Reruns
			g.Expect(asked).To(ContainElement(HaveField("Scenario", next.Scenarios[0].ID)), "more seeds may show a fix")
		}
	}
}

func TestOneBuildDoesNotRegressByItsSeed(t *testing.T) {
	result := compare.Reports(played("a", ".", "send"), simulate(played("a", "x", "send"), 2), nil)
	expect(t, result, compare.Pass, "no more often than chance explains")
}

func TestASeedThatIsRunAgainIsNoMoreEvidence(t *testing.T) {
	often := func(r *report.Report) *report.Report { return report.Pool([]*report.Report{r, r, r, r, r, r}) }
	result := compare.Reports(often(played("a", ".", "send")), often(played("b", "x", "send")), nil)
	NewWithT(t).Expect(result.Confirmed()).To(BeFalse())
}

func TestOnlyABudgetThatTheBaseKeepsCanRegress(t *testing.T) {
	taking := func(ms float64) *report.Report {
		r := run(fmt.Sprint(ms), timing(total, steady(10, 1, ms)))
		r.Budgets = []report.Budget{{ID: "budget/read", Metric: total, Statistic: "max", Limit: 100, Unit: report.Milliseconds, Always: true}}
		r.JudgeBudgets()
		return simulate(r, 1)
	}
	expect(t, compare.Reports(taking(100), taking(101), nil), compare.Regressed, "newly failing: budget/read")
	expect(t, compare.Reports(taking(101), taking(102), nil), compare.Pass, "failing in the base as well: budget/read")
}
