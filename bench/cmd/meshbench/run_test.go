package main_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/reports/report"
)

// patience is for a loaded machine; no test expects to use it up.
const patience, poll = time.Minute, 5 * time.Millisecond

const (
	sensorRead = "closed-loop/sensor-read"
	// gapOfRef fails on the release ref.
	gapOfRef = "closed-loop/addressed-by-id-alone"
)

func readReport(t *testing.T, dir string) *report.Report {
	t.Helper()
	r, err := report.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func metric(t *testing.T, r *report.Report, name string) report.Metric {
	t.Helper()
	for _, m := range r.Metrics {
		if m.Name == name {
			return m
		}
	}
	t.Fatalf("the report has no metric %s", name)
	return report.Metric{}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// awaitResult returns once the run in dir has journalled a scenario.
func awaitResult(t *testing.T, dir string) {
	t.Helper()
	NewWithT(t).Eventually(os.ReadFile, patience, poll).WithArguments(filepath.Join(dir, "journal.jsonl")).Should(ContainSubstring(`{"result"`))
}

func TestARunLeavesAFullReport(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	exit := benchtest.Expect(t, 0, "run", "--only", sensorRead, "--rounds", "2", "--samples", "3", "--seed", "7", "--out", out)
	g.Expect(exit.Out).To(And(HavePrefix("Your firmware was not run"), MatchRegexp(sensorRead+` +passed +6/6`)))
	g.Expect(exit.Err).To(ContainSubstring("round 2 of 2"))

	r := readReport(t, out)
	g.Expect(r).To(And(HaveField("Complete", true), HaveField("Seed", int64(7)), HaveField("Rig.Kind", "local")))
	total := metric(t, r, sensorRead+"/total")
	g.Expect(total.Rounds).To(HaveExactElements(HaveLen(3), HaveLen(3)))
	var stages float64
	for _, stage := range []string{"agent", "policy", "dispatch", "execution", "return"} {
		stages += metric(t, r, sensorRead+"/"+stage).Rounds[1][2]
	}
	g.Expect(stages).To(BeNumerically("~", total.Rounds[1][2], 0.001))
	g.Expect(metric(t, r, sensorRead+"/messages").Samples()).To(HaveEach(18.0))
	g.Expect(metric(t, r, "heap/guardian/total-free").Samples()).To(HaveLen(2))

	junit, err := os.ReadFile(filepath.Join(out, "junit.xml"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(xml.Unmarshal(junit, new(struct{}))).To(Succeed())
	g.Expect(benchtest.Expect(t, 0, "logs", out, "--source", "sensor").Out).To(ContainSubstring("Mesh sensor command executed"))
	g.Expect(benchtest.Expect(t, 0, "logs", out, "--source", "mqtt").Out).To(And(ContainSubstring("policy_check"), Not(ContainSubstring("ESPAgent>"))))
}

func TestBadInputGetsOneLineBeforeAnythingStarts(t *testing.T) {
	const earlier = `{"format":1,"complete":true}`
	used := filepath.Dir(writeFile(t, "report.json", earlier))
	for complaint, args := range map[string][]string{
		`did you mean "policy"`:  {"--suite", "polcy"},
		"not a label expression": {"--label", "policy &&"},
		"not a folder of source": {"--firmware", "./absent"},
		"cannot be made":         {"--out", filepath.Join(used, "report.json", "run")},
		"already holds a run":    {"--out", used},
		"no run to resume":       {"--resume", used},
		"is not I/N":             {"--shard", "3/2"},
		"there is no rig":        {"--rig", "qemu"},
		"there is no timing":     {"--timing", "slow"},
		"must be at least 1":     {"--rounds", "0"},
		`unknown key "hoks"`:     {"--config", writeFile(t, "rig.yaml", "hoks: {}\n")},
		"takes neither --suite":  {"--duration", "1h", "--suite", "lua"},
		"no such file":           {"--known", "absent.yaml"},
	} {
		process := benchtest.Start(t, append([]string{"run"}, args...)...)
		exit := process.Exit()
		if exit.Status != 2 || exit.Out != "" || strings.Count(exit.Err, "\n") != 1 || !strings.Contains(exit.Err, complaint) {
			t.Errorf("%q: want one line with %q, got %s", args, complaint, exit)
		}
		NewWithT(t).Expect(os.ReadDir(process.Dir)).To(BeEmpty())
	}
	NewWithT(t).Expect(os.ReadFile(filepath.Join(used, "report.json"))).To(BeEquivalentTo(earlier))
}

func TestASignalLeavesAnIncompleteReport(t *testing.T) {
	// Under nohup the run would inherit an ignored SIGHUP, and honour that. A handler is not inherited.
	_, stop := signal.NotifyContext(t.Context(), syscall.SIGHUP)
	defer stop()
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		g, out := NewWithT(t), t.TempDir()
		run := benchtest.Start(t, "run", "--suite", "policy", "--rounds", "1000", "--out", out)
		awaitResult(t, out)
		g.Expect(run.Process.Signal(sent)).To(Succeed())
		g.Expect(run.Exit()).To(HaveField("Status", 3))

		r := readReport(t, out)
		g.Expect(r).To(And(HaveField("Complete", false), HaveField("Interrupted", true), HaveField("Faults", BeEmpty())))
		g.Expect(r.Tally()).To(And(HaveField("Failed", 0), HaveField("Errors", 0)))
		g.Expect(nodesOf(out)).To(BeEmpty())
	}
}

func TestANodeThatExitsAtStartIsNamedWithItsLastWords(t *testing.T) {
	node := writeFile(t, "node", "#!/bin/sh\necho no flash chip >&2\nprintf 'giving\\nup'\nexit 7\n")
	exit := benchtest.Expect(t, 3, "run", "--firmware", node)
	NewWithT(t).Expect(exit.Out).To(MatchRegexp(`(?s)exit status 7.*no flash chip.*giving\\nup`))
}

func TestANodeThatDiesOnceItIsReadyHasFailed(t *testing.T) {
	node := writeFile(t, "node", `#!/bin/sh
printf 'rst:0x1 (POWERON),boot:0x8 (SPI_FAST_FLASH_BOOT)\r\n'
printf 'W (95) sensor_mqtt: Sensor MQTT disabled: ESPAGENT_SECRET_SENSOR_MQTT_BROKER is empty\r\n'
printf "I (99) ESPAgent: ESPAgent is ready. Type 'help' for CLI commands.\r\n"
read -r handshake
echo index out of range >&2
exit 2
`)
	exit := benchtest.Expect(t, 1, "run", "--firmware", node)
	NewWithT(t).Expect(exit.Out).To(MatchRegexp(`exit status 2.*index out of range`))
}

func TestKnownFailuresAreDraftedListedAndRerun(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	args := []string{"run", "--firmware", "ref", "--only", gapOfRef, "--only", sensorRead, "--rounds", "1", "--samples", "1"}
	benchtest.Expect(t, 1, append(args, "--out", out)...)

	known := writeFile(t, "known.yaml", benchtest.Expect(t, 0, "known", "--from", out).Out)
	g.Expect(benchtest.Expect(t, 0, append(args, "--known", known)...).Out).To(MatchRegexp(`PASSED .* \d known`))

	benchtest.Expect(t, 1, "run", "--rerun-failed", out, "--rounds", "1")
	onIdeal := benchtest.Expect(t, 0, "run", "--rerun-failed", out, "--firmware", "ideal", "--known", known, "--rounds", "1")
	g.Expect(onIdeal.Out).To(And(ContainSubstring(gapOfRef+" is listed as a known issue, but passed"), Not(ContainSubstring(sensorRead))))
}

func TestRunningOutOfSpaceEndsTheRunWithoutAVerdict(t *testing.T) {
	g, out := NewWithT(t), t.TempDir()
	limited := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 1024; exec "$@"`, "sh",
		benchtest.Binary(t), "run", "--only", sensorRead, "--rounds", "1000", "--out", out)
	output, _ := limited.CombinedOutput()
	g.Expect(limited.ProcessState.ExitCode()).To(Equal(3))
	g.Expect(string(output)).To(MatchRegexp("the run cannot be stored: .*file too large"))
	g.Expect(readReport(t, out)).To(HaveField("Complete", false))
}
