package hiltest

import (
	"regexp"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/spec"
	"meshbench/suites/step"
)

func TestNoScenarioIsBlamedForTheServosSwingAtBoot(t *testing.T) {
	t.Parallel()
	b := benchOn(t, embeddedBroker(t), []wire.Role{wire.Control, wire.Guardian}, func(env *wire.NodeEnv) {
		env.Release, env.Timing = "ref", wire.ESP32S3
	})
	for _, board := range b.boards {
		board.settings = "probe: " + board.node.Attachment().ProbeAddress
	}
	// On a board's timing, Control has subscribed a second before the swing ends.
	still := benchtest.Spec("still", "moves nothing", spec.Needs(rig.NeedProbe), spec.Trials(func(t *step.Trial) {
		t.Pause(time.Second)
		t.Reboot(wire.Control)
		t.Pause(time.Second)
		t.Past().Log(wire.Control, regexp.MustCompile("Boot servo demo complete"))
		gomega.Expect(t.Effects()).To(beEmpty())
	}))
	got := runScenarios(t, b.rigFile(), "", still)
	b.Expect(got.scenario("own/still").Status).To(bePassed, got.scenario("own/still").Reason)
}
