package journal_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/bench/journal"
	"meshbench/reports/report"
)

func header(ids ...string) (h journal.Header) {
	for _, id := range ids {
		h.Planned.Scenarios = append(h.Planned.Scenarios, report.Scenario{ID: id})
	}
	return h
}

func began(round int) journal.Entry { return journal.Entry{Began: &journal.Began{Round: round}} }

var ended = journal.Entry{Ended: &journal.Ended{}}

func result(id string, status report.Status, samples ...float64) journal.Entry {
	return journal.Entry{Result: &journal.Result{
		Scenario: id, Status: status, Reason: string(status), Passes: len(samples),
		Series: []journal.Series{{Name: id + "/total", Samples: samples}},
	}}
}

func write(t *testing.T, h journal.Header, entries ...journal.Entry) (dir string, r *report.Report) {
	t.Helper()
	dir = t.TempDir()
	j, err := journal.Create(dir, h)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, entry := range entries {
		j.Add(entry)
	}
	NewWithT(t).Expect(j.Close()).To(Succeed())
	return dir, j.Report()
}

func TestARoundBegunAgainKeepsOnlyItsFailures(t *testing.T) {
	_, r := write(t, header("a", "b"),
		began(0), result("a", report.Passed, 1), result("b", report.Failed, 2),
		began(0), result("a", report.Passed, 3), ended)

	g := NewWithT(t)
	g.Expect(r.Rounds).To(HaveLen(1))
	g.Expect(r.Metrics[0].Rounds).To(Equal([][]float64{{3}}))
	g.Expect(r.Scenarios).To(Equal([]report.Scenario{
		{ID: "a", Status: report.Passed, Reason: "passed", Passes: 1, Trials: 1},
		{ID: "b", Status: report.Failed, Reason: "failed", Passes: 1, Trials: 2},
	}))
}

func TestOnlyTheSlowestTrialSoFarIsStored(t *testing.T) {
	slowest := func(trial string, ms float64) journal.Entry {
		entry := result("a", report.Passed, ms)
		entry.Result.Slowest = &report.Evidence{Trial: trial, Spans: []report.Span{{EndMS: ms}}}
		return entry
	}
	dir, r := write(t, header("a"),
		began(0), slowest("withdrawn", 9), began(0), slowest("first", 2), ended,
		began(1), slowest("slower", 3), ended, began(2), slowest("quicker", 1), ended)

	g := NewWithT(t)
	g.Expect(r.Scenarios[0].Slowest.Trial).To(Equal("slower"))
	g.Expect(os.ReadFile(filepath.Join(dir, journal.FileName))).To(And(ContainSubstring("first"), Not(ContainSubstring("quicker"))))
}

func TestAScenarioTakesTheGravestOutcomeOfItsRounds(t *testing.T) {
	for _, c := range []struct{ one, other, want report.Status }{
		{report.Passed, report.Failed, report.Failed},
		{report.Passed, report.Error, report.Error},
		{report.Passed, report.Known, report.Known},
		{report.Known, report.Failed, report.Failed},
		{report.Error, report.Failed, report.Failed},
		{report.Skipped, report.Failed, report.Failed},
		{report.Skipped, report.Skipped, report.Skipped},
		{report.Skipped, report.Passed, report.Error}, // equipment came or went
		{"", report.Passed, report.Passed},            // cut short
		{"", "", report.Skipped},
	} {
		for _, order := range [][2]report.Status{{c.one, c.other}, {c.other, c.one}} {
			_, r := write(t, header("a"), began(0), result("a", order[0]), ended, began(1), result("a", order[1]), ended)
			if got := r.Scenarios[0].Status; got != c.want {
				t.Errorf("%s gave %s, want %s", order, got, c.want)
			}
		}
	}
}

func TestAJournalCutAnywhereResumesWithEachSampleOnce(t *testing.T) {
	rounds := [][]journal.Entry{
		{began(0), result("a", report.Passed, 1, 2), ended},
		{began(1), result("a", report.Passed, 3, 4), ended},
	}
	dir, _ := write(t, header("a"), append(rounds[0], rounds[1]...)...)
	path := filepath.Join(dir, journal.FileName)
	whole, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	headerBytes := strings.Index(string(whole), "\n") + 1

	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		kept := string(whole[:rapid.IntRange(headerBytes, len(whole)).Draw(t, "kept")])
		zeros := strings.Repeat("\x00", rapid.IntRange(0, 9).Draw(t, "zeros"))
		g.Expect(os.WriteFile(path, []byte(kept+zeros), 0o600)).To(Succeed())

		j, err := journal.Reopen(dir)
		g.Expect(err).NotTo(HaveOccurred())
		for _, entry := range slices.Concat(rounds[j.RoundsEnded():]...) {
			j.Add(entry)
		}
		g.Expect(j.Close()).To(Succeed())

		j, err = journal.Reopen(dir)
		g.Expect(err).NotTo(HaveOccurred())
		defer j.Close()
		g.Expect(j.Report().Metrics[0].Rounds).To(Equal([][]float64{{1, 2}, {3, 4}}))
	})
}

func TestDamageInTheMiddleIsRefused(t *testing.T) {
	g := NewWithT(t)
	dir, _ := write(t, header("a"), began(0), result("a", report.Failed), ended)
	path := filepath.Join(dir, journal.FileName)
	whole, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(path, []byte(strings.Replace(string(whole), `{"result"`, `{result`, 1)), 0o600)).To(Succeed())

	g.Expect(journal.Reopen(dir)).Error().To(MatchError(ContainSubstring("is damaged at byte")))
}

func TestResumingWithdrawsOnlyTheFaultsOfAnUnfinishedRun(t *testing.T) {
	for complete, faults := range map[bool]int{false: 0, true: 1} {
		_, r := write(t, header("a"), began(0), result("a", report.Passed, 1), ended, journal.Entry{Fault: "brownout"},
			journal.Entry{Closed: &journal.Closed{Complete: complete}}, journal.Entry{Resumed: true})
		NewWithT(t).Expect(r.Faults).To(HaveLen(faults))
	}
}

func TestALaterFindingCannotWithdrawAFailure(t *testing.T) {
	finding := func(id string, status report.Status) journal.Entry {
		return journal.Entry{Finding: &report.Scenario{ID: id, Status: status}}
	}
	_, r := write(t, header(),
		finding("a", report.Failed), finding("b", report.Passed), finding("a", report.Passed), finding("b", report.Failed))
	NewWithT(t).Expect(r.Scenarios).To(Equal([]report.Scenario{{ID: "a", Status: report.Failed}, {ID: "b", Status: report.Failed}}))
}
