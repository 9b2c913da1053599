package hiltest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/cli"
	"meshbench/bench/config/rigfile"
	"meshbench/bench/setup"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
)

// rigUp starts a standing rig, and returns its file once there is one.
func rigUp(t *testing.T, args ...string) (*benchtest.Process, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rig.yaml")
	up := benchtest.Start(t, append([]string{"rig", "up", "--config-out", path}, args...)...)
	t.Cleanup(func() { _, _ = up.Process.Signal(os.Interrupt), up.Wait() })
	gomega.NewWithT(t).Eventually(path, "1m").Should(gomega.BeAnExistingFile(), func() string {
		_ = up.Process.Signal(os.Interrupt)
		return up.Exit().String()
	})
	return up, path
}

func TestRigUpServesRunAfterRun(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	up, path := rigUp(t)
	// Between them, these need the model, the probes, both keys and the power switch.
	ids := []string{needsLLM, "closed-loop/unplugged-sensor", "policy/previous-key", "policy/stop-without-guardian"}
	var builds []string
	for range 2 {
		got := start(t, path, ids...).ends(0)
		for _, id := range ids {
			g.Expect(got.scenario(id).Status).To(bePassed, id)
		}
		g.Expect(got.Rig.Emulated && got.Build.BuiltIn).To(equal(true))
		builds = append(builds, got.Build.ID)
	}
	g.Expect(builds[1]).To(equal(builds[0]))

	examined := benchtest.Expect(t, 0, "doctor", "--config", path)
	g.Expect(examined.Out).To(gomega.And(contain("the guardian"), contain("a round trip takes"), contain("routed to the scripted model"), contain("The bench is ready")))

	must(t, up.Process.Signal(os.Interrupt))
	g.Expect(up.Exit().Status).To(equal(0))
	g.Expect(path).NotTo(gomega.BeAnExistingFile())
}

func TestRigUpTellsOfANodeThatExits(t *testing.T) {
	t.Parallel()
	g, dir := gomega.NewWithT(t), t.TempDir()
	node, path := filepath.Join(dir, "node"), filepath.Join(dir, "rig.yaml")
	must(t, os.WriteFile(node, []byte("#!/bin/sh\necho no PSRAM >&2\nexit 7\n"), 0o700))
	exit := benchtest.Expect(t, 3, "rig", "up", "--firmware", node, "--config-out", path)
	g.Expect(exit.Err).To(gomega.And(contain("exit status 7"), contain("no PSRAM")))
	g.Expect(os.ReadDir(dir)).To(gomega.HaveLen(1))
}

func TestRigUpKeepsAUsersOwnFile(t *testing.T) {
	t.Parallel()
	path := writeRigFile(t, "name: mine\n")
	benchtest.Expect(t, 2, "rig", "up", "--config-out", path)
	gomega.NewWithT(t).Expect(os.ReadFile(path)).To(gomega.BeEquivalentTo("name: mine\n"))
}

func TestTheFileOfAKilledRigUpIsTypedIntoByNothing(t *testing.T) {
	t.Parallel()
	g, stranger := gomega.NewWithT(t), newSheetBoard(t, "edge", stockBoot)
	up, path := rigUp(t, "--roles=edge")
	must(t, up.Process.Kill())
	up.Exit()
	left, err := os.ReadFile(path)
	must(t, err)
	file, err := rigfile.Read(path)
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(filepath.Dir(filepath.Dir(file.MeshKey.File))) })

	reused := writeRigFile(t, "%s", strings.Replace(string(left), string(file.Boards[0].Port), stranger.name, 1))
	for _, command := range [][]string{{"run", "--rig=hil"}, {"doctor"}, {"firmware", "restore"}} {
		g.Expect(benchtest.Expect(t, 2, append(command, "--config", reused)...).Err).To(contain("does not answer"))
	}
	g.Expect(stranger.received()).To(beEmpty())

	edited := writeRigFile(t, "%shooks: {after_run: mine}\n", left)
	g.Expect(benchtest.Expect(t, 2, "rig", "up", "--config-out", edited).Err).To(contain("not as rig up wrote it"))
	must(t, setup.RemoveStandaloneFile(path))
	g.Expect(path).NotTo(gomega.BeAnExistingFile())
}

