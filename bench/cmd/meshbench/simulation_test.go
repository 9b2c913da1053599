package main_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/tidwall/gjson"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
	"meshbench/reports/report"
	"meshbench/rig/record"
)

// timedScenario is one more for the echo firmware, beside its own two.
const timedScenario = `title: shows its settings
steps:
  - console: {board: sensor, command: config_show, expect: {text: Node Role}}
  - measure: {name: total}
`

// inConfigShow returns the echo project with a statement at the start of its
// config_show, from the second call on, and the statement's line.
func inConfigShow(t *testing.T, statement string) (project string, line int) {
	t.Helper()
	g, project := NewWithT(t), testenv.EchoProject(t)
	path := filepath.Join(project, "main/main.c")
	source, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	lines := strings.Split(string(source), "\n")
	at := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "static int config_show(") })
	lines = slices.Insert(lines, at, "static int calls; if (calls++) { "+statement+" }")
	g.Expect(os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600)).To(Succeed())
	for _, name := range []string{"timed", "timed-too"} {
		g.Expect(os.WriteFile(filepath.Join(project, "scenarios", name+".yaml"), []byte(timedScenario), 0o600)).To(Succeed())
	}
	return project, at + 1
}

func simulated(project string, more ...string) []string {
	return append([]string{"run", "--firmware", project, "--roles", "sensor", "--scenarios", filepath.Join(project, "scenarios")}, more...)
}

func recordingOf(t *testing.T, dir string) (files []string) {
	t.Helper()
	g, recording := NewWithT(t), os.DirFS(filepath.Join(dir, "recording"))
	names, err := fs.Glob(recording, "*")
	g.Expect(names, err).NotTo(BeEmpty())
	for _, name := range names {
		data, err := fs.ReadFile(recording, name)
		g.Expect(err).NotTo(HaveOccurred())
		files = append(files, string(data))
	}
	return files
}

// worldsOf has a digest of each world's events.
func worldsOf(t *testing.T, dir string) (worlds []string) {
	t.Helper()
	for _, events := range record.Sessions(os.DirFS(dir)) {
		digest := sha256.New()
		for e, err := range events {
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			fmt.Fprintln(digest, e.At, e.Source(), e)
		}
		worlds = append(worlds, hex.EncodeToString(digest.Sum(nil)))
	}
	NewWithT(t).Expect(worlds).NotTo(BeEmpty())
	return worlds
}

func TestASimulationRepeatsItselfToTheByte(t *testing.T) {
	g := NewWithT(t)
	project, _ := inConfigShow(t, "")
	run := func(more ...string) string {
		out := t.TempDir()
		benchtest.Expect(t, 1, simulated(project, append(more, "--rounds", "2", "--samples", "3", "--out", out)...)...)
		return out
	}
	first := run("--seed", "7")
	whole := recordingOf(t, first)
	g.Expect(slices.Equal(recordingOf(t, run("--seed", "7")), whole)).To(BeTrue(), "one seed")
	g.Expect(slices.Equal(recordingOf(t, run("--seed", "8")), whole)).To(BeFalse(), "another seed")
	g.Expect(worldsOf(t, first)).To(ContainElements(worldsOf(t, run("--seed", "7", "--only", "scenarios/crash"))), "a scenario that is run alone")

	// With a hook between scenarios, the run plays them itself.
	rigFile := filepath.Join(t.TempDir(), "rig.yaml")
	g.Expect(os.WriteFile(rigFile, []byte("hooks:\n  after_scenario: echo done with $MESHBENCH_SCENARIO\n"), 0o600)).To(Succeed())
	hooked := run("--seed", "7", "--config", rigFile)
	g.Expect(slices.Equal(recordingOf(t, hooked), whole)).To(BeTrue(), "with no workers")
	g.Expect(os.ReadFile(filepath.Join(hooked, "hooks.log"))).To(ContainSubstring("done with scenarios/note"))

	r := readReport(t, first)
	g.Expect(r).To(And(
		HaveField("Rig.Timing", report.SimulatedTiming), HaveField("Build.Source.Compiler", Not(BeEmpty())),
		HaveField("SimulatedSeconds", BeNumerically(">", 20)), HaveField("Started", BeTemporally("~", time.Now(), time.Hour)),
		HaveField("Scenarios", scenarioWith("scenarios/note", report.Passed)),
	))
	g.Expect(metric(t, r, "scenarios/timed/total").Rounds).To(And(HaveLen(2), HaveEach(HaveLen(3))))
	g.Expect(benchtest.Expect(t, 0, "logs", first, "--source", "sensor").Out).To(ContainSubstring("ESPAgent is ready"))
	benchtest.Expect(t, 1, "replay", first)
}

