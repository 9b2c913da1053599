// Package brain is the node's agent: its tools, the ReAct loop, its memory and
// the chat channels that prompts arrive on.
package brain

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"

	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/identity"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/registry"
	"meshbench/firmware/node/shell"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// Config is what one boot gives the agent.
type Config struct {
	System   *idf.System
	Identity identity.Identity
	Release  profile.Agent
	Flash    *flash.Flash
	Mesh     mesh.Link
	// Env supplies the LLM's address and key, and Feishu's address.
	Env wire.NodeEnv
	// Gateway is where WebSocket clients connect, or nil. Run closes it.
	Gateway net.Listener
}

// Brain is one boot's agent, on a node of any role. It is the node's
// tool.Executor: Register the hardware, manifest and Lua tools before Run.
type Brain struct {
	*registry.Registry
}

// New prepares the agent. Nothing runs until Run is called.
func New(config Config) *Brain {
	return &Brain{Registry: registry.New(registry.Config{
		System: config.System, Identity: config.Identity, Gaps: config.Release.Gaps,
		Command: config.Mesh.CommandTool(), Actions: config.Mesh.Actions(),
	})}
}

// Run serves prompts, channels and rules until ctx ends. Call it once Wi-Fi is up.
func (b *Brain) Run(ctx context.Context) { <-ctx.Done() }

// Commands are the agent's console commands: tool_exec and inject_msg, and those
// of the LLM's settings, skills, memory, sessions, traces, the cache and Feishu.
func (b *Brain) Commands() []shell.Command {
	return []shell.Command{{Name: "tool_exec", Hint: "<name> [json]", Help: "Run a tool without the LLM", Run: func(ctx context.Context, out io.Writer, args []string) bool {
		result := b.Execute(ctx, tool.FromConsole, args[0], tool.Args(append(args, "")[1]))
		return shell.Status(out, "tool_exec", result.Status, fmt.Sprint(cmp.Or(idf.Cut(result.Text, 4095), "(empty)")))
	}}}
}
