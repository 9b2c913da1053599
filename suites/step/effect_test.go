package step

import (
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
)

func TestAPulseMayBeAStepOfPWMOffButNotADegree(t *testing.T) {
	g := NewWithT(t)
	g.Expect([]Effect{Pulse(1499), Pulse(1502)}).To(HaveExactElements(Pulse(1500), Pulse(1500)))
	g.Expect([]Effect{Pulse(1489), Pulse(1511), Pulse(1500).On(wire.Sensor)}).NotTo(ContainElement(Pulse(1500)))
}

func TestASwitchToOutputCountsOnlyWithNoWriteToFollow(t *testing.T) {
	output := func(pin int) Effect { return onControl(wire.Effect{Pin: pin, Signal: wire.SignalOutput}) }
	released := onControl(wire.Effect{Pin: 7, Signal: wire.SignalInput})
	seen := []Effect{output(4), output(6), Level(6, 1).On(wire.Sensor), Level(4, 1), output(7), released}
	NewWithT(t).Expect(writes(seen)).To(Equal([]Effect{Level(6, 0), Level(6, 1).On(wire.Sensor), Level(4, 1), Level(7, 0), released}))
}