func TestRigUpHasAFeishuForItsNodesDuringRunsAndBetweenThem(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	_, path := rigUp(t)
	const feishuSend = "channel/feishu-send"
	g.Expect(start(t, path, feishuSend).ends(0).scenario(feishuSend).Status).To(bePassed)

	// A run that serves none shows what a user's terminal does.
	text, err := os.ReadFile(path)
	must(t, err)
	unserved := writeRigFile(t, "%s", regexp.MustCompile(`(?m)^ *feishu: .*\n`).ReplaceAll(text, nil))
	got := start(t, unserved, statusLight).ends(0)
	g.Expect(got.log(t)).To(gomega.And(contain("Feishu WS connected"), gomega.Not(contain("WS config request failed"))))
}

func TestRigInitOpensOnlyThePortsThatItMay(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	wanted, declined, unasked := newSheetBoard(t, "sensor", stockBoot), newSheetBoard(t, "control", stockBoot), newSheetBoard(t, "edge", stockBoot)
	path := filepath.Join(t.TempDir(), "rig.yaml")
	var said strings.Builder
	status := cli.Execute(t.Context(), []string{"rig", "init", "--out", path, wanted.name, declined.name, unasked.name},
		cli.Streams{In: strings.NewReader("y\nn\n"), Out: &said, Err: &said})
	g.Expect(status).To(equal(0), said.String())

	g.Expect(append(declined.received(), unasked.received()...)).To(beEmpty())
	file, err := rigfile.Read(path)
	must(t, err)
	g.Expect(file.Ports()).To(gomega.HaveExactElements(gomega.BeEquivalentTo(wanted.name)))
	g.Expect(os.ReadFile(path)).To(contain(`# Found: "sensor_agent"`))
}

func TestDoctorSaysHowToMend(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	unplugged := writeRigFile(t, "boards: [{port: ttyUSB9}]\nbroker: mqtt://%s\n", freeAddress(t))
	g.Expect(benchtest.Expect(t, 3, "doctor", "--config", unplugged).Out).To(gomega.And(contain("check the cable"), contain("start it"), contain("run doctor again")))

	offline := writeRigFile(t, "boards: [{port: %s}]\n", newSheetBoard(t, "edge", romText+onboardingText).name)
	g.Expect(benchtest.Expect(t, 3, "doctor", "--config", offline).Out).To(contain("set_wifi SSID PASSWORD"))

	unwatched := benchOn(t, embeddedBroker(t), []wire.Role{wire.Sensor})
	unwatched.settings = quick
	g.Expect(benchtest.Expect(t, 0, "doctor", "--config", unwatched.rigFile()).Out).To(contain("add `broker: mqtt://" + unwatched.broker))
}

func TestAMistakeInTheRigFileOpensNoPort(t *testing.T) {
	t.Parallel()
	g, board := gomega.NewWithT(t), newSheetBoard(t, "edge", stockBoot)
	path := writeRigFile(t, "boards:\n  - port: %s\nprivat: true\n", board.name)
	exit := start(t, path).Exit()
	g.Expect(exit.Status).To(equal(2))
	g.Expect(exit.Err).To(contain(path + `:3:1: unknown key "privat"; did you mean "private"?`))
	g.Expect(board.received()).To(beEmpty())
}

func TestOneScenarioAtABoardsPace(t *testing.T) {
	t.Parallel()
	_, path := rigUp(t, "--firmware=late", "--timing=esp32s3")
	got := start(t, path, statusLight).judged()
	g := gomega.NewWithT(t)
	g.Expect(got.scenario(statusLight).Status).To(bePassed)
	g.Expect(got.Metrics).To(gomega.ContainElement(gomega.And(gomega.HaveField("Name", "boot/control/total"), gomega.HaveField("Kind", report.Timing))))
}
