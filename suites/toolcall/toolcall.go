// Package toolcall is the suite for one board's tools: that the right one runs,
// with the right arguments, and only if the sandbox allows it.
package toolcall

import "meshbench/suites/engine"

// The statuses of a refused call.
const (
	invalidArg = "ESP_ERR_INVALID_ARG"
	denied     = "ESP_ERR_INVALID_STATE"
	notFound   = "ESP_ERR_NOT_FOUND"
)

// clockPattern matches the text of get_current_time.
const clockPattern = `^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \w+ \(\w+day\)`

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("tool-call", "hardware", "files", "paths", "sandbox", "roles", "rounds", "failures")
}
