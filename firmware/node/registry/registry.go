// Package registry holds the node's tools, and the sandbox that every call of
// one passes through.
package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/llm"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
)

const eventPayloadSize = 96

// Config is what a registry needs to know of its node.
type Config struct {
	System   *idf.System
	Identity mesh.Identity
	Gaps     profile.AgentGaps
	// DefersHighRisk lets a command of safety level 2 through to the Guardian.
	DefersHighRisk bool
	// Command is mesh_send_command, and Actions what it can send.
	Command tool.Tool
	Actions []string
}

// Registry is a tool.Executor. Once its tools are registered it is safe for concurrent use.
type Registry struct {
	config Config
	log    idf.Log
	roles  roles
	tools  []tool.Tool
}

// New returns a registry that holds only mesh_send_command.
func New(config Config) *Registry {
	return &Registry{config: config, log: config.System.Log("tools"), roles: rolesOf(config.Identity), tools: []tool.Tool{config.Command}}
}

// Register adds tools that act on this board.
func (r *Registry) Register(tools ...tool.Tool) { r.tools = append(r.tools, tools...) }

// Execute runs a tool if the sandbox lets this caller do so.
func (r *Registry) Execute(ctx context.Context, caller tool.Caller, name string, args tool.Args) tool.Result {
	args = cmp.Or(args, "{}")
	i := slices.IndexFunc(r.tools, func(t tool.Tool) bool { return t.Name == name })
	if i < 0 {
		r.log.Warnf("Unknown tool: %s", name)
		return tool.Errorf(idf.ErrNotFound, "unknown tool '%s'", name)
	}
	if status, reason := r.check(name, args); reason != "" {
		r.log.Warnf("Sandbox blocked tool %s: sandbox denied %s: %s", name, name, reason)
		return tool.Errorf(status, "sandbox denied %s: %s", name, reason)
	}

	r.log.Infof("Executing tool: %s", name)
	r.note("capability.call", name, string(args))
	result := r.run(ctx, caller, r.tools[i], args)
	if result.Status == idf.OK {
		r.note("capability.result", name, result.Text)
	} else {
		r.note("capability.error", name, result.Text)
	}
	return result
}

func (r *Registry) run(ctx context.Context, caller tool.Caller, t tool.Tool, args tool.Args) tool.Result {
	if !r.isVisible(caller, t.Name) {
		return tool.Errorf(idf.ErrNotAllowed, "capability '%s' is not visible to this role", t.Name)
	}
	if target, ok := ownerOf(t.Name, args); ok && r.Forwards() && !args.True("local") {
		return r.forward(ctx, caller, target, t.Name, args)
	}
	return t.Run(ctx, args)
}

func (r *Registry) isVisible(caller tool.Caller, name string) bool {
	if caller == tool.FromSubagent && r.config.Gaps.SubagentCannotWrite && writesFile(name) {
		return false
	}
	return caller == tool.FromConsole || caller == tool.FromLua || accessTo(name).sees&r.roles != 0
}

// Offer lists the tools that the agent's LLM, or a subagent's, is told of.
func (r *Registry) Offer(caller tool.Caller) []llm.Tool {
	var offered []llm.Tool
	for _, t := range r.tools {
		entry := llm.Tool{Name: t.Name, Description: t.Description, Schema: json.RawMessage(t.Schema)}
		switch {
		case caller == tool.FromSubagent && IsForSubagents(t.Name):
			offered = append(offered, entry)
		case caller == tool.FromLLM && r.isVisible(caller, t.Name):
			entry.Family, entry.Risk = advertise(t.Name)
			offered = append(offered, entry)
		}
	}
	return offered
}

func (r *Registry) note(kind, name, payload string) {
	r.config.System.Log("event_router").Infof("event type=%s source=tool_registry channel= corr=%s payload=%s",
		kind, name, idf.Cut(payload, eventPayloadSize))
}
