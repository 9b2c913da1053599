// Package lua is the suite for scripts: how they run, and what confines them.
// Boards run Lua 5.5 and emulated nodes 5.1, so its scripts keep to what both share.
package lua

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"meshbench/firmware/wire"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("lua", "runs", "library", "confinement", "limits", "siblings", "jobs", "hardware")
}

const (
	// longTimeout is the longest timeout that a board accepts, for a script that should finish.
	longTimeout = 5000
	// shortTimeout is a timeout for a script that should not.
	shortTimeout = 10
	// runawayTime is how long such a script would go on if nothing stopped it.
	runawayTime = 2 * time.Second

	scripts     = "/spiffs/scripts/"
	greetScript = scripts + "bench_greet.lua"
	// callScript returns what the tool args.tool says to the JSON text args.input.
	callScript = scripts + "bench_call.lua"
	timedOut   = "Lua script timeout"
	noMemory   = "not enough memory"
)

// withTimeout is a confirmed call's arguments.
func withTimeout(timeoutMS int) step.Args {
	return step.Args(`{"confirmed":true}`).WithInt("timeout_ms", timeoutMS)
}

// withArgs is a confirmed call's arguments, with those for the script.
func withArgs(args step.Args) step.Args { return withTimeout(longTimeout).WithJSON("args", args) }

func run(t *step.Trial, source string) step.Reply {
	return runWith(t, source, withTimeout(longTimeout))
}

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

// beCutShort matches a long run that its timeout ended early.
func beCutShort() types.GomegaMatcher {
	return And(raise(timedOut), WithTransform(step.Reply.Took, BeNumerically("<", runawayTime)))
}

func expectStillAnswering(t *step.Trial) { Expect(run(t, "return 6*7")).To(give("42")) }
