package automation

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/registry"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const (
	readClimate = "read_temperature_humidity"
	stepSchema  = `{"type":"object","properties":{"action":{"type":"string"},"args":{"type":"object"},"delay_ms":{"type":"integer"},` +
		`"target_role":{"type":"string"},"target_node":{"type":"string"}},"required":["action"]}`
)

// step is one mesh command.
type step struct {
	Action  string    `json:"action"`
	Role    wire.Role `json:"target_role"`
	Node    string    `json:"target_node,omitempty"`
	Args    string    `json:"args_json"`
	DelayMS int       `json:"delay_ms"`
}

func stepFrom(value gjson.Result) step {
	fields := tool.Args(value.Raw)
	s := step{
		Action: fields.Text("action"), Role: wire.Role(fields.Text("target_role")), Node: fields.Text("target_node"),
		Args: fields.Text("args_json"), DelayMS: fields.IntOr("delay_ms", 0),
	}
	if args := fields.Get("args"); args.IsObject() {
		s.Args = args.Raw
	}
	if s.Action == readClimate {
		s.Role = cmp.Or(s.Role, wire.Sensor)
	}
	s.Role = cmp.Or(s.Role, wire.Control)
	return s
}

// send runs a step and waits for its result. Its status is "ok" or "error".
func (e *Engine) send(ctx context.Context, s step) (status, text string) {
	args := tool.Args(cmp.Or(s.Args, "{}"))
	if !args.IsObject() {
		return "error", "Error: args_json is not valid JSON"
	}
	command := registry.Command(s.Role, s.Action, args).With("async", "false")
	if s.Node != "" {
		command = command.WithText("target_node", s.Node)
	}
	result := e.Mesh.CommandTool().Run(ctx, command)
	if result.Status != idf.OK {
		return "error", result.Text
	}
	// The tool says OK for a timeout and for a remote error too.
	_, output, _ := strings.Cut(result.Text, "output_message=")
	if gjson.Get(output, "status").Str != "ok" && !e.Release.Gaps.WorkflowsMissRemoteErrors {
		return "error", result.Text
	}
	return "ok", result.Text
}
