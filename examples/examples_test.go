package examples_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/reports/report"
)

func here(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return path
}

func TestEveryScenarioPasses(t *testing.T) {
	t.Parallel()
	g, out := NewWithT(t), t.TempDir()
	benchtest.Expect(t, 0, "run", "--scenarios", here(t, "scenarios"), "--files", here(t, "files"), "--rounds", "1", "--samples", "2", "--out", out)
	run, err := report.Read(out)
	g.Expect(err).NotTo(HaveOccurred())

	var want, got []string
	files, _ := filepath.Glob("scenarios/*.yaml")
	for _, file := range files {
		want = append(want, strings.TrimSuffix(file, ".yaml")+" passed")
	}
	for _, s := range run.Scenarios {
		if !report.IsFinding(s.ID) {
			got = append(got, s.ID+" "+string(s.Status))
		}
	}
	g.Expect(got).To(And(Not(BeEmpty()), Equal(want)))
	for _, name := range []string{"green-light/total", "green-light/policy", "warm-room/llm-calls", "free-heap/internal-free"} {
		g.Expect(run.Metrics).To(ContainElement(And(HaveField("Name", "scenarios/"+name), HaveField("Rounds", ConsistOf(HaveLen(2))))), name)
	}
}

func TestTheGuideBeginsWithAShortScenarioThatPasses(t *testing.T) {
	g := NewWithT(t)
	guide, err := os.ReadFile("../docs/scenarios.md")
	g.Expect(err).NotTo(HaveOccurred())
	_, first, _ := strings.Cut(string(guide), "```yaml\n")
	first, _, _ = strings.Cut(first, "```")
	g.Expect(strings.Count(first, "\n")).To(BeNumerically("~", 8, 6))
	g.Expect(os.ReadFile("scenarios/green-light.yaml")).To(HaveSuffix(first))
}

// completedModule does offline what `go get` does for a user: it gives a copy of
// the example's go.mod our requirements and checksums, which so never go stale.
func completedModule(t *testing.T) string {
	g, dir := NewWithT(t), t.TempDir()
	read := func(path string) []byte {
		content, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		return content
	}
	requirements := regexp.MustCompile(`(?ms)^require (\(.*?^\)|[^\n]*)\n`).FindAll(read("../go.mod"), -1)
	module := append(read("gosuite/go.mod"), bytes.Join(requirements, nil)...)
	g.Expect(os.WriteFile(filepath.Join(dir, "go.mod"), module, 0o666)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "go.sum"), read("../go.sum"), 0o666)).To(Succeed())
	return filepath.Join(dir, "go.mod")
}

func TestGoSuiteRunsFromItsOwnBinaryAndUnderGoTest(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	flags := "GOFLAGS=" + os.Getenv("GOFLAGS") + " -modfile=" + completedModule(t)
	inModule := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = "gosuite", append(os.Environ(), "CGO_ENABLED=0", "GOPROXY=off", flags)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %q: %v\n%s", args, err, output)
		}
		return string(output)
	}
	g.Expect(inModule("run", ".", "run", "--suite", "greenhouse", "--rounds", "1", "--samples", "1", "--out", t.TempDir())).
		To(ContainSubstring("greenhouse 2/2"))
	g.Expect(inModule("test", "-vet=off", "-count=1", "-v", "./greenhouse")).To(ContainSubstring("Ran 2 of 2 Specs"))
}
