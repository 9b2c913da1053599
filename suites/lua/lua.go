// Package lua is the suite for scripts: how they run, and what confines them.
// Boards run Lua 5.5 and emulated nodes 5.1, so its scripts keep to what both share.
package lua

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/engine"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// Suite declares the Lua scenarios.
func Suite() engine.Suite {
	return engine.PackageSuite("lua", "runs", "library", "confinement", "limits", "jobs", "hardware")
}

const (
	// generous is the longest timeout, for a script that should finish.
	generous = 5000
	// brief is a timeout for a script that should not.
	brief = 10
	// lengthy is how long such a script would go on if nothing stopped it.
	lengthy = 2 * time.Second

	scripts = "/spiffs/scripts/"
	greeter = scripts + "bench_greet.lua"
	// caller returns what the tool args.tool says to the JSON text args.input.
	caller   = scripts + "bench_call.lua"
	timedOut = "Lua script timeout"
	noMemory = "not enough memory"
)

// inline begins a scenario that needs nothing but a console.
var inline = Needs(rig.NeedConsole)

// fromFlash begins a scenario that runs the scripts in fixtures/spiffs.
var fromFlash = slices.Concat(inline, Needs(rig.NeedFixtures))

// within is a confirmed call's arguments.
func within(timeoutMS int) step.Args {
	return step.Args(`{"confirmed":true}`).WithInt("timeout_ms", timeoutMS)
}

// passing is a confirmed call's arguments, with those for the script.
func passing(args step.Args) step.Args { return within(generous).WithJSON("args", args) }

func run(t *step.Trial, source string) step.Reply { return runWith(t, source, within(generous)) }

func runWith(t *step.Trial, source string, args step.Args) step.Reply {
	return t.Tool(wire.Coordinator, "lua_run_source", args.With("source", source))
}

func runFile(t *step.Trial, path string, args step.Args) step.Reply {
	return t.Tool(wire.Coordinator, "lua_run_script", args.With("path", path))
}

// busyFor is source that computes until the board's clock has moved on by so much.
func busyFor(ms int64) string {
	return fmt.Sprintf("local n=espagent.now_ms local t=n()+%d repeat until n()>=t", ms)
}

// give matches a run whose whole result is the text.
func give(text string) types.GomegaMatcher { return step.Return("^" + regexp.QuoteMeta(text) + "$") }

// printed matches a run whose result is one print of the values.
func printed(values ...string) types.GomegaMatcher { return give(strings.Join(values, "\t")) }

// raise matches a run that ended in a Lua error.
func raise(reason string) types.GomegaMatcher { return step.FailWith("ESP_FAIL", reason) }

// beCutShort matches a lengthy run that its timeout ended early.
func beCutShort() types.GomegaMatcher {
	return And(raise(timedOut), WithTransform(step.Reply.Took, BeNumerically("<", lengthy)))
}

func expectStillAnswering(t *step.Trial) { Expect(run(t, "return 6*7")).To(give("42")) }
