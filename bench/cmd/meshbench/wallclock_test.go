package main_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
	"meshbench/reports/report"
)

// wallClockRigs give the flags of each rig that runs source in real time.
var wallClockRigs = map[string]func(t *testing.T, firmware ...string) []string{
	"local": func(_ *testing.T, firmware ...string) []string { return append(firmware, "--timing", "esp32s3") },
	"docker": func(t *testing.T, firmware ...string) []string {
		needDocker(t)
		return append(firmware, "--rig", "docker")
	},
	"rig up": func(t *testing.T, firmware ...string) []string {
		file := filepath.Join(t.TempDir(), "rig.yaml")
		up := benchtest.Start(t, append([]string{"rig", "up", "--config-out", file}, firmware...)...)
		t.Cleanup(func() { _, _ = up.Process.Signal(os.Interrupt), up.Wait() })
		NewWithT(t).Eventually(file, "2m").Should(BeAnExistingFile())
		return []string{"--rig", "hil", "--config", file}
	},
}

func scenarioWith(id string, status report.Status) OmegaMatcher {
	return ContainElement(And(HaveField("ID", id), HaveField("Status", status)))
}

func TestSourceRunsOnTheWallClock(t *testing.T) {
	t.Parallel()
	project := testenv.EchoProject(t)
	source, err := os.ReadFile(filepath.Join(project, "main/main.c"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	crashLine := 1 + slices.IndexFunc(strings.Split(string(source), "\n"), func(line string) bool { return strings.Contains(line, "the crash") })

	for name, flags := range wallClockRigs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, out := NewWithT(t), t.TempDir()
			run := []string{"run", "--scenarios", filepath.Join(project, "scenarios"), "--rounds", "1", "--out", out}
			exit := benchtest.Expect(t, 1, append(run, flags(t, "--firmware", project, "--roles", "sensor")...)...)
			r := readReport(t, out)
			g.Expect(r.Scenarios).To(And(scenarioWith("scenarios/note", report.Passed), scenarioWith("scenarios/crash", report.Failed)), exit.String())
			g.Expect(exit.Out).To(MatchRegexp(`crash +scenarios/crash +A board crashed in crash at main/main.c:%d: .*referee/no-reset`, crashLine))
			g.Expect(r.Rig.Timing).NotTo(Equal(report.SimulatedTiming))
			g.Expect(r.Rig.Emulated).To(BeTrue())
			g.Expect(r.Build.BuiltIn).To(BeFalse())
		})
	}
	exit := benchtest.Expect(t, 2, "rig", "up", "--firmware", project, "--timing", "instant", "--config-out", "rig.yaml")
	NewWithT(t).Expect(exit.Err).To(ContainSubstring("--timing instant is for the built-in releases"))
}

func TestTheRealSourceRunsOnTheWallClock(t *testing.T) {
	source := os.Getenv("ESPAGENT_SRC")
	if source == "" {
		t.Skip("needs ESPAGENT_SRC, the folder of ESPAgent's source")
	}
	t.Setenv("MESHBENCH_LLM_KEY", modelKey)
	// Between them, these need the broker, the probe, the model, the gateway and Feishu.
	ids := []string{"closed-loop/status-light", "closed-loop/reading-reaches-llm", "channel/feishu-direct", "channel/gateway-prompt"}
	for name, flags := range wallClockRigs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := t.TempDir()
			run := []string{"run", "--only", strings.Join(ids, ","), "--rounds", "1", "--samples", "1", "--out", out}
			exit := benchtest.Start(t, append(run, flags(t, "--firmware", source)...)...).Exit()
			for _, id := range ids {
				NewWithT(t).Expect(readReport(t, out).Scenarios).To(scenarioWith(id, report.Passed), exit.String())
			}
		})
	}
	t.Run("live model", func(t *testing.T) {
		t.Parallel()
		const task = "model/light-blue-zh"
		server := modelServer(t, func(int32) string { return `{"action":"set_status_light","args":{"color":"blue"},"async":false}` })
		g, out := NewWithT(t), t.TempDir()
		exit := benchtest.Start(t, live(server.URL+"/v1/messages", task, "--firmware", source, "--rounds", "1", "--out", out)...).Exit()
		g.Expect(readReport(t, out)).To(And(HaveField("Rig.Timing", "esp32s3"), HaveField("Scenarios", scenarioWith(task, report.Passed))), exit.String())
	})
}
