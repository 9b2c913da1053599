// Package agent is the suite for what surrounds the ReAct loop: memory, skills,
// subagents, keyword routes, automation and traces.
package agent

import (
	"meshbench/firmware/wire"
	"meshbench/rig/llm"
	"meshbench/suites/engine"
	"meshbench/suites/step"
)

// The statuses of a refused call.
const (
	invalidArg = "ESP_ERR_INVALID_ARG"
	notFound   = "ESP_ERR_NOT_FOUND"
	noRoom     = "ESP_ERR_NO_MEM"
)

// Suite gathers the specs of this package, in the order of their files.
func Suite() engine.Suite {
	return engine.PackageSuite("agent", "memory", "sessions", "prompt", "facts", "skills", "summary",
		"subagents", "routes", "keywords", "guards", "turns",
		"automation", "workflows", "rules", "cron", "stored", "unprompted", "leaks", "traces", "edge")
}

// tool runs a tool on the board that runs the agent.
func tool(t *step.Trial, name string, args step.Args) step.Reply {
	return t.Tool(wire.Coordinator, name, args)
}

// console runs a command on that board, and returns what it printed.
func console(t *step.Trial, command string, words ...string) string {
	return t.Console(wire.Coordinator, command, words...).Text
}

// onlyRequest is the one request that a turn made.
func onlyRequest(t *step.Trial, turn step.Turn) llm.Request {
	if len(turn.Requests) != 1 {
		t.Failf("Expected one call of the model, but got %s", turn.GomegaString())
	}
	return turn.Requests[0]
}

// systemPrompt is what a new chat tells the model.
func systemPrompt(t *step.Trial) string {
	return onlyRequest(t, t.Ask("Good day.", llm.Say("Good day."))).System()
}
