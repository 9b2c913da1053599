package main_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/reports/compare"
)

// abOfSource compares two echo projects, on the scenarios of the first.
func abOfSource(t *testing.T, status int, a, b string, more ...string) (result compare.Result, progress string) {
	t.Helper()
	g, out := NewWithT(t), t.TempDir()
	exit := benchtest.Expect(t, status, append([]string{
		"ab", a, b, "--roles", "sensor", "--scenarios", filepath.Join(a, "scenarios"), "--only", "scenarios/timed,scenarios/crash",
		"--rounds", "1", "--samples", "2", "--out", out,
	}, more...)...)
	data, err := os.ReadFile(filepath.Join(out, "comparison.json"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal(data, &result)).To(Succeed())
	benchtest.Expect(t, status, "compare", filepath.Join(out, "a"), filepath.Join(out, "b"))
	g.Expect(readReport(t, filepath.Join(out, "b")).Coverage).To(BeEmpty(), "nobody asked for the source to be in the report")
	return result, exit.Err
}

func TestABSettlesItsDoubtsOnMoreSeeds(t *testing.T) {
	g := NewWithT(t)
	base, _ := inConfigShow(t, "")
	next, _ := inConfigShow(t, `extern void esp_rom_delay_us(unsigned); esp_rom_delay_us(2000); static void *volatile kept; kept = malloc(16); `+
		`char *volatile gone = malloc(4); free(gone); printf("%c\n", gone[0] | '@');`)
	result, _ := abOfSource(t, 1, base, next)
	worse := func(name string) OmegaMatcher {
		return And(HaveField("Name", name), HaveField("Verdict", compare.Worse), HaveField("Role", "sensor"))
	}
	g.Expect(result.Metrics).To(ContainElements(worse("scenarios/timed/sensor/heap-kept"), worse("scenarios/timed/sensor/busy-wait")))
	g.Expect(result.Scenarios).To(ContainElements(
		And(HaveField("ID", "defect/heap-use-after-free/config_show"), HaveField("Regression()", true), HaveField("Unconfirmed", false), HaveField("Role", "sensor")),
		And(HaveField("ID", "scenarios/crash"), HaveField("Verdict", compare.StillFailing)),
	))
}

func TestABReusesResultsOnlyOfTheSameWorlds(t *testing.T) {
	g := NewWithT(t)
	// The folder of its scenarios keeps this test's results from those of any other.
	base, _ := inConfigShow(t, "")
	next, _ := inConfigShow(t, "/* a comment */\n")
	first, progress := abOfSource(t, 0, base, next)
	g.Expect(progress).NotTo(ContainSubstring("reused"))
	again, progress := abOfSource(t, 0, base, next)
	g.Expect(progress).To(ContainSubstring("a: reused 2 of 2"))
	g.Expect(again.Metrics).To(Equal(first.Metrics))

	rigFile := filepath.Join(t.TempDir(), "rig.yaml")
	for _, change := range []struct{ file, content, flag, value string }{
		{flag: "--seed", value: "2"},
		{flag: "--samples", value: "3"},
		{rigFile, "dialect: {patience: 20s}\n", "--config", rigFile},
		{rigFile, "dialect: {patience: 30s}\n", "--config", rigFile},
		{filepath.Join(base, "scenarios/timed.yaml"), timedScenario + "# changed\n", "--seed", "1"},
	} {
		if change.file != "" {
			g.Expect(os.WriteFile(change.file, []byte(change.content), 0o600)).To(Succeed())
		}
		_, progress = abOfSource(t, 0, base, next, change.flag, change.value)
		g.Expect(progress).NotTo(ContainSubstring("reused"), "%v", change)
	}
}

func TestABSaysInOneLineThatABuildFails(t *testing.T) {
	base, _ := inConfigShow(t, "")
	broken, _ := inConfigShow(t, "calls = ;")
	exit := benchtest.Expect(t, 2, "ab", base, broken, "--roles", "sensor", "--out", t.TempDir())
	NewWithT(t).Expect(exit.Err).To(MatchRegexp(`^meshbench: \S+ does not build: \S+main\.c:\d+.*error.*\n$`))
}
