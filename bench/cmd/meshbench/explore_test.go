package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
	"meshbench/reports/report"
)

// plantedProject is the echo project with the commands of testdata/planted, after edits to those.
func plantedProject(t *testing.T, edits ...string) string {
	t.Helper()
	g, project := NewWithT(t), testenv.EchoProject(t)
	path := filepath.Join(project, "main/main.c")
	source, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	bugs, err := os.ReadFile("testdata/planted/bugs.c")
	g.Expect(err).NotTo(HaveOccurred())
	planted := strings.NewReplacer(edits...).Replace(string(bugs)) + strings.Replace(string(source), "    join_wifi();", "plant_bugs(); join_wifi();", 1)
	g.Expect(os.WriteFile(path, []byte(planted), 0o600)).To(Succeed())
	return project
}

func exploring(project string, more ...string) []string {
	return append([]string{"explore", "--firmware", project, "--roles", "sensor", "--seed", "1"}, more...)
}

func TestExploreFindsShrinksAndRepeatsPlantedBugs(t *testing.T) {
	g, project, out := NewWithT(t), plantedProject(t), t.TempDir()
	users := filepath.Join(out, "failed-assert-fire.yaml")
	g.Expect(os.WriteFile(users, []byte(timedScenario), 0o600)).To(Succeed())
	mostSteps := map[string]int{"heap-use-after-free-post": 2, "failed-assert-fire-2": 2, "no-leak-in-hoard": 1}

	search := benchtest.Start(t, exploring(project, "--for", "1h", "--out", out)...)
	for name := range mostSteps {
		file := filepath.Join(out, name+".yaml")
		g.Eventually(file, 20*patience, poll).Should(BeAnExistingFile())
	}
	g.Expect(search.Process.Signal(os.Interrupt)).To(Succeed())
	exit := search.Exit()
	g.Expect(exit).To(And(HaveField("Status", 3), HaveField("Out", ContainSubstring("3 failures"))))
	g.Expect(os.ReadFile(users)).To(BeEquivalentTo(timedScenario))
	g.Expect(os.Remove(users)).To(Succeed())

	repeated := t.TempDir()
	benchtest.Expect(t, 1, "run", "--firmware", project, "--roles", "sensor", "--scenarios", out, "--out", repeated)
	for name, most := range mostSteps {
		path := filepath.Join(out, name+".yaml")
		text, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Count(string(text), "\n  - ")).To(BeNumerically("<=", most), "%s", text)
		g.Expect(exit.Out).To(ContainSubstring("meshbench run --firmware %s --roles sensor --scenarios %s\n", project, path))
		headline := regexp.MustCompile(`^# \S+: (.*)`).FindStringSubmatch(string(text))[1]
		g.Expect(readReport(t, repeated).Scenarios).To(ContainElement(And(
			HaveField("ID", "scenarios/"+name), HaveField("Status", report.Failed), HaveField("Reason", ContainSubstring(headline)),
		)))
	}
	benchtest.Expect(t, 0, "run", "--firmware", plantedProject(t, "MENDED 0", "MENDED 1"), "--roles", "sensor", "--scenarios", out)
}

func TestExploreFailsOnlyForWhatIsNotKnown(t *testing.T) {
	g := NewWithT(t)
	// The check that the console answers meets this, so even the shortest search does.
	project := plantedProject(t, `"hoard", .help = "Take memory"`, `"heap_info"`, "kept = malloc(20);", `for (;;) { puts("busy"); vTaskDelay(100); }`)
	const id = "scenarios/the-sensor-to-answer-heap_info"
	exit := benchtest.Expect(t, 1, exploring(project, "--for", "1ns", "--out", t.TempDir())...)
	g.Expect(exit.Out).To(ContainSubstring("failed " + id))

	list, out := filepath.Join(t.TempDir(), "known.yaml"), t.TempDir()
	g.Expect(os.WriteFile(list, []byte("known: [{scenario: "+id+", failure: nothing came, reason: It hangs.}]"), 0o600)).To(Succeed())
	exit = benchtest.Expect(t, 0, exploring(project, "--for", "1ns", "--out", out, "--known", list)...)
	g.Expect(exit.Out).To(ContainSubstring("known " + id))
	g.Expect(os.ReadDir(out)).To(BeEmpty())
}

func TestExploreTakesOnlySource(t *testing.T) {
	for firmware, why := range map[string]string{"ref": "runs only source", t.TempDir(): "not an ESP-IDF project"} {
		NewWithT(t).Expect(benchtest.Expect(t, 2, "explore", "--firmware", firmware).Err).To(ContainSubstring(why))
	}
}
