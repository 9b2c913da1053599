// Package brain is the node's agent: its tools, the ReAct loop, its memory and
// the chat channels that prompts arrive on.
package brain

import (
	"context"
	"net"
	"slices"

	"meshbench/firmware/node/automation"
	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/cache"
	"meshbench/firmware/node/cron"
	"meshbench/firmware/node/feishu"
	"meshbench/firmware/node/files"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/gateway"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/intent"
	"meshbench/firmware/node/llm"
	"meshbench/firmware/node/memory"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/registry"
	"meshbench/firmware/node/skills"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// Config is what one boot gives the agent.
type Config struct {
	System   *idf.System
	Identity mesh.Identity
	Release  profile.Agent
	Flash    *flash.Flash
	Mesh     mesh.Link
	Tasks    *idf.Tasks
	// Env supplies the addresses and keys of the LLM and of Feishu.
	Env wire.NodeEnv
	// Gateway is where WebSocket clients connect, or nil.
	Gateway net.Listener
}

// Brain is one boot's agent, on a node of any role. It is the node's
// tool.Executor: Register the hardware, manifest and Lua tools before Start.
type Brain struct {
	*registry.Registry
	config Config
	log    idf.Log
	tasks  *idf.Tasks

	prompts, replies bus.Queue
	reader           intent.Reader
	model            *llm.Client
	sessions         memory.Sessions
	notes            *memory.Notes
	skills           skills.Library
	gateway          *gateway.Server
	feishu           *feishu.Bot
}

// New prepares the agent. No prompt is served until Start is called.
func New(config Config) *Brain {
	system, release, store := config.System, config.Release, files.Store{Root: config.Flash.Files}
	b := &Brain{
		Registry: registry.New(registry.Config{
			System: system, Identity: config.Identity, Gaps: release.Gaps, DefersHighRisk: release.DefersHighRisk,
			Command: config.Mesh.CommandTool(), Actions: config.Mesh.Actions(),
		}),
		config: config, log: system.Log("agent"), tasks: config.Tasks,
		prompts: bus.NewQueue(), replies: bus.NewQueue(),
		reader:   intent.Reader{InsideWords: release.Gaps.KeywordsInsideWords, MillisAsMinutes: release.Gaps.MillisAsMinutes},
		sessions: memory.Sessions{Log: system.Log("session"), Files: store, Untraced: release.NoTraces},
		notes:    memory.NewNotes(store),
		skills: skills.Library{
			Log: system.Log("skills"), Files: store,
			Cache: cache.New(cache.Limits{Entries: release.CacheEntries, Bytes: release.CacheBytes}),
		},
	}
	b.model = &llm.Client{Log: system.Log("llm"), URL: config.Env.LLMURL, Settings: b.modelSettings, MaxCalls: release.ToolCalls}
	b.gateway = &gateway.Server{Log: system.Log("ws"), Prompts: b.prompts, LosesReplies: release.Gaps.GatewayLosesReplies}
	b.feishu = &feishu.Bot{
		System: system, Identity: config.Identity, Release: release, Mesh: config.Mesh, Prompts: b.prompts,
		URL: config.Env.FeishuURL, Credentials: b.feishuCredentials,
	}
	b.Register(slices.Concat(
		files.Tools(store, b.skills.Changed),
		[]tool.Tool{cron.Clock()},
		b.schedulerTools(store),
		b.notes.Tools(),
		[]tool.Tool{b.subagentTool()},
	)...)
	config.Mesh.OnAsyncResult(b.reportOutcome)
	b.skills.Log.Infof("Skills system ready (%d skills on SPIFFS)", len(b.skills.Paths()))
	return b
}

func (b *Brain) schedulerTools(store files.Store) []tool.Tool {
	c := b.config
	if c.Release.NoScheduler {
		return nil
	}
	return slices.Concat(
		cron.New(store, b.prompts, b.tasks).Tools(),
		automation.New(automation.Config{System: c.System, Release: c.Release, Files: store, Mesh: c.Mesh, Tasks: b.tasks}).Tools(),
	)
}

// Start serves prompts and channels for the rest of the boot, if the node is a
// Coordinator. Call it once Wi-Fi is up.
func (b *Brain) Start() {
	if !b.config.Identity.ActsAs(wire.Coordinator) {
		return
	}
	b.tasks.Go(func(ctx context.Context) { b.prompts.Drain(ctx, b.takeTurn) })
	b.tasks.Go(func(ctx context.Context) { b.replies.Drain(ctx, b.deliver) })
	b.tasks.Go(b.feishu.Run)
	if b.config.Gateway != nil {
		b.tasks.Go(func(ctx context.Context) { b.gateway.Serve(ctx, b.config.Gateway) })
	}
}

// traceBus adds the event that the firmware's message bus traces for each message.
func (b *Brain) traceBus(event string, message bus.Message) {
	const summarySize = 255
	b.sessions.Trace(message.Chat.ID, event, idf.Cut(message.Text, summarySize), "")
}

func (b *Brain) deliver(ctx context.Context, reply bus.Message) {
	const shownSize = 128
	log := b.config.System.Log("ESPAgent")
	b.traceBus("message.outbound", reply)
	log.Infof("Dispatching response to %s", reply.Chat)
	switch reply.Chat.Channel {
	case bus.WebSocket:
		b.gateway.Send(ctx, reply.Chat.ID, reply.Text)
	case bus.Feishu:
		b.feishu.Send(ctx, reply.Chat.ID, reply.Text)
	case bus.System:
		log.Infof("System message [%s]: %s", reply.Chat.ID, idf.Cut(reply.Text, shownSize))
	default:
		log.Warnf("Unknown channel: %s", reply.Chat.Channel)
	}
}
