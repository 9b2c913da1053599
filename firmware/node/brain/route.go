package brain

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/registry"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

// route answers a plain request from its keywords alone, with no LLM.
func (t *turn) route(ctx context.Context) (answer string, routed bool) {
	if t.prompt.Chat.Channel == bus.System {
		return "", false
	}
	if t.asks.IsLocal() {
		return "", false
	}
	if !t.isRequest() || !t.Forwards() {
		return "", false
	}
	if colours := t.asks.LightSequence(); colours != nil && !t.config.Release.NoScheduler {
		return t.startSequence(ctx, colours), true
	}
	if t.asks.AsksClimate() {
		return t.dispatch(ctx, registry.Command(wire.Sensor, "read_temperature_humidity", "{}")), true
	}
	if colour, ok := t.asks.LightColour(); ok {
		return t.dispatch(ctx, lightCommand(colour)), true
	}
	return "", false
}

func (t *turn) startSequence(ctx context.Context, colours []string) string {
	steps := []string{string(lightCommand(colours[0]))}
	for _, colour := range colours[1:] {
		steps = append(steps, string(lightCommand(colour).With("delay_ms", strconv.FormatInt(t.asks.StepDelay().Milliseconds(), 10))))
	}
	workflow := tool.Args(`{"name":"light_sequence"}`).With("steps", "["+strings.Join(steps, ",")+"]")
	result := t.Execute(ctx, tool.FromLLM, "automation_create_workflow", workflow)
	t.log.Infof("=== CONV === Deterministic workflow route => %s", result.Text)
	if result.Status != idf.OK {
		return "灯光多步流程创建失败：" + result.Text
	}
	return fmt.Sprintf("已创建灯光多步流程：先设置为%s，随后按顺序切换，共%d步。%s", colours[0], len(colours), result.Text)
}

func (t *turn) dispatch(ctx context.Context, command tool.Args) string {
	result := t.Execute(ctx, tool.FromLLM, meshTool, registry.ReplyingTo(t.prompt.Chat, command))
	t.log.Infof("=== CONV === Deterministic Mesh route => %s", result.Text)
	if result.Status != idf.OK {
		return "MQTT Mesh 命令下发失败：" + result.Text
	}
	return "已通过 MQTT Mesh 下发命令：" + result.Text
}

func lightCommand(colour string) tool.Args {
	return registry.Command(wire.Control, "set_status_light", tool.Args("{}").WithText("color", colour))
}
