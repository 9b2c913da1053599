package runner

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
	"meshbench/suites/step"
)

func TestCrashesAtOnePlaceHaveOneCause(t *testing.T) {
	placeOf := func(board wire.Role, core, backtrace string) string {
		cause := "Guru Meditation Error: Core  " + core + " panic'ed (LoadProhibited)"
		return crashOf(&step.Record{Events: []*event.Event{
			{Board: board, Line: &event.Line{Text: "Backtrace: " + backtrace}},
			{Board: board, Incident: &event.Incident{Kind: event.Crash, Detail: cause}},
		}}, strings.Clone).Place
	}
	g, place := NewWithT(t), placeOf(wire.Control, "0", "0x42008a10:0x3fc9a000 0x42001111:0x3fc9a020")
	g.Expect(placeOf(wire.Sensor, "1", "0x42008a10:0x3fca1230 0x42002222:0x3fca1250")).To(Equal(place))
	g.Expect(placeOf(wire.Control, "0", "0x42009999:0x3fc9a000")).NotTo(Equal(place))
	g.Expect(crashOf(&step.Record{Reason: "control: reset"}, strings.Clone).Place).To(BeEmpty())
}