func TestASimulationTakesItsScenarioFromAPipe(t *testing.T) {
	g, project, out := NewWithT(t), testenv.EchoProject(t), t.TempDir()
	pipe := filepath.Join(t.TempDir(), "piped.yaml")
	g.Expect(syscall.Mkfifo(pipe, 0o600)).To(Succeed())
	go func() { _ = os.WriteFile(pipe, []byte(timedScenario), 0o600) }() // the run tells if it fails
	benchtest.Expect(t, 0, "run", "--firmware", project, "--roles", "sensor", "--scenarios", pipe, "--rounds", "1", "--samples", "1", "--out", out)
	g.Expect(readReport(t, out).Scenarios).To(scenarioWith("scenarios/piped", report.Passed))
}

func TestASourceBuildShowsWhatACommandCosts(t *testing.T) {
	var runs []string
	costs := func(statement string) func(name string) float64 {
		project, _ := inConfigShow(t, statement)
		out := t.TempDir()
		benchtest.Expect(t, 0, simulated(project, "--only", "scenarios/timed", "--rounds", "5", "--seed", "1", "--out", out)...)
		runs = append(runs, out)
		return func(name string) float64 { return metric(t, readReport(t, out), name).Samples()[0] }
	}
	before := costs("")
	after := costs(`volatile char room[3000] = {0}; for (volatile int i = 0; i < 50000; i++) {} puts("12345678"); ` +
		`static void *volatile kept; kept = malloc(12);`)
	more := func(name string) float64 { return after(name) - before(name) }
	g := NewWithT(t)
	g.Expect(more("scenarios/timed/sensor/cpu-work")).To(BeNumerically(">=", 50000))
	g.Expect(more("scenarios/timed/total")).To(BeNumerically(">=", 2), "the work takes its time")
	g.Expect(more("scenarios/timed/sensor/console-bytes")).To(BeNumerically("==", len("12345678\r\n")))
	g.Expect(more("scenarios/timed/sensor/heap-kept")).To(BeNumerically("==", 16))
	g.Expect(more("peak-heap/sensor")).To(BeNumerically(">=", 20*16))
	g.Expect(more("host-stack/sensor/console_repl")).To(BeNumerically(">", 2000))

	compared := benchtest.Expect(t, 1, "compare", runs[0], runs[1], "--format", "json").Out
	for _, name := range []string{"cpu-work", "heap-kept"} {
		where := gjson.Get(compared, `metrics.#(name=="scenarios/timed/sensor/`+name+`").functions.#.name`)
		g.Expect(where.Value()).To(ConsistOf("config_show"), name)
	}
	file, err := os.Open(filepath.Join(runs[1], "firmware.pprof"))
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	g.Expect(profile.Parse(file)).To(HaveField("Sample", ContainElement(HaveField("Value", HaveExactElements(BeNumerically(">=", 50000), int64(16))))))
}

func TestADefectIsOneFindingThatCanBeListed(t *testing.T) {
	for kind, statement := range map[string]string{
		"heap-use-after-free":     `char *volatile gone = malloc(4); free(gone); printf("%c\n", gone[0] | '@');`,
		"signed-integer-overflow": `volatile int most = 2147483647; printf("%d\n", most + calls);`,
		"failed-assert":           `assert(calls == 0);`,
	} {
		t.Run(kind, func(t *testing.T) {
			g, out := NewWithT(t), t.TempDir()
			project, line := inConfigShow(t, statement)
			args := simulated(project, "--only", "scenarios/timed,scenarios/timed-too,scenarios/note", "--rounds", "1", "--samples", "1")
			exit := benchtest.Expect(t, 1, append(args, "--out", out)...)
			place := fmt.Sprintf("%s in config_show at main/main.c:%d\n", kind, line)
			met := And(HaveField("Status", report.Failed), HaveField("Reason", ContainSubstring(place)))
			g.Expect(readReport(t, out).Scenarios).To(ContainElements(
				And(HaveField("ID", "scenarios/timed"), met), And(HaveField("ID", "scenarios/timed-too"), met),
				And(HaveField("ID", "defect/"+kind+"/config_show"), met),
			))
			g.Expect(strings.Count(exit.Out, strings.TrimSpace(place))).To(Equal(1), "%s", exit.Out)
			for _, id := range []string{"scenarios/timed", "defect/" + kind + "/config_show"} {
				g.Expect(benchtest.Expect(t, 0, "trace", out, id).Out).To(And(ContainSubstring("defect sensor: "+place), Not(ContainSubstring("→ passed\n"))))
			}

			draft, list := benchtest.Expect(t, 0, "known", "--from", out).Out, filepath.Join(t.TempDir(), "known.yaml")
			g.Expect(draft).NotTo(ContainSubstring("scenarios/timed"))
			g.Expect(os.WriteFile(list, []byte(draft), 0o600)).To(Succeed())
			benchtest.Expect(t, 0, append(args, "--known", list)...)
		})
	}
}

