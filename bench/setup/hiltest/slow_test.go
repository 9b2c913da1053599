//go:build slowtiming

package hiltest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/setup"
	"meshbench/reports/report"
)

// onlyInC are the listed gaps that the Go node does not have.
var onlyInC = []string{"manifest/i2c", "closed-loop/overlapping-results-reach-llm"}

func TestSlowTimingFailsExactlyWhatIsKnown(t *testing.T) {
	t.Parallel()
	for _, release := range setup.Releases() {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			_, path := rigUp(t, "--firmware="+release, "--timing=esp32s3")
			var args []string
			if release != "ideal" {
				args = append(args, "--known="+release)
			}
			got := start(t, path, args...).ends(0, 1, 3)
			t.Logf("%s in %.0f s", got.Verdict().Outcome, got.Seconds)
			for _, s := range got.Scenarios {
				if s.Status == report.Failed || s.Status == report.Error {
					t.Errorf("%s: %s: %s", s.ID, s.Status, s.Reason)
				}
			}
			g := gomega.NewWithT(t)
			g.Expect(got.Faults).To(beEmpty())
			notes := slices.DeleteFunc(got.Notes, func(note string) bool {
				return slices.Contains(onlyInC, strings.TrimSuffix(note, report.ListedButPassed))
			})
			g.Expect(notes).NotTo(mention(report.ListedButPassed))
			g.Expect(got.Status).To(equal(0))
		})
	}
}

func TestSlowTimingShowsHowLateDiffersFromRef(t *testing.T) {
	t.Parallel()
	var runs []run
	for _, release := range []string{"ref", "late"} {
		_, path := rigUp(t, "--firmware="+release, "--timing=esp32s3")
		runs = append(runs, start(t, path, statusLight, "policy/expired", "policy/stop-without-guardian", "--rounds=10", "--samples=3"))
	}
	exit := benchtest.Expect(t, 1, "compare", "--format=json", runs[0].judged().dir, runs[1].judged().dir)

	type change struct{ Name, ID, Verdict string }
	var comparison struct{ Metrics, Scenarios []change }
	must(t, json.Unmarshal([]byte(exit.Out), &comparison))
	changes := slices.Concat(comparison.Metrics, comparison.Scenarios)
	gomega.NewWithT(t).Expect(changes).To(gomega.ContainElements(
		change{Name: statusLight + "/messages", Verdict: "worse"},
		change{ID: "policy/expired", Verdict: "newly-failing"},
		change{ID: "policy/stop-without-guardian", Verdict: "fixed"},
	))
}
