// Package console is the suite for the serial console: its settings, the secrets
// that it must keep, its commands, and what a board starts as it boots.
package console

import (
	"meshbench/firmware/wire"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("console", "settings", "secrets", "commands", "services")
}

// run types a command on the Coordinator, and returns what it printed.
func run(t *step.Trial, command string, words ...string) string {
	return t.Console(wire.Coordinator, command, words...).Text
}
