package step_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig/llm"
	"meshbench/suites/step"
)

func TestMaskingHidesNoLeakFromAScenario(t *testing.T) {
	b := newBench(t)
	b.passes(func(t *step.Trial) {
		long, short := t.NewSecret(40), t.NewSecret(6)
		t.Console(wire.Coordinator, "set_api_key", long)
		t.Console(wire.Coordinator, "set_wifi", "lab", short)
		b.Expect(t.Past().Leaks(long, short)).To(BeEmpty(), "an echo is no leak")

		b.Expect(t.Console(wire.Coordinator, "config_show").Text).NotTo(ContainSubstring(short))
		b.Expect(t.Past().Leaks(long, short)).To(HaveExactElements(MatchRegexp(`^coordinator: +WiFi Pass +: \[masked\]`)))

		t.Ask("Is "+long[5:25]+" a part of my key?", llm.Say("Yes."))
		b.Expect(t.Past().Leaks(long)).To(And(
			ContainElement(HavePrefix("llm: request")), HaveEach(Not(ContainSubstring(long[5:25]))),
		))
	})
}
