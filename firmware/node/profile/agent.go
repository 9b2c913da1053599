package profile

import "time"

// Agent is what differs between releases in the agent loop, its tools and its channels.
type Agent struct {
	// LLMCalls bounds a turn, ToolCalls a response, and History the messages recalled.
	LLMCalls, ToolCalls, History int
	SubagentLLMCalls             int
	SubagentTimeout              time.Duration
	CacheEntries, CacheBytes     int
	// RuleTick is how often rules are looked at. Zero looks at each when it is due.
	RuleTick time.Duration
	// FeishuMinReconnect is the least that a dropped connection stays down.
	FeishuMinReconnect time.Duration
	// HeapStages ends a turn's log with a HEAP_STAGE line.
	HeapStages bool
	// Excuses replies, as if it were an answer, with why a turn has none.
	Excuses bool
	// RepliesWithResults sends an async result to its chat, and starts no turn for it.
	RepliesWithResults bool
	// NoNotice does not tell a chat to wait for the model.
	NoNotice bool
	// DefersHighRisk leaves a command of safety level 2 to the Guardian, and not to the sandbox.
	DefersHighRisk bool
	// NoScheduler leaves out the cron and automation tools, and NoTraces a chat's trace.
	NoScheduler, NoTraces bool
	Gaps                  AgentGaps
}

// AgentGaps are the agent's departures from its own stated intent.
type AgentGaps struct {
	// KeywordsInsideWords finds "led" in "failed".
	KeywordsInsideWords bool
	// MillisAsMinutes reads "500ms" in a prompt as minutes.
	MillisAsMinutes bool
	// RoutesMeshResults takes a command's reported outcome for a user's request.
	RoutesMeshResults bool
	// ForwardsLoseResult gives a forwarded tool no chat to report its outcome to.
	ForwardsLoseResult bool
	// EdgeForwards makes an edge board send its own tools to roles that it alone plays.
	EdgeForwards bool
	// PromptOmitsMemory tells the model neither the long-term memory nor the user's profile.
	PromptOmitsMemory bool
	// PromptOmitsSkills has no room left for the summary of the skills, which it still looks up.
	PromptOmitsSkills bool
	// SubagentLosesContext cuts the caller's context off the subagent's prompt.
	SubagentLosesContext bool
	// SubagentCannotWrite refuses the writing tools that a subagent is offered.
	SubagentCannotWrite bool
	// SubagentOutlivesTimeout leaves a subagent running once its caller has given up.
	SubagentOutlivesTimeout bool
	// WorkflowsMissRemoteErrors goes on to the next step after a node reported an error.
	WorkflowsMissRemoteErrors bool
	// CapsCooldownSilently shortens a rule's cooldown to five minutes.
	CapsCooldownSilently bool
	// GatewayLosesReplies never registers a client, so none is answered.
	GatewayLosesReplies bool
	// FeishuSplitsCharacters cuts a long reply by bytes, even inside a character.
	FeishuSplitsCharacters bool
	// FeishuUnannounced does not tell the mesh of a message that comes in.
	FeishuUnannounced bool
}

func idealAgent() Agent {
	return Agent{
		LLMCalls: 10, ToolCalls: 4, History: 20,
		SubagentLLMCalls: 5, SubagentTimeout: 120 * time.Second,
		CacheEntries: 32, CacheBytes: 24 << 10,
		FeishuMinReconnect: 10 * time.Millisecond,
	}
}

func refAgent() Agent {
	agent := idealAgent()
	agent.RuleTick, agent.FeishuMinReconnect = 5*time.Second, 3*time.Second
	agent.Gaps = AgentGaps{
		KeywordsInsideWords: true, MillisAsMinutes: true, RoutesMeshResults: true,
		ForwardsLoseResult: true, EdgeForwards: true, PromptOmitsMemory: true, PromptOmitsSkills: true,
		SubagentLosesContext: true, SubagentCannotWrite: true, SubagentOutlivesTimeout: true,
		WorkflowsMissRemoteErrors: true, CapsCooldownSilently: true,
		GatewayLosesReplies: true, FeishuSplitsCharacters: true,
	}
	return agent
}

func lateAgent() Agent {
	agent := refAgent()
	agent.LLMCalls, agent.ToolCalls, agent.History = 1, 1, 6
	agent.SubagentLLMCalls, agent.SubagentTimeout = 1, 45*time.Second
	agent.CacheEntries, agent.CacheBytes = 12, 8<<10
	agent.HeapStages, agent.Excuses, agent.NoScheduler, agent.NoTraces = true, true, true, true
	agent.RepliesWithResults, agent.NoNotice, agent.DefersHighRisk = true, true, true
	agent.Gaps.FeishuUnannounced, agent.Gaps.PromptOmitsSkills, agent.Gaps.SubagentLosesContext = true, false, false
	return agent
}
