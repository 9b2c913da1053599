package benchtest_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// The tests start this same test binary with Ginkgo's flags, which makes it run these specs.
var _ = ginkgo.Describe("A mesh", func() {
	ginkgo.It("passes", ID("passes"), Trials(func(t *step.Trial) {
		ginkgo.DeferCleanup(func() { Expect(t.Console(wire.Sensor, "config_show").Text).To(ContainSubstring("Node Role")) })
	}))
	ginkgo.It("fails", ID("fails"), Trials(func(t *step.Trial) {
		Expect(t.Send(step.SetLight("blue"))).To(step.Complete("set to red"))
	}))
	ginkgo.It("tells a secret", ID("secret"), Trials(func(t *step.Trial) { t.Failf("the key is %s.", t.Rig.MeshKey) }))
	ginkgo.It("loses the rig", ID("fault"), Trials(func(t *step.Trial) { t.Faultf("no cable") }))
	ginkgo.It("needs another rig", ID("lack"), Needs(rig.NeedEdge), Trials(func(*step.Trial) {}))
	ginkgo.It("judges nothing", ID("no-trials"), func() {})
	ginkgo.PIt("is still to be written")
	ginkgo.It("shows its settings twice", ID("twice"), Trials(func(t *step.Trial) {
		t.Console(wire.Sensor, "config_show")
		t.Console(wire.Sensor, "config_show")
	}))
	ginkgo.It("asks for Control's state", ID("state"), Trials(func(t *step.Trial) {
		t.Send(step.SetLight("red"))
		t.Send(step.ControlState())
	}))
	ginkgo.Context("that waits", ginkgo.Label("waits"), func() {
		waits := Trials(func(t *step.Trial) {
			t.Cleanup(func() { ginkgo.GinkgoWriter.Println("cleanup:", t.Send(step.SetLight("off")).Text) })
			ginkgo.By("waiting")
			t.Pause(time.Hour)
		})
		ginkgo.It("is interrupted", ID("interrupted"), waits)
		ginkgo.It("times out", ID("timeout"), ginkgo.NodeTimeout(200*time.Millisecond), waits)
		ginkgo.It("comes after a timeout", ID("after-timeout"), Trials(func(t *step.Trial) { t.Send(step.ReadClimate()) }))
	})
})

func TestMain(m *testing.M) { benchtest.Main(m) }

func TestSpecs(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		t.Skip("the other tests run these specs, of which some fail")
	}
	ginkgo.RunSpecs(t, "own", benchtest.Specs(t, engine.PackageSuite("own"))...)
}

const childVariable = "BENCHTEST_CHILD"

func command(t *testing.T, args ...string) *exec.Cmd {
	t.Parallel()
	benchtest.Binary(t) // or a spec's time would go on building it
	cmd := exec.CommandContext(t.Context(), os.Args[0], append(args, "-ginkgo.no-color")...)
	cmd.Env = append(os.Environ(), childVariable+"=1")
	return cmd
}

// specs runs the specs, and returns what was printed and each one's report, by its id.
func specs(t *testing.T, args ...string) (string, map[string]types.SpecReport) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "report.json")
	output, _ := command(t, append(args, "-ginkgo.json-report", path)...).CombinedOutput() // the report has the outcome
	text, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	var suites []types.Report
	g.Expect(json.Unmarshal(text, &suites)).To(Succeed())
	byID := map[string]types.SpecReport{}
	for _, spec := range suites[0].SpecReports.WithLeafNodeType(types.NodeTypeIt) {
		_, id, _ := strings.Cut(spec.LeafNodeText, "[own/")
		byID[strings.TrimSuffix(id, "]")] = spec
	}
	return string(output), byID
}

func end(state types.SpecState, message string) OmegaMatcher {
	return And(HaveField("State", state), HaveField("Failure.Message", MatchRegexp(message)))
}