func TestASimulationThatIsInterruptedResumes(t *testing.T) {
	g, out, whole := NewWithT(t), t.TempDir(), t.TempDir()
	project, _ := inConfigShow(t, "")
	args := simulated(project, "--only", "scenarios/timed,scenarios/timed-too", "--rounds", "30", "--samples", "50", "--seed", "3")
	run := benchtest.Start(t, append(args, "--out", out)...)
	g.Eventually(record.List, 10*patience, poll).WithArguments(os.DirFS(out)).Should(ContainElement(HaveField("Index", 5)))
	g.Expect(run.Process.Signal(os.Interrupt)).To(Succeed())
	g.Expect(run.Exit()).To(And(HaveField("Status", 3), HaveField("Err", ContainSubstring("--resume"))))

	benchtest.Expect(t, 0, "run", "--resume", out)
	benchtest.Expect(t, 0, append(args, "--out", whole)...)
	g.Expect(readReport(t, out).Metrics).To(Equal(readReport(t, whole).Metrics))
}

func TestCaseFilesRunInASimulation(t *testing.T) {
	project, out := testenv.EchoProject(t), t.TempDir()
	cases := filepath.Join(project, "cases.jsonl")
	const lines = `{"id": "shown", "mode": "serial", "port": "/dev/ttyUSB1", "command": "config_show", "expect_all": ["node +role"]}
{"id": "absent", "mode": "serial", "port": "/dev/ttyUSB1", "command": "config_show", "expect_all": ["no such text"]}`
	NewWithT(t).Expect(os.WriteFile(cases, []byte(lines), 0o600)).To(Succeed())
	benchtest.Expect(t, 1, "run", "--firmware", project, "--roles", "sensor", "--cases", cases, "--rounds", "2", "--out", out)
	NewWithT(t).Expect(readReport(t, out).Scenarios).To(And(scenarioWith("cases/shown", report.Passed), scenarioWith("cases/absent", report.Failed)))
}

func TestWatchJudgesEachEditOfTheSource(t *testing.T) {
	g, out := NewWithT(t), gbytes.NewBuffer()
	project, _ := inConfigShow(t, "unfinished")
	watch := exec.CommandContext(t.Context(), benchtest.Binary(t), "watch", "--firmware", project, "--roles", "sensor", "--scenarios", filepath.Join(project, "scenarios/timed.yaml"))
	watch.Stdout, watch.Cancel = out, func() error { return watch.Process.Signal(os.Interrupt) }
	g.Expect(watch.Start()).To(Succeed())
	t.Cleanup(func() { _ = watch.Wait() })
	g.Eventually(out, 10*patience, poll).Should(gbytes.Say("(?s)error: .*unfinished.*Watching for changes"))

	for _, edit := range [][2]string{{"", "Verdict: passed"}, {"assert(calls == 0);", "(?s)failed-assert.*Verdict: failed"}} {
		edited, _ := inConfigShow(t, edit[0])
		g.Expect(os.Rename(filepath.Join(edited, "main/main.c"), filepath.Join(project, "main/main.c"))).To(Succeed())
		g.Eventually(out, 10*patience, poll).Should(gbytes.Say(edit[1]))
	}
}

func TestACrashSecondsAfterAScenarioFailsIt(t *testing.T) {
	project, _ := inConfigShow(t, "if (calls == 2) { xTaskCreate(late, \"late\", 4096, NULL, 5, NULL); }")
	source := filepath.Join(project, "main/main.c")
	text, err := os.ReadFile(source)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	const late = "static void late(void *unused) { vTaskDelay(pdMS_TO_TICKS(3000)); abort(); } "
	text = bytes.Replace(text, []byte("static int config_show("), []byte(late+"static int config_show("), 1)
	NewWithT(t).Expect(os.WriteFile(source, text, 0o600)).To(Succeed())
	exit := benchtest.Expect(t, 1, simulated(project, "--only", "scenarios/timed", "--rounds", "1", "--samples", "1")...)
	NewWithT(t).Expect(exit.Out).To(ContainSubstring("in late at main/main.c"))
}

func TestACrashAtBootPointsToTheLogs(t *testing.T) {
	g, project := NewWithT(t), testenv.EchoProject(t)
	source := filepath.Join(project, "main/main.c")
	text, err := os.ReadFile(source)
	g.Expect(err).NotTo(HaveOccurred())
	text = bytes.Replace(text, []byte("void app_main(void) {"), []byte("void app_main(void) { abort();"), 1)
	g.Expect(os.WriteFile(source, text, 0o600)).To(Succeed())
	exit := benchtest.Expect(t, 1, simulated(project, "--rounds", "1")...)
	g.Expect(exit.Out).To(And(ContainSubstring("meshbench logs "), Not(ContainSubstring("meshbench trace "))))
}

func TestTheRealSourceFailsOnlyAsListed(t *testing.T) {
	source := os.Getenv("ESPAGENT_SRC")
	if source == "" {
		t.Skip("needs ESPAGENT_SRC, the folder of ESPAgent's source")
	}
	out := t.TempDir()
	benchtest.Expect(t, 0, "run", "--firmware", source, "--known", "ref", "--rounds", "2", "--samples", "3", "--out", out)
	NewWithT(t).Expect(readReport(t, out).Scenarios).To(And(
		scenarioWith(sensorRead, report.Passed), scenarioWith("resilience/broker-restarts", report.Passed),
		scenarioWith("defect/heap-use-after-free/tool_mesh_send_command_execute", report.Known),
	))
}
