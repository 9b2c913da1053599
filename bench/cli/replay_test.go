package cli_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/sjson"

	"meshbench/bench/benchtest"
	"meshbench/reports/report"
	"meshbench/rig/record"
)

func refereeResults(t *testing.T, run string) []report.Scenario {
	result, err := report.Read(run)
	NewWithT(t).Expect(err).To(Succeed())
	for i := range result.Scenarios {
		result.Scenarios[i].Repeat = nil // a replay knows no command line
	}
	return slices.DeleteFunc(result.Scenarios, func(s report.Scenario) bool { return s.Suite != report.RefereeSuite })
}

func replayed(t *testing.T, status int, args ...string) (results []report.Scenario) {
	exit := benchtest.Expect(t, status, append([]string{"replay", "--json"}, args...)...)
	NewWithT(t).Expect(json.Unmarshal([]byte(exit.Out), &results)).To(Succeed())
	return results
}

func TestReplayGivesTheFindingsOfTheRun(t *testing.T) {
	t.Parallel()
	g, run, scratch := NewWithT(t), t.TempDir(), t.TempDir()
	// The scenario passes on this release, but its denial is cut short on the timeline.
	benchtest.Expect(t, 0, "run", "--firmware", "ref", "--known", "ref", "--only", "policy/negative-duration", "--rounds", "2", "--out", run)
	found := refereeResults(t, run)
	g.Expect(found).To(ContainElement(And(HaveField("ID", "referee/valid-payloads"), HaveField("Status", report.Known))))
	g.Expect(replayed(t, 0, run)).To(Equal(found))

	archive := filepath.Join(scratch, "run.zip")
	benchtest.Expect(t, 0, "runs", "export", run, "--out", archive)
	g.Expect(replayed(t, 0, archive)).To(Equal(found))

	// A resumed run is judged from its start.
	benchtest.Expect(t, 0, "run", "--resume", run)
	g.Expect(refereeResults(t, run)).To(Equal(found))

	g.Expect(benchtest.Expect(t, 1, "replay", run, "--known", "late").Out).To(And(
		ContainSubstring(`the timeline event "policy_check" is not a whole JSON object, at 767 bytes`),
		ContainSubstring("seen 2 times, first during policy/negative-duration")))

	recording := filepath.Join(run, "recording", "001.zst")
	info, err := os.Stat(recording)
	g.Expect(err).To(Succeed())
	g.Expect(os.Truncate(recording, info.Size()-9)).To(Succeed())
	g.Expect(benchtest.Expect(t, 3, "replay", run).Out).To(ContainSubstring("the recording stops abruptly"))

	// As a simulation is left that was killed after a long world had been given a file of its own.
	world, err := record.Create(run)
	g.Expect(err).To(Succeed())
	g.Expect(world.Close()).To(Succeed())
	path := filepath.Join(run, report.FileName)
	text, err := os.ReadFile(path)
	g.Expect(err).To(Succeed())
	text, err = sjson.SetBytes(text, "complete", false)
	g.Expect(errors.Join(err, os.WriteFile(path, text, 0o600))).To(Succeed())
	g.Expect(benchtest.Expect(t, 3, "replay", run).Out).To(ContainSubstring("the recording stops abruptly"))

	g.Expect(os.WriteFile(recording, []byte("not a recording"), 0o600)).To(Succeed())
	g.Expect(benchtest.Expect(t, 2, "replay", run).Err).To(ContainSubstring("not a recording"))
}
