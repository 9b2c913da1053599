package hiltest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/wire"
	"meshbench/reports/report"
)

func TestANodeThatCrashesAtItsFirstBootFails(t *testing.T) {
	t.Parallel()
	for want, script := range map[string]string{
		"Backtrace: 0x42008a10": fmt.Sprintf("printf %%s \"%s\"; exec cat >/dev/null", strings.Repeat(romText+panicText, 3)),
		"panic: no such pin":    fmt.Sprintf("printf %%s \"%s\"; echo panic: no such pin >&2; seq 999 >&2; exit 2", romText),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			node := filepath.Join(t.TempDir(), "node")
			must(t, os.WriteFile(node, []byte("#!/bin/sh\n"+script), 0o700))
			exit := benchtest.Expect(t, 1, "run", "--firmware", node, "--only", sensorRead)
			gomega.NewWithT(t).Expect(exit.Out).To(gomega.And(contain("boot/ready"), contain(want)))
		})
	}
}

func TestACrashAtTheFirstBootFailsThoughTheNextBootIsSound(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	sensor, crashed := b.board(wire.Sensor), false
	sensor.onOutput(func(line string) string {
		if !strings.Contains(line, "rst:0xc") || crashed {
			return line
		}
		crashed = true
		return line + panicText + romText
	})
	got := b.runs(1, sensorRead)
	b.Expect(got.Out).To(contain("0x42008a10"))
	b.Expect(got.scenario(sensorRead).Status).To(bePassed)
}

func TestAStackOverflowOnAManifestCostsNoOtherScenario(t *testing.T) {
	t.Parallel()
	const overMesh = "manifest/read-over-mesh"
	b := newBench(t)
	b.settings += "fixtures: true\nany_pin: true\n"
	for _, board := range b.boards {
		board.settings = "power: {cycle: " + command(t, func() { board.powerCycle(t) }) + "}"
	}
	sensor := b.board(wire.Sensor)
	overflow := sync.OnceFunc(func() {
		sensor.print("\r\n***ERROR*** A stack overflow in task sensor_mqtt has been detected.\r\n\r\n\r\nBacktrace: 0x40375a5a:0x3fca1b20\r\n")
		sensor.powerCycle(t)
	})
	// As the command is typed, since a node that has received it answers before it can be switched off.
	b.board(wire.Coordinator).onCommand("virtual_device_read", overflow)
	got := b.runs(1, overMesh, sensorRead, statusLight, "--rounds=2")
	b.Expect(got.scenario(overMesh)).To(gomega.And(gomega.HaveField("Status", report.Failed), gomega.HaveField("Reason", contain("stack overflow"))))
	b.Expect(got.scenario(sensorRead).Passes + got.scenario(statusLight).Passes).To(equal(4))
	b.Expect(got.Faults).To(beEmpty())
}
