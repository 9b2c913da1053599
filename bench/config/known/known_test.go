package known_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/config/known"
	"meshbench/bench/setup"
	"meshbench/reports/report"
	"meshbench/suites"
)

func read(t *testing.T, text string) (known.List, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "known.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return known.Read(path)
}

func status(list known.List, scenario, message string) report.Status {
	status, _ := list.Judge(scenario, message)
	return status
}

func TestOnlyTheListedFailureIsKnown(t *testing.T) {
	g := NewWithT(t)
	list, err := read(t, "\ufeffknown:\r\n  - scenario: a/b\r\n    failure: refused but got .*timed out\r\n    reason: No retry.\r\n")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(status(list, "a/b", "Expected it to be refused\nbut got one that timed out")).To(Equal(report.Known))
	g.Expect(status(list, "a/b", "Expected it to be refused\nbut got one that succeeded")).To(Equal(report.Failed))
	g.Expect(status(list, "a/c", "Expected it to be refused\nbut got one that timed out")).To(Equal(report.Failed))
}

func TestAPatternMayBePastedAsABlock(t *testing.T) {
	list, err := read(t, "known:\n  - scenario: a/b\n    failure: |\n      to be\u00a0refused\n        but got a pass\n    reason: No check.\n")
	NewWithT(t).Expect(status(list, "a/b", "Expected it to be refused\n  but got a pass"), err).To(Equal(report.Known))
}

func TestAFolderDoesNotHideAShippedList(t *testing.T) {
	t.Chdir(t.TempDir())
	NewWithT(t).Expect(os.Mkdir("v2", 0o777)).To(Succeed())
	NewWithT(t).Expect(known.Read("v2")).To(HaveField("Known", Not(BeEmpty())))
}

func TestOnSourceOnlyTheUsersOwnListIsOutdatedByAPass(t *testing.T) {
	g := NewWithT(t)
	builtIn, err := known.Read("ref")
	g.Expect(err).NotTo(HaveOccurred())
	id := builtIn.Known[0].Scenario
	const rule = "referee/no-reset"
	run := &report.Report{Scenarios: []report.Scenario{{ID: id, Status: report.Passed}, {ID: rule, Suite: report.RefereeSuite, Status: report.Passed}}}
	g.Expect(builtIn.Outdated(run)).To(ConsistOf(id))

	run.Build.Source.Compiler = "gcc 12.2.0"
	g.Expect(builtIn.Outdated(run)).To(BeEmpty())
	g.Expect(known.List{Known: builtIn.Known}.Outdated(run)).To(ConsistOf(id, rule))
}

func TestMistakesArePlaced(t *testing.T) {
	g := NewWithT(t)
	g.Expect(read(t, "known:\n  - scenario: a/b\n")).Error().To(MatchError(MatchRegexp(`known.yaml:2:\d+: .*needs a scenario, a failure and a reason`)))
	g.Expect(read(t, "known:\n  - scenario: a/b\n    failure: '('\n")).Error().To(MatchError(ContainSubstring("known.yaml:3:")))
}

func TestADraftCoversTheSameFailureWithOtherIDsOnly(t *testing.T) {
	g := NewWithT(t)
	list := known.Draft(&report.Report{Scenarios: []report.Scenario{
		{ID: "a/b", Status: report.Failed, Reason: "Expected a refusal\nbut got command 00a1b2c3d4 (age -12.5 ms) completed"},
		{ID: "a/c", Status: report.Passed},
	}})
	g.Expect(list.Known).To(HaveLen(1))
	g.Expect(status(list, "a/b", "Expected a refusal\nbut got command ffeeddccbb (age 7 ms) completed")).To(Equal(report.Known))
	g.Expect(status(list, "a/b", "Expected a refusal\nbut got command 00a1b2c3d4 (age 7 ms) crashed")).To(Equal(report.Failed))
}

func TestShippedListsNameRealScenarios(t *testing.T) {
	g := NewWithT(t)
	var ids []string
	for _, suite := range suites.BuiltIn() {
		for _, s := range suite.Scenarios {
			ids = append(ids, s.ID)
		}
	}
	for _, release := range setup.Releases()[1:] {
		list, err := known.Read(release)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(list.Known).To(HaveEach(HaveField("Scenario", Or(BeElementOf(ids), HavePrefix(report.RefereeSuite+"/"), HavePrefix(report.DefectSuite+"/")))))
	}
}

func TestAReleaseIsRecognizedByItsFailures(t *testing.T) {
	bytecode := report.Scenario{ID: "lua/bytecode", Status: report.Failed, Reason: `Expected "binary chunk" but got status ESP_OK, text "7"`}
	otherwise := report.Scenario{ID: "lua/require-escape", Status: report.Failed, Reason: "no answer"}
	g, run := NewWithT(t), &report.Report{Build: report.Build{Label: "ref"}, Scenarios: []report.Scenario{bytecode, otherwise}}
	known.Recognize(run)
	g.Expect(run.Scenarios).To(HaveExactElements(And(HaveField("KnownIn", "ref"), HaveField("Status", report.Failed)), Equal(otherwise)))

	for label, want := range map[string]string{"late": "late", "v2": "v2", "ESPAgent@45fa6a9": "ref"} {
		narrow := &report.Report{Build: report.Build{Label: label}, Scenarios: []report.Scenario{bytecode}}
		known.Recognize(narrow)
		g.Expect(narrow.Scenarios[0].KnownIn).To(Equal(want), label)
	}

	mended := &report.Report{Scenarios: []report.Scenario{bytecode, {ID: "lua/require-escape", Status: report.Passed}}}
	known.Recognize(mended)
	g.Expect(mended.Scenarios[0]).To(Equal(bytecode), "a list that is wrong as often as right is of another firmware")
}
