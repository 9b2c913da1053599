package brain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/intent"
	"meshbench/firmware/node/llm"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/tool"
)

// What the agent says in its own words.
const (
	workingNotice = "ESPAgent is processing your request..."
	apology       = "抱歉，我这次处理请求时遇到了错误。"
	noResult      = "远程节点未在 %d ms 内返回结果，请稍后重试。"
	modelFailed   = "模型服务这次调用失败了：%s。请稍后重试。"
	outOfRounds   = "我已经执行了相关步骤，但整理最终回复时出了问题。先把当前结果直接发给你：\n\n%s"
	retraction    = "我没有拿到实际的 MQTT Mesh 工具执行结果，不能声称已经下发。请再发一次明确命令，例如：读取温湿度，或：把控制板状态灯设为蓝色。"
)

// turn is one pass of the agent loop.
type turn struct {
	*Brain
	prompt bus.Message
	asks   intent.Text
	// reachedForMesh is set once the LLM has asked for a tool that can dispatch.
	reachedForMesh bool
}

func (b *Brain) takeTurn(ctx context.Context, prompt bus.Message) {
	chat := prompt.Chat
	b.traceBus("message.inbound", prompt)
	b.log.Infof("Processing message from %s", chat)
	b.log.Infof("=== CONV ==================================================")
	b.log.Infof("=== CONV === [%s/%s] >> USER: %s", chat.Channel, chat.ID, prompt.Text)
	system := b.systemPrompt() + section("Current Turn Context", fmt.Sprintf("- source_channel: %s\n- source_chat_id: %s", chat.Channel, chat.ID))
	b.log.Infof("LLM turn context: channel=%s chat_id=%s", chat.Channel, chat.ID)

	t := &turn{Brain: b, prompt: prompt, asks: b.reader.Read(prompt.Text)}
	ctx = bus.WithChat(ctx, chat)
	answer, routed := t.route(ctx)
	if !routed {
		answer = t.reason(ctx, system)
	}
	if answer != "" {
		t.answer(answer)
	} else {
		t.replyWithError()
	}
	if b.config.Release.HeapStages {
		b.log.Infof("HEAP_STAGE stage=turn_end psram_free=%d", idf.FreeHeap().PSRAM)
	} else {
		b.log.Infof("Free PSRAM: %d bytes", idf.FreeHeap().PSRAM)
	}
}

// reason lets the LLM call tools until it answers. If it never does, it returns an excuse or "".
func (t *turn) reason(ctx context.Context, system string) string {
	if t.prompt.Chat.Channel != bus.System && !t.config.Release.NoNotice {
		t.reply(workingNotice)
	}
	history := t.sessions.History(t.prompt.Chat.ID).Last(t.config.Release.History)
	conversation := llm.Conversation{
		System: system, Tools: t.Offer(tool.FromLLM),
		Said: append(history, llm.PlainMessage{Role: llm.User, Content: t.prompt.Text}),
	}
	var lastResult string
	for round := range t.config.Release.LLMCalls {
		reply, status := t.model.Chat(ctx, conversation)
		if status != idf.OK {
			t.log.Errorf("LLM call failed: %s", status)
			return t.excuse(fmt.Sprintf(modelFailed, status))
		}
		if !reply.WantsTools {
			return t.retractFalseClaim(reply.Text)
		}
		t.log.Infof("Tool use iteration %d: %d calls", round+1, len(reply.Calls))
		results := t.callAll(ctx, reply.Calls)
		conversation.Rounds = append(conversation.Rounds, llm.Round{Reply: reply, Results: results})
		if len(results) > 0 {
			lastResult = results[len(results)-1]
		}
	}
	return t.excuse(fmt.Sprintf(outOfRounds, lastResult))
}

func (t *turn) excuse(text string) string {
	if t.config.Release.Excuses {
		return text
	}
	return ""
}

