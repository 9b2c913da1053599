package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
	"meshbench/reports/report"
)

const quickScenario = "policy/missing-allow"

func TestANewcomersMistakesNameTheirCure(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{"rig.yaml": "boards: [{port: " + dir + "/port}]"})
	for cure, args := range map[string][]string{
		"add --rig hil":             {"run", "--config", dir + "/rig.yaml", "--only", quickScenario},
		"`meshbench run --help`":    {"run", "policy"},
		"`meshbench rig --help`":    {"rig"},
		"`meshbench rig init`":      {"doctor"},
		"writes a rig file":         {"run", "--rig", "hil", "--config", dir + "/absent.yaml"},
		"nor --only":                {"run", "--duration", "1s", "--only", quickScenario},
		"give --cases FILE":         {"run", "--echo"},
		"needs `run --llm MODE`":    {"run", "--suite", "model"},
		"needs `run --cases FILE`":  {"run", "--only", "cases/heap"},
		"a soak is one round of it": {"run", "--duration", "1s", "--llm", "recorded"},
	} {
		NewWithT(t).Expect(benchtest.Expect(t, 2, args...).Err).To(ContainSubstring(cure))
	}
	NewWithT(t).Expect(benchtest.Expect(t, 3, "rig", "init", "--out", dir+"/new.yaml", dir+"/port").Err).To(ContainSubstring("pass --yes"))
	NewWithT(t).Expect(benchtest.Expect(t, 0, "help", "list").Out).To(HavePrefix("Usage: meshbench list"))
	NewWithT(t).Expect(benchtest.Expect(t, 0, "--version").Out).To(HavePrefix("meshbench, commit "))
}

func TestAProjectIsNeverTakenForTheReleaseOfItsName(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	testenv.Write(t, dir, map[string]string{"ref/main/CMakeLists.txt": "", "taken.yaml": "name: mine"})
	for _, args := range [][]string{quickRun(), {"rig", "up", "--config-out", "taken.yaml"}} {
		command := exec.CommandContext(t.Context(), benchtest.Binary(t), append(args, "--firmware", "ref")...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		g.Expect(err).To(MatchError("exit status 2"))
		g.Expect(string(output)).To(ContainSubstring("write ./ref for the project"))
	}
}

// mine writes a scenario that expects a text of heap_info.
func mine(t *testing.T, dir, text string) {
	testenv.Write(t, dir, map[string]string{"heap.yaml": "steps:\n  - console: {command: heap_info, expect: {text: " + text + "}}\n"})
}

func TestAResumedRunKeepsTheBaselineThatItBeganWith(t *testing.T) {
	t.Parallel()
	g, scenarios, store := NewWithT(t), t.TempDir(), t.TempDir()
	args := []string{"run", "--scenarios", scenarios, "--rounds", "1", "--store", store}
	mine(t, scenarios, "free")
	benchtest.Expect(t, 0, args...)
	mine(t, scenarios, "plenty")
	g.Expect(benchtest.Expect(t, 1, append(args, "--baseline", "latest")...).Out).To(ContainSubstring("REGRESSED"))

	// Now the latest run is the resumed one itself.
	g.Expect(benchtest.Expect(t, 1, "run", "--resume", "latest", "--store", store).Out).To(ContainSubstring("REGRESSED"))
	g.Expect(benchtest.Expect(t, 2, "run", "--resume", "latest", "--store", store, "--fail-fast").Err).To(HaveSuffix("another --fail-fast\n"))
}

func TestFailuresOfScenarioFilesAreDraftedAndRerunByTheRunsName(t *testing.T) {
	t.Parallel()
	g, scenarios, store, out := NewWithT(t), t.TempDir(), t.TempDir(), t.TempDir()
	mine(t, scenarios, "plenty")
	benchtest.Expect(t, 1, "run", "--scenarios", scenarios, "--only", "scenarios/heap", "--only", quickScenario, "--rounds", "1", "--samples", "1", "--store", store)
	g.Expect(benchtest.Expect(t, 0, "known", "--from", "latest", "--store", store).Out).To(ContainSubstring("scenario: scenarios/heap"))

	mine(t, scenarios, "free")
	benchtest.Expect(t, 0, "run", "--rerun-failed", "latest", "--store", store, "--rounds", "1", "--out", out)
	g.Expect(report.Read(out)).To(HaveField("Scenarios", And(
		ContainElement(HaveField("ID", "scenarios/heap")), Not(ContainElement(HaveField("ID", quickScenario))),
	)))
}

func TestARunUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	g, out := NewWithT(t), t.TempDir()
	run := exec.CommandContext(t.Context(), testenv.Program(t, "nohup"), benchtest.Binary(t), "run", "--only", quickScenario, "--rounds", "2", "--samples", "1", "--out", out)
	run.Stderr, run.SysProcAttr = t.Output(), &syscall.SysProcAttr{Setpgid: true}
	g.Expect(run.Start()).To(Succeed())
	g.Eventually(os.Stat, time.Minute).WithArguments(filepath.Join(out, report.FileName)).ShouldNot(BeNil())
	g.Expect(syscall.Kill(-run.Process.Pid, syscall.SIGHUP)).To(Succeed())
	g.Expect(run.Wait()).To(Succeed())
}
