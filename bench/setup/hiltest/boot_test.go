package hiltest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/bench/config/rigfile"
	"meshbench/bench/setup"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
	"meshbench/rig"
	"meshbench/suites/engine"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

var stockBoot = bootText("v1.4-2-g5818df3", "9f86d081884c7d65") + readyText

var heapScenario = benchtest.Spec("heap", "tells its free heap", spec.Needs(rig.NeedConsole), spec.Trials(func(t *step.Trial) {
	gomega.Expect(t.Console(wire.Coordinator, "heap_info").Text).To(contain("Total free:    8304696"))
}))

func writeRigFile(t *testing.T, format string, args ...any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rig.yaml")
	must(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

// runScenarios runs scenarios of a test's own, and so in the test's process.
func runScenarios(t *testing.T, rigFile, firmware string, scenarios ...func()) result {
	t.Helper()
	file, err := rigfile.Read(rigFile)
	must(t, err)
	config := benchtest.Config(t, setup.Request{Kind: setup.HIL, File: file, Firmware: firmware}, engine.NewSuite("own", scenarios...))
	return result{Report: benchtest.Run(t, config), dir: config.Dir}
}

func TestTheSmallestRigFileOnAStockBoard(t *testing.T) {
	t.Parallel()
	g, board := gomega.NewWithT(t), newSheetBoard(t, "edge", stockBoot)
	prompts := benchtest.Spec("prompt", "answers", spec.Needs(rig.NeedLLM), spec.Trials(func(t *step.Trial) { t.Ask("Hello") }))
	drives := benchtest.Spec("pin", "drives a pin", spec.Pins(4), spec.Trials(func(t *step.Trial) { t.Console(wire.Coordinator, "tool_exec") }))
	long := benchtest.Spec("long", "is sent too much", spec.Trials(func(t *step.Trial) { t.Console(wire.Coordinator, "memory_write", strings.Repeat("x", 250)) }))

	got := runScenarios(t, writeRigFile(t, "boards:\n  - port: %s\n", board.name), "", heapScenario, prompts, drives, long)
	g.Expect(got.scenario("own/heap").Status).To(bePassed)
	g.Expect(got.scenario("own/prompt").Reason).To(contain("the scripted LLM"))
	g.Expect(got.scenario("own/pin").Reason).To(contain("GPIO 4"))
	g.Expect(got.scenario("own/long").Status).To(equal(report.Error))
	g.Expect(got.scenario("own/long").Reason).To(contain("255"))
	g.Expect(board.received()).To(gomega.HaveEach(gomega.MatchRegexp(`^(R-sync-\w+|restart|config_show|heap_info)$`)))

	g.Expect(got.Build).To(gomega.And(gomega.HaveField("Label", "v1.4-2-g5818df3"), gomega.HaveField("BuiltIn", false)))
	g.Expect(got.Rig.Emulated).To(equal(false))
	g.Expect(got.Notes).To(gomega.And(mention("judged from the boards' logs"), mention("MQTT was not watched")))
	g.Expect(got.log(t)).To(gomega.And(contain("WiFi Pass"), gomega.Not(contain("s3cr3t"))))
}

func TestAPaidModelIsNotPromptedEvenWhenTheScriptedOneIsServed(t *testing.T) {
	t.Parallel()
	g, board := gomega.NewWithT(t), newSheetBoard(t, "edge", stockBoot)
	prompts := benchtest.Spec("prompt", "answers", spec.Needs(rig.NeedLLM), spec.Trials(func(t *step.Trial) { t.Console(wire.Coordinator, "inject_msg") }))

	got := runScenarios(t, writeRigFile(t, "boards: [{port: %q}]\nserve: {llm: %q}", board.name, freeAddress(t)), "", prompts)
	g.Expect(got.Notes).To(mention("holds a provider's API key"))
	g.Expect(board.received()).NotTo(mention("inject_msg"))
}

func TestBoardsThatAreHardToStart(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T, *sheetBoard) (entry string){
		"it booted under a terminal, and waits for a cursor report": func(_ *testing.T, b *sheetBoard) string {
			b.change(func() { b.smart = true })
			return fmt.Sprintf("port: %q", b.name)
		},
		"it has no Wi-Fi": func(_ *testing.T, b *sheetBoard) string {
			b.change(func() { b.boot = bootText("v1", "9f86d081884c7d65") + onboardingText })
			return fmt.Sprintf("port: %q", b.name)
		},
		"opening the port resets it": func(_ *testing.T, b *sheetBoard) string {
			return fmt.Sprintf("port: %q", b.serveTCP(func(say func(string)) {
				b.change(func() { b.hung = true })
				time.AfterFunc(300*time.Millisecond, func() { b.change(func() { b.reset(say) }) })
			}))
		},
		"it hangs, and is ready before the power command returns": func(t *testing.T, b *sheetBoard) string {
			b.change(func() { b.hung = true })
			cycle := command(t, func() { b.change(func() { b.reset(b.print) }); time.Sleep(300 * time.Millisecond) })
			return fmt.Sprintf("port: %q, power: {cycle: %s}", b.name, cycle)
		},
		"a killed run left it switched off, and its port is gone": func(t *testing.T, b *sheetBoard) string {
			b.unplug()
			on := command(t, func() { b.plug(b.name) })
			return fmt.Sprintf(`port: %q, power: {on: %s, off: "true", rest: 0s}`, b.name, on)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, entry := gomega.NewWithT(t), prepare(t, newSheetBoard(t, "edge", stockBoot))
			got := runScenarios(t, writeRigFile(t, "boards: [{%s}]\n%s", entry, quick), "", heapScenario)
			g.Expect(got.Faults).To(beEmpty())
			g.Expect(got.Verdict().Outcome).To(equal(report.RunPassed))
		})
	}
}

func TestBoardsThatDoNotStartAreRigErrors(t *testing.T) {
	t.Parallel()
	for want, boot := range map[string]string{
		"sits in the ROM loader":              loaderText,
		"in a boot loop: Guru Meditation":     strings.Repeat(bootText("v1", "9f86d081884c7d65")+panicText, 3),
		`last warning was "MQTT connect fail`: romText + consoleText + "I (9) ESPAgent: ESPAgent is ready.\r\nW (9) sensor_mqtt: MQTT connect failed\r\n",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			board := newSheetBoard(t, "edge", boot)
			got := start(t, writeRigFile(t, "boards: [{port: %q}]\n%s  boot_patience: 3s\n", board.name, quick), sensorRead).ends(3)
			gomega.NewWithT(t).Expect(got.Faults).To(mention(board.name, want))
		})
	}
}