// retractFalseClaim retracts an answer that claims a dispatch which no tool made.
func (t *turn) retractFalseClaim(answer string) string {
	if answer == "" {
		return ""
	}
	t.log.Infof("=== CONV === << LLM: %s", answer)
	if t.isRequest() && t.asks.AsksHardware() && !t.reachedForMesh && t.reader.Read(answer).ClaimsDispatch() {
		t.log.Warnf("LLM claimed Mesh dispatch without a tool call; replacing final response")
		return retraction
	}
	return answer
}

// isRequest reports whether the prompt's keywords are taken for a user's wishes.
func (t *turn) isRequest() bool {
	return !t.prompt.MeshResult || t.config.Release.Gaps.RoutesMeshResults
}

func (t *turn) answer(text string) {
	chat := t.prompt.Chat
	said := []llm.PlainMessage{{Role: llm.Assistant, Content: text}}
	if t.prompt.MeshResult {
		t.sessions.Trace(chat.ID, "async_result_input", "Async Mesh result injected", t.prompt.Text)
	} else {
		said = slices.Insert(said, 0, llm.PlainMessage{Role: llm.User, Content: t.prompt.Text})
	}
	if t.sessions.History(chat.ID).Append(said...) != nil {
		t.log.Warnf("Session save failed for chat %s", chat.ID)
	} else {
		t.log.Infof("Session saved for chat %s", chat.ID)
	}
	t.log.Infof("Queue final response to %s (%d bytes)", chat, len(text))
	t.log.Infof("=== CONV === >> RESPONSE [%s/%s]: %s", chat.Channel, chat.ID, text)
	t.sessions.Trace(chat.ID, "final_reply", "Assistant final reply", text)
	t.finish("final_reply", "ok", tool.Result{Text: text})
}

func (t *turn) replyWithError() {
	t.sessions.Trace(t.prompt.Chat.ID, "final_error", "Assistant error reply", apology)
	t.finish("error", "error", tool.Result{Status: idf.Fail, Text: apology})
}

func (t *turn) finish(event, status string, result tool.Result) {
	t.config.Mesh.Timeline(mesh.Event{Name: event, Phase: "final", Status: status, Summary: result.Text})
	t.config.Mesh.Output(mesh.Output{Event: "final_reply", Action: "final_reply", Recipient: t.prompt.Chat.Channel, Result: result})
	t.reply(result.Text)
}

func (t *turn) reply(text string) {
	if t.replies.Push(bus.Message{Chat: t.prompt.Chat, Text: text}) != idf.OK {
		t.log.Warnf("Outbound queue full, drop final response")
	}
}

// reportOutcome tells a chat how its command ended, in most releases through a turn.
func (b *Brain) reportOutcome(outcome mesh.AsyncResult) {
	chat := bus.NewChat(outcome.Channel, outcome.ChatID)
	if b.config.Release.RepliesWithResults {
		direct := turn{Brain: b, prompt: bus.Message{Chat: chat}}
		direct.reply(cmp.Or(tool.Args(outcome.OutputMessage).Text("summary"), fmt.Sprintf(noResult, outcome.WaitMS)))
		return
	}
	command := fmt.Sprintf("task_id=%s command_id=%s action=%s", outcome.TaskID, outcome.CommandID, outcome.Action)
	text := fmt.Sprintf("Internal async Mesh result. %s output_message=%s\n"+
		"Please summarize this execution result to the user in one concise Chinese sentence. "+
		"Do not call mesh_send_command again for this result.", command, outcome.OutputMessage)
	if outcome.Status != idf.OK {
		text = fmt.Sprintf("Internal async Mesh timeout. %s wait_ms=%d. "+
			"Please tell the user that the remote node did not return a result in time.", command, outcome.WaitMS)
	}
	if b.prompts.Push(bus.Message{Chat: chat, Text: text, MeshResult: true}) != idf.OK {
		b.log.Warnf("Inbound queue full, dropping the result of %s", outcome.CommandID)
	}
}
