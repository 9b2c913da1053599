package bisect_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/bisect"
	"meshbench/bench/runner"
	"meshbench/firmware/build"
	"meshbench/firmware/testenv"
	"meshbench/reports/compare"
	"meshbench/reports/report"
)

const commits = 64

// history makes a repository whose commits have their numbers as subjects and tags.
// Each of the commits 21 to 30 is on a branch from 10, which 31 merges.
func history(t *testing.T) build.Repository {
	t.Helper()
	testenv.Program(t, "git")
	var script strings.Builder
	for n := 0; n <= commits; n++ {
		fmt.Fprintf(&script, "commit refs/tags/%d\nmark :%d\ncommitter CI <ci@example.com> %[2]d +0000\ndata <<END\n%[1]d\nEND\n", n, n+1)
		for i, parent := range parentsOf(n) {
			fmt.Fprintf(&script, "%s :%d\n", []string{"from", "merge"}[i], parent+1)
		}
	}
	dir := t.TempDir()
	for _, arguments := range [][]string{{"init"}, {"fast-import"}} {
		git := exec.CommandContext(t.Context(), "git", arguments...)
		git.Dir, git.Stdin = dir, strings.NewReader(script.String())
		out, err := git.CombinedOutput()
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(out))
	}
	return build.Repository{Dir: dir}
}

func parentsOf(n int) []int {
	switch n {
	case 0:
		return nil
	case 21:
		return []int{10}
	case 31:
		return []int{20, 30}
	}
	return []int{n - 1}
}

func includes(commit, change int) bool {
	return commit == change || slices.ContainsFunc(parentsOf(commit), func(parent int) bool { return includes(parent, change) })
}

// faults says at which commit each thing goes wrong. Zero is never.
type faults struct {
	slower, failing     int
	unbuilt, unbootable []int
	// defective makes policy/deny meet a defect, and mended are earlier commits that fail its own checks.
	defective int
	mended    []int
	compared  int
	lastOnly  []string
}

func (f *faults) compare(_ context.Context, _, commit build.Commit, only []string) (*compare.Result, error) {
	n, err := strconv.Atoi(commit.Subject)
	f.compared, f.lastOnly = f.compared+1, only
	if err != nil || slices.Contains(f.unbuilt, n) {
		return nil, runner.RequestError{Err: errors.New("syntax error")}
	}
	failed := func(id string) compare.Scenario {
		return compare.Scenario{ID: id, Verdict: compare.NewlyFailing, New: &compare.Trials{Status: report.Failed}}
	}
	result := &compare.Result{Verdict: compare.Pass}
	if slices.Contains(f.unbootable, n) {
		return &compare.Result{Verdict: compare.Regressed, Scenarios: []compare.Scenario{failed(report.BootScenario)}}, nil
	}
	if f.failing > 0 && includes(n, f.failing) {
		result.Verdict, result.Scenarios = compare.Regressed, []compare.Scenario{failed("policy/deny"), failed("referee/allowed-first")}
	}
	if slices.Contains(f.mended, n) {
		result.Verdict, result.Scenarios = compare.Regressed, []compare.Scenario{failed("policy/deny")}
	}
	if f.defective > 0 && includes(n, f.defective) {
		result.Verdict, result.Scenarios = compare.Regressed, []compare.Scenario{failed("policy/deny")}
		result.Scenarios[0].Grounds.Defect = "heap-use-after-free"
	}
	if f.slower > 0 && includes(n, f.slower) {
		result.Verdict, result.Metrics = compare.Regressed, []compare.Metric{{Name: "loop/read/total", Scenario: "loop/read", Gated: true, Verdict: compare.Worse}}
	}
	return result, nil
}

func (f *faults) search(t *testing.T, repository build.Repository, good, bad string) (bisect.Found, error) {
	t.Helper()
	return bisect.Search{Repository: repository, Compare: f.compare, Progress: io.Discard}.Run(t.Context(), good, bad)
}

func TestTheFirstBadCommitIsFoundPastThoseThatCannotBeJudged(t *testing.T) {
	g, repository, random := NewWithT(t), history(t), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		f := faults{slower: 1 + random.IntN(commits)}
		start := 1 + random.IntN(commits-10)
		for n := start; n < start+10; n++ {
			switch {
			case n == f.slower || slices.Contains(parentsOf(f.slower), n):
			case n < start+8:
				f.unbuilt = append(f.unbuilt, n)
			default:
				f.unbootable = append(f.unbootable, n)
			}
		}
		found, err := f.search(t, repository, "0", "64")
		g.Expect(found, err).To(And(HaveField("Bad.Subject", strconv.Itoa(f.slower)), HaveField("Untested", BeEmpty())), "%+v", f)
		g.Expect(f.compared).To(BeNumerically("<", 20), "%+v", f)
	}
}

func TestOfTwoRegressionsTheEarlierIsFoundWithOnlyItsScenario(t *testing.T) {
	g, f := NewWithT(t), faults{failing: 7, slower: 40}
	g.Expect(f.search(t, history(t), "0", "64")).To(HaveField("Bad.Subject", "7"))
	g.Expect(f.compared).To(BeNumerically("<=", 8))
	g.Expect(f.lastOnly).To(ConsistOf("policy/deny"))
}

func TestADefectIsNotBlamedOnAFailureThatWasMended(t *testing.T) {
	f := faults{defective: 50, mended: []int{31, 32, 33, 34}}
	NewWithT(t).Expect(f.search(t, history(t), "0", "64")).To(And(HaveField("Bad.Subject", "50"), HaveField("Untested", BeEmpty())))
}

func TestACommitThatDoesNotBuildIsNeverCleared(t *testing.T) {
	f := faults{failing: 41, unbuilt: []int{40, 41}}
	NewWithT(t).Expect(f.search(t, history(t), "0", "64")).To(And(
		HaveField("Bad.Subject", "42"), HaveField("Untested", ConsistOf(HaveField("Subject", "40"), HaveField("Subject", "41"))),
	))
}

func TestEndsThatCannotBeSearchedAreNamed(t *testing.T) {
	repository := history(t)
	for want, ends := range map[string][2]string{
		`no revision "65"`: {"0", "65"}, "does not come before": {"15", "25"}, "nothing is shown to be worse at 9 than at 0": {"0", "9"},
	} {
		_, err := (&faults{failing: 10}).search(t, repository, ends[0], ends[1])
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
