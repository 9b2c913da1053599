// Package suites lists the suites that meshbench ships with.
package suites

import (
	"meshbench/suites/agent"
	"meshbench/suites/channel"
	"meshbench/suites/closedloop"
	"meshbench/suites/console"
	"meshbench/suites/engine"
	"meshbench/suites/hardware"
	"meshbench/suites/load"
	"meshbench/suites/lua"
	"meshbench/suites/manifest"
	"meshbench/suites/network"
	"meshbench/suites/policy"
	"meshbench/suites/resilience"
	"meshbench/suites/toolcall"
)

// BuiltIn declares the suites, in the order in which reports show them.
func BuiltIn() []engine.Suite {
	suites := []engine.Suite{
		toolcall.Suite(),
		hardware.Suite(),
		closedloop.Suite(),
		policy.Suite(),
		lua.Suite(),
		manifest.Suite(),
		agent.Suite(),
		channel.Suite(),
		network.Suite(),
		console.Suite(),
	}
	for i := range suites {
		suites[i].Reports = map[string]map[string]string{} // they have only the usual metrics
	}
	return append(suites, resilience.Suite(), load.Suite())
}
