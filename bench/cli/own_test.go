package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
	"meshbench/reports/report"
)

func quickRun(more ...string) []string {
	return append([]string{"run", "--only", quickScenario, "--rounds", "1", "--samples", "1"}, more...)
}

const heapCase = `{"id":"heap","name":"Heap","skill":"none","mode":"serial","command":"heap_info","expect_all":["free"]}` + "\n"

// It fails when a run gains a file that the store's layout does not know.
func TestPruningRemovesAllThatARunMadeAndNothingElse(t *testing.T) {
	t.Parallel()
	g, root, inputs := NewWithT(t), t.TempDir(), t.TempDir()
	project := filepath.Join(root, "project")
	testenv.Write(t, project, map[string]string{"scratch/notes.txt": "mine", "live.json": "mine", "logs/app.log": "mine"})
	testenv.Write(t, inputs, map[string]string{"rig.yaml": "hooks: {after_run: echo done}", "cases.jsonl": heapCase})
	args := quickRun("--store", root, "--config", inputs+"/rig.yaml", "--cases", inputs+"/cases.jsonl", "--only", "cases/heap")
	benchtest.Expect(t, 0, args...)
	benchtest.Start(t, append(args, "--baseline", "latest", "--out", project)...).Exit()
	g.Expect(filepath.Join(project, "comparison.md")).To(BeARegularFile())
	benchtest.Start(t, "run", "--resume", project).Exit()

	const foreign = "live.json, logs/app.log, scratch\n"
	g.Expect(benchtest.Expect(t, 0, "runs", "export", project).Err).To(HaveSuffix(": " + foreign))
	g.Expect(benchtest.Expect(t, 0, "runs", "prune", "--keep", "0", "--store", root).Out).To(ContainSubstring(": " + foreign))
	g.Expect(filepath.Glob(root + "/*")).To(ConsistOf(project))
	g.Expect(filepath.Glob(project + "/*")).To(HaveLen(3))
	g.Expect(filepath.Glob(project + "/*/*")).To(ConsistOf(project+"/logs/app.log", project+"/scratch/notes.txt"))
}

func TestNoCommandWritesOverAUsersFile(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	const summary = "skills_benchmark_7_summary.json"
	testenv.Write(t, dir, map[string]string{"b/junit.xml": "mine", "b/" + summary: "mine", "cases.jsonl": heapCase})
	out := filepath.Join(dir, "b")
	for _, args := range [][]string{
		quickRun("--out", out),
		{"run", "--cases", dir + "/cases.jsonl", "--out-dir", out, "--run-id", "7"},
		{"ab", "ideal", "ideal", "--only", quickScenario, "--out", dir},
		{"merge", absolute(t, storedRun), "--out", out},
		{"runs", "export", absolute(t, storedRun), "-o", out + "/junit.xml"},
		{"rig", "init", "--out", out + "/junit.xml"},
		{"rig", "up", "--config-out", out + "/junit.xml"},
	} {
		g.Expect(benchtest.Expect(t, 2, args...).Err).To(ContainSubstring(out + "/"))
	}
	g.Expect(os.ReadDir(dir)).To(HaveLen(2))
	g.Expect(os.ReadDir(out)).To(HaveLen(2))
	g.Expect(os.ReadFile(out + "/junit.xml")).To(BeEquivalentTo("mine"))
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnEmptyValueIsNeverTakenForAnAbsentFlag(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	for i, flag := range []string{"--baseline", "--threshold", "--known", "--firmware", "--rig", "--config", "--suite", "--label", "--shard", "--cases", "--scenarios", "--store"} {
		spellings := [][]string{{flag, ""}, {flag + "="}, {flag, " "}}
		g.Expect(benchtest.Expect(t, 2, quickRun(spellings[i%len(spellings)]...)...).Err).To(ContainSubstring(flag + " is empty"))
	}
	g.Expect(benchtest.Expect(t, 2, "baseline", "set", "main", "").Err).To(ContainSubstring("argument 4 is empty"))
	benchtest.Expect(t, 0, quickRun("--push-gateway", "")...)
}

func TestACaseFlagAloneStartsNoCases(t *testing.T) {
	t.Parallel()
	g, source := NewWithT(t), t.TempDir()
	testenv.Write(t, source, map[string]string{"benchmarks/skills/espagent_skill_benchmark.jsonl": heapCase})
	for _, args := range [][]string{{"--out-dir", "o"}, {"--run-id", "7"}, {"--echo"}, {"--case-filter", "heap"}, {"--no-role-check"}} {
		run := exec.CommandContext(t.Context(), benchtest.Binary(t), quickRun(args...)...)
		run.Dir = source
		output, _ := run.CombinedOutput()
		g.Expect(run.ProcessState.ExitCode()).To(Equal(2))
		g.Expect(string(output)).To(ContainSubstring(args[0] + " is only for case files"))
	}
	g.Expect(benchtest.Expect(t, 2, "run", "--out-dir", "o").Err).To(ContainSubstring("--out DIR"))
}

// unread runs meshbench with standard output, and perhaps standard error, on a pipe that nobody reads.
func unread(t *testing.T, both bool, args ...string) (status int) {
	t.Helper()
	reader, writer, err := os.Pipe()
	NewWithT(t).Expect(err).To(Succeed())
	reader.Close()
	defer writer.Close()
	run := exec.CommandContext(t.Context(), benchtest.Binary(t), args...)
	if run.Stdout = writer; both {
		run.Stderr = writer
	}
	_ = run.Run() // the status tells
	return run.ProcessState.ExitCode()
}

func TestAClosedPipeStopsARunCleanly(t *testing.T) {
	t.Parallel()
	g, dir, scenarios := NewWithT(t), t.TempDir(), t.TempDir()
	testenv.Write(t, dir, map[string]string{"rig.yaml": "hooks: {after_run: touch after}"})
	g.Expect(unread(t, true, "run", "--only", quickScenario, "--rounds", "10000", "--config", dir+"/rig.yaml", "--out", dir+"/cut")).To(Equal(3))
	g.Expect(report.Read(dir + "/cut")).To(HaveField("Interrupted", true))
	g.Expect([]string{dir + "/after", dir + "/cut/junit.xml"}).To(HaveEach(BeARegularFile()))

	// A run that has ended keeps its verdict, and its gate.
	args := []string{"run", "--scenarios", scenarios, "--rounds", "1", "--out"}
	mine(t, scenarios, "free")
	g.Expect(unread(t, false, append(args, dir+"/base")...)).To(Equal(0))
	mine(t, scenarios, "plenty")
	g.Expect(unread(t, false, append(args, dir+"/new", "--baseline", dir+"/base")...)).To(Equal(1))
	g.Expect(dir + "/new/comparison.md").To(BeARegularFile())
}
