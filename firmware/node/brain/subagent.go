package brain

import (
	"cmp"
	"context"
	"time"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/llm"
	"meshbench/firmware/node/registry"
	"meshbench/firmware/node/tool"
)

const taskPreviewSize = 80

func (b *Brain) subagentTool() tool.Tool {
	return tool.Tool{
		Name:        "spawn_subagent",
		Description: "Hand a self-contained task to a helper that can use files and the clock, and wait for its answer.",
		Schema:      `{"type":"object","properties":{"task":{"type":"string"},"context":{"type":"string"}},"required":["task"]}`,
		Run:         b.spawn,
	}
}

func (b *Brain) spawn(ctx context.Context, args tool.Args) tool.Result {
	log, release, task := b.config.System.Log("subagent"), b.config.Release, args.Text("task")
	if task == "" {
		return tool.Errorf(idf.ErrInvalidArg, "'task' field is required")
	}
	log.Infof("Spawning subagent: %s", idf.Cut(task, taskPreviewSize))
	answered := make(chan string, 1)
	stop := b.tasks.Go(func(ctx context.Context) {
		log.Infof("Subagent started: %s", idf.Cut(task, taskPreviewSize))
		answer := b.delegate(ctx, log, task, args.Text("context"))
		log.Infof("Subagent done, result=%d bytes", len(answer))
		answered <- answer
	})
	if !release.Gaps.SubagentOutlivesTimeout {
		defer stop()
	}

	ctx, cancel := context.WithTimeout(ctx, release.SubagentTimeout)
	defer cancel()
	select {
	case answer := <-answered:
		log.Infof("Subagent completed, output=%d bytes", len(answer))
		return tool.Result{Text: answer}
	case <-ctx.Done():
		return tool.Errorf(idf.ErrTimeout, "subagent timed out after %d seconds", release.SubagentTimeout/time.Second)
	}
}

// delegate is a subagent's loop: no history, no guards and few tools.
func (b *Brain) delegate(ctx context.Context, log idf.Log, task, background string) string {
	conversation := llm.Conversation{
		System: b.systemPrompt(), Tools: b.Offer(tool.FromSubagent), Said: []llm.PlainMessage{{Role: llm.User, Content: task}},
	}
	if !b.config.Release.Gaps.SubagentLosesContext {
		conversation.System += "\n--- SUBAGENT MODE ---\nDo this one task, then answer briefly.\n" + section("Context", background)
	}
	for iteration := range b.config.Release.SubagentLLMCalls {
		reply, status := b.model.Chat(ctx, conversation)
		if status != idf.OK {
			return "Error: subagent LLM call failed"
		}
		if !reply.WantsTools {
			return cmp.Or(reply.Text, "(subagent produced no output)")
		}
		log.Infof("Subagent tool iteration %d: %d calls", iteration+1, len(reply.Calls))
		round := llm.Round{Reply: reply}
		for _, call := range reply.Calls {
			round.Results = append(round.Results, b.callForSubagent(ctx, log, call))
		}
		conversation.Rounds = append(conversation.Rounds, round)
	}
	return "Error: subagent reached max iterations without final answer"
}

func (b *Brain) callForSubagent(ctx context.Context, log idf.Log, call llm.Call) string {
	if !registry.IsForSubagents(call.Name) {
		log.Warnf("Blocked subagent tool call: %s", call.Name)
		return tool.Errorf(idf.ErrNotAllowed, "tool '%s' is not available to subagents", call.Name).Text
	}
	text := idf.Cut(b.Execute(ctx, tool.FromSubagent, call.Name, tool.Args(call.Input)).Text, resultSize)
	log.Infof("Subagent tool %s result: %d bytes", call.Name, len(text))
	return text
}
