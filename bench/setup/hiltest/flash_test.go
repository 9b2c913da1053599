package hiltest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
	"meshbench/reports/report"
	"meshbench/rig/hil"
)

// The stand-in's ELF file holds just the version.
func bootOf(version string) string {
	return bootText(version, fmt.Sprintf("%.8x", sha256.Sum256([]byte(version))))
}

func TestFlashing(t *testing.T) {
	tools := filepath.Dir(testenv.Esptool(t, "5.1.0"))
	t.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	flashOf := func(board *sheetBoard) string {
		content, _ := os.ReadFile(filepath.Join(tools, filepath.Base(board.name)+".flash")) // none, if it was not touched
		return string(content)
	}
	flashOne := func(t *testing.T, boot string) result {
		board := newSheetBoard(t, "edge", boot)
		return runScenarios(t, writeRigFile(t, "boards: [{port: %s}]\n%s", board.name, quick), testenv.IDFBuild(t, t.TempDir(), "new"), heapScenario)
	}
	roles := t.TempDir()
	for _, role := range []string{"coordinator", "sensor"} {
		testenv.IDFBuild(t, filepath.Join(roles, role), "new-"+role)
	}

	t.Run("each board gets its own role's build", func(t *testing.T) {
		g := gomega.NewWithT(t)
		sensor, coordinator := newSheetBoard(t, "sensor", bootOf("new-sensor")+readyText), newSheetBoard(t, "coordinator", bootOf("new-coordinator")+readyText)
		got := runScenarios(t, writeRigFile(t, "boards: [{port: %s}, {port: %s}]\n%s", sensor.name, coordinator.name, quick), roles, heapScenario)
		g.Expect(got.Verdict().Outcome).To(equal(report.RunPassed))
		g.Expect(strings.Contains(flashOf(sensor), "files of new-sensor")).To(equal(true))
		g.Expect(got.Metrics).To(gomega.ContainElement(gomega.HaveField("Name", "image/sensor/size")))
	})
	t.Run("two builds take turns with nobody in between", func(t *testing.T) {
		g, board, out := gomega.NewWithT(t), newSheetBoard(t, "edge", ""), t.TempDir()
		board.change(func() {
			board.flashed = func() string {
				return bootOf(regexp.MustCompile(`build-[ab]`).FindString(flashOf(board))) + readyText
			}
		})
		intrude := command(t, func() {
			if release, err := hil.Lock(t.Context(), []hil.Port{hil.Port(board.name)}, 0, io.Discard); err == nil {
				release()
				t.Error("the board was free")
			}
		})
		rigFile := writeRigFile(t, "boards: [{port: %s}]\nhooks: {before_run: %[2]s, before_round: %[2]s, after_run: %[2]s}\n%s", board.name, intrude, quick)
		testenv.Write(t, out, map[string]string{"cases.jsonl": `{"id":"heap","mode":"serial","command":"heap_info","expect_any":["Total free"]}`})

		exit := benchtest.Start(t, "ab", testenv.IDFBuild(t, t.TempDir(), "build-a"), testenv.IDFBuild(t, t.TempDir(), "build-b"),
			"--rig=hil", "--config", rigFile, "--cases", filepath.Join(out, "cases.jsonl"), "--rounds=2", "--samples=1", "--out", out).Exit()
		for _, side := range []string{"a", "b"} {
			got, err := report.Read(filepath.Join(out, side))
			g.Expect(err).NotTo(gomega.HaveOccurred(), exit.String())
			g.Expect(got.Rig.Nodes).To(mention("version build-" + side))
			g.Expect(result{Report: got}.scenario("cases/heap").Passes).To(equal(2), exit.String())
		}
	})
	t.Run("a person has time to reset a board behind a terminal server", func(t *testing.T) {
		board := newSheetBoard(t, "edge", bootOf("new")+readyText)
		board.change(func() { board.hung = true })
		var press sync.Once
		port := board.serveTCP(func(say func(string)) {
			press.Do(func() { time.AfterFunc(3*time.Second, func() { board.change(func() { board.reset(say) }) }) })
		})
		rigFile := writeRigFile(t, "boards: [{port: %q}]\ndialect: {patience: 2s}", port)
		got := runScenarios(t, rigFile, testenv.IDFBuild(t, t.TempDir(), "new"), heapScenario)
		gomega.NewWithT(t).Expect(got.scenario("own/heap").Status).To(bePassed, "%v", got.Faults)
	})
	t.Run("no role is guessed", func(t *testing.T) {
		g := gomega.NewWithT(t)
		blank, coordinator := newSheetBoard(t, "edge", stockBoot), newSheetBoard(t, "coordinator", stockBoot)
		got := runScenarios(t, writeRigFile(t, "boards: [{port: %s}, {port: %s}]\n%s", blank.name, coordinator.name, quick), roles, heapScenario)
		g.Expect(got.Faults).To(mention(blank.name, "give it a role"))
		g.Expect(len(flashOf(blank) + flashOf(coordinator))).To(equal(0))
	})
	t.Run("esptool succeeds but the old build still runs", func(t *testing.T) {
		g, got := gomega.NewWithT(t), flashOne(t, bootOf("old")+readyText)
		g.Expect(got.Faults).To(mention("runs another build"))
		g.Expect(got.scenario("own/heap").Trials).To(equal(0))
	})
	t.Run("the new build panics in a loop", func(t *testing.T) {
		g, got := gomega.NewWithT(t), flashOne(t, strings.Repeat(bootOf("new")+panicText, 3))
		g.Expect(got.Verdict().Outcome).To(equal(report.RunFailed))
		// The stand-in's ELF file has no symbols, which shows that it was consulted.
		g.Expect(got.scenario(report.BootScenario).Reason).To(gomega.And(contain("LoadProhibited"), contain("ESPAgent.elf")))
	})
	t.Run("the new build panics as soon as it is ready", func(t *testing.T) {
		board := newSheetBoard(t, "edge", bootOf("new")+readyText)
		board.change(func() { board.fatal = "config_show" })
		got := runScenarios(t, writeRigFile(t, "boards: [{port: %q}]\n%s", board.name, quick), testenv.IDFBuild(t, t.TempDir(), "new"), heapScenario)
		gomega.NewWithT(t).Expect(got.scenario(report.BootScenario).Status).To(equal(report.Failed))
	})
	for name, boot := range map[string]string{"the old build panics": bootOf("old") + panicText, "the supply browns out": bootOf("new") + brownoutText} {
		t.Run(name+" in a loop", func(t *testing.T) {
			g, got := gomega.NewWithT(t), flashOne(t, strings.Repeat(boot, 3))
			g.Expect(got.Verdict().Outcome).To(equal(report.NoVerdict))
			g.Expect(got.Faults).To(mention("boot loop"))
		})
	}
}
