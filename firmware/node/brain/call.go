package brain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/llm"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/registry"
	"meshbench/firmware/node/tool"
)

const (
	meshTool = "mesh_send_command"

	// How much of a tool's text each reader gets.
	resultSize  = 8191
	traceSize   = 511
	outputSize  = 383
	summarySize = 96
)

func canDispatch(name string) bool {
	return slices.Contains([]string{meshTool, "read_temperature_humidity", "set_status_light", "ws2812_set", "gpio_write", "servo_write"}, name)
}

func (t *turn) callAll(ctx context.Context, calls []llm.Call) []string {
	for i, call := range calls {
		t.log.Infof("=== CONV === << LLM tool[%d]: %s(%s)", i, call.Name, call.Input)
		if canDispatch(call.Name) {
			t.reachedForMesh = true
		}
	}
	var results []string
	for _, call := range calls {
		results = append(results, t.call(ctx, call))
	}
	return results
}

// call runs one of the LLM's calls, and reports it to the log, the mesh and the trace.
func (t *turn) call(ctx context.Context, call llm.Call) string {
	args := tool.Args(call.Input)
	var event mesh.Event
	if call.Name == meshTool {
		args = registry.ReplyingTo(t.prompt.Chat, args)
		t.log.Infof("Patched mesh_send_command reply target to %s", t.prompt.Chat)
		event = mesh.Event{
			CommandID: args.Text("command_id"), Action: args.Text("action"),
			TargetRole: args.Text("target_role"), TargetNode: args.Text("target_node"),
		}
	}
	event.Name, event.Phase, event.Status, event.Summary = "tool_use", "reasoning", "pending", "tool_use "+call.Name
	t.note(event, call, string(args))

	status, result := t.callIfAskedFor(ctx, call.Name, args)
	t.log.Infof("=== CONV === Tool[%s] => %s", call.Name, result.Text)

	event.Name, event.Phase, event.Status, event.Summary = "tool_result", "result", status, call.Name+": "+clip(result.Text, summarySize)
	if len(result.Text) > summarySize {
		event.Summary += "..."
	}
	t.note(event, call, result.Text)
	summary := call.Name + ": local tool result"
	if result.Status != idf.OK {
		summary = call.Name + ": local tool error"
	}
	t.config.Mesh.Output(mesh.Output{
		Event: "tool_result", Action: call.Name, Summary: summary,
		Result: tool.Result{Status: result.Status, Text: clip(result.Text, outputSize)},
	})
	return result.Text
}

// callIfAskedFor runs a tool if the prompt gives ground for it. The status is the timeline's.
func (t *turn) callIfAskedFor(ctx context.Context, name string, args tool.Args) (status string, result tool.Result) {
	if topic, warranted := t.asks.AllowsTool(name); !warranted {
		t.log.Warnf("Tool guard blocked %s for message: %s", name, t.prompt.Text)
		return "blocked", tool.Result{Status: idf.ErrInvalidState, Text: fmt.Sprintf(
			"Guard blocked tool '%s': the user's request does not clearly ask for %s. Do not substitute a nearby capability. "+
				"Reply that this capability is not currently supported, or ask a brief clarification question if the user intent is ambiguous.",
			name, topic)}
	}
	text := idf.Cut(t.Execute(ctx, tool.FromLLM, name, args).Text, resultSize)
	if strings.HasPrefix(text, "Error:") {
		return "error", tool.Result{Status: idf.Fail, Text: text}
	}
	return "ok", tool.Result{Text: text}
}

func (t *turn) note(event mesh.Event, call llm.Call, payload string) {
	t.config.Mesh.Timeline(event)
	detail := tool.Args("{}").WithText("event", event.Name).WithText("tool_call_id", call.ID).
		WithText("tool", call.Name).WithText("payload", clip(payload, traceSize))
	t.sessions.Trace(t.prompt.Chat.ID, event.Name, event.Name+" "+call.Name, string(detail))
}

// clip cuts a text between characters.
func clip(text string, size int) string { return strings.ToValidUTF8(idf.Cut(text, size), "") }
