package network

import (
	. "github.com/onsi/ginkgo/v2"

	"meshbench/firmware/build"
	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// setting is something that the console stores. All are changed together, which
// saves restarts, and shows one that overwrites another.
type setting struct {
	name string
	// expectBuilt checks that the build's own value holds.
	expectBuilt func()
	// Each change returns the check that it holds. The first sets the longest value that there can be.
	changes [2]func() (expect func())
	// afterRestart is set if a change takes effect only then.
	afterRestart bool
}

var _ = Describe("The network's settings", Needs(rig.NeedSimulation, rig.NeedLLM), func() {
	It("each take effect, survive a restart, can be cleared, and are never printed", ID("settings"),
		FunctionFailure("A key or a setting of the network is lost, mixed up, printed, or outlives its clearing."),
		Trials(func(t *step.Trial) {
			l := online(t)
			l.secrets = []string{wire.HostWiFiPassword, build.APIKey}
			settings := []setting{l.proxySetting(), l.searchSetting(), l.weatherSetting(), l.modelSetting(), l.wifiSetting()}
			restart := func() {
				t.SetAccessPoint(anyWiFi, wire.Coordinator)
				t.Reboot(wire.Coordinator)
			}
			expectBuilt := func() {
				for _, s := range settings {
					By("checking the build's own " + s.name)
					s.expectBuilt()
				}
			}

			expectBuilt()
			for round := range len(setting{}.changes) {
				checks := make([]func(), len(settings))
				for i, s := range settings {
					By("changing the " + s.name)
					if checks[i] = s.changes[round](); !s.afterRestart {
						checks[i]()
					}
				}
				restart()
				for i, s := range settings {
					By("checking the " + s.name + " after a restart")
					checks[i]()
				}
			}

			By("clearing all, with a proxy set again")
			l.take(viaConnect)
			set(t, "config_reset")
			l.route = direct
			restart()
			expectBuilt()
		}))
})