func write(t *testing.T, path, text string) string {
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func TestEachOutcomeHasItsStateInGinkgo(t *testing.T) {
	g := NewWithT(t)
	output, got := specs(t, "-ginkgo.label-filter", "!waits")
	g.Expect(got["passes"]).To(end(types.SpecStatePassed, ""))
	g.Expect(got["fault"]).To(end(types.SpecStateFailed, "no verdict on the firmware: no cable"))
	g.Expect(got["lack"]).To(end(types.SpecStateSkipped, "^needs "))
	g.Expect(got["no-trials"]).To(end(types.SpecStateFailed, "has no Trials"))
	g.Expect(got[""]).To(end(types.SpecStatePending, ""))
	g.Expect(got["secret"]).To(end(types.SpecStateFailed, `^the key is \[.*\]\.$`))

	failed := got["fails"]
	g.Expect(failed).To(end(types.SpecStateFailed, "set to red"))
	g.Expect(failed.Failure.Location).To(And(
		HaveField("FileName", failed.LeafNodeLocation.FileName), HaveField("LineNumber", failed.LeafNodeLocation.LineNumber+1)))
	g.Expect(output).To(MatchRegexp(`\d ms .*policy_check`), "the evidence is shown")
	g.Expect(output).NotTo(ContainSubstring("TestEachOutcome"), "no plain test runs")
}

func TestAKnownFailureIsSkippedButARigFaultIsNot(t *testing.T) {
	g := NewWithT(t)
	known := write(t, filepath.Join(t.TempDir(), "known.yaml"), `known:
  - {scenario: own/fails, failure: set to blue, reason: It is colour-blind.}
  - {scenario: own/secret, failure: another failure, reason: It is not this.}
  - {scenario: own/fault, failure: no cable, reason: It is no failure.}
`)
	_, got := specs(t, "-ginkgo.focus", "own/(fails|secret|fault)", "-known", known)
	g.Expect(got["fails"]).To(end(types.SpecStateSkipped, "a known issue: It is colour-blind"))
	g.Expect(got["secret"].State).To(Equal(types.SpecStateFailed))
	g.Expect(got["fault"].State).To(Equal(types.SpecStateFailed))
}

func TestABrokenRuleIsPlacedAtTheSpecThatBrokeIt(t *testing.T) {
	g := NewWithT(t)
	output, got := specs(t, "-ginkgo.focus", "own/state", "-firmware", "ref") // which cuts that result short
	g.Expect(got["state"].State).To(Equal(types.SpecStatePassed))
	g.Expect(output).To(And(
		MatchRegexp(`referee/valid-payloads was broken: .*767 bytes\n.*first during own/state`),
		ContainSubstring("at: "+got["state"].LeafNodeLocation.String()), Not(ContainSubstring("host.go")), Not(ContainSubstring("[]string")),
	))
}

func TestADryRunStartsNoRig(t *testing.T) {
	_, got := specs(t, "-ginkgo.dry-run", "-firmware", "/no/such/firmware")
	NewWithT(t).Expect(got["fails"].State).To(Equal(types.SpecStatePassed))
}

func TestARigFileWithBoardsNeedsTheRigNamed(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "rig.yaml"), "boards:\n  - port: /no/such/port\n")
	output, err := command(t, "-config", file).CombinedOutput()
	g := NewWithT(t)
	g.Expect(err).To(HaveOccurred())
	g.Expect(string(output)).To(And(ContainSubstring("lists boards: add --rig hil"), Not(ContainSubstring("Running Suite"))))
}

func TestATimeoutEndsOnlyItsOwnSpec(t *testing.T) {
	g := NewWithT(t)
	_, got := specs(t, "-ginkgo.focus", "timeout")
	g.Expect(got["timeout"].State).To(Equal(types.SpecStateTimedout))
	g.Expect(got["after-timeout"]).To(end(types.SpecStatePassed, ""))
}

func TestAnInterruptedSpecStillCleansUp(t *testing.T) {
	g, output := NewWithT(t), gbytes.NewBuffer()
	cmd := command(t, "-ginkgo.focus", "own/interrupted", "-ginkgo.v")
	cmd.Stdout, cmd.Stderr = output, output
	g.Expect(cmd.Start()).To(Succeed())
	g.Eventually(output, time.Minute).Should(gbytes.Say("STEP: waiting"))
	g.Expect(cmd.Process.Signal(os.Interrupt)).To(Succeed())
	g.Expect(cmd.Wait()).To(MatchError("exit status 1"))
	g.Expect(string(output.Contents())).To(And(
		ContainSubstring("[INTERRUPTED]"), MatchRegexp("cleanup: .*set to off"), Not(ContainSubstring("grace period"))))
}

func TestASanitizersFindingFailsItsSpecAlone(t *testing.T) {
	g, project := NewWithT(t), testenv.EchoProject(t)
	// The rig calls config_show once, as the node boots.
	source := filepath.Join(project, "main/main.c")
	text, err := os.ReadFile(source)
	g.Expect(err).NotTo(HaveOccurred())
	write(t, source, regexp.MustCompile(`static int config_show.*`).ReplaceAllString(string(text),
		`$0 static int calls; volatile int most = 2147483647; if (++calls > 2) { most += calls; }`))

	_, got := specs(t, "-ginkgo.focus", "own/(twice|passes)", "-firmware", project, "-roles", "sensor")
	g.Expect(got["twice"]).To(end(types.SpecStateFailed, `signed-integer-overflow in config_show at main/main.c:\d+`))
	g.Expect(got["passes"]).To(end(types.SpecStatePassed, ""))
}
