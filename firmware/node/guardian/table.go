package guardian

import (
	"strings"

	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/tool"
	"meshbench/firmware/wire"
)

const maxDurationMS = 30000

// check is a request for a decision.
type check struct {
	// fields is the whole payload.
	fields                     tool.Args
	commandID, traceID, action string
	targetRole                 wire.Role
	targetNode                 string
	args                       tool.Args
	safetyLevel                int
	// servedBy is the role that has the action, or "" if none does.
	servedBy wire.Role
}

func readCheck(payload tool.Args, servedBy wire.Role) check {
	return check{
		fields: payload, commandID: payload.Text("command_id"), traceID: payload.Text("trace_id"), action: payload.Text("action"),
		targetRole: wire.Role(payload.Text("target_role")), targetNode: payload.Text("target_node"),
		args: tool.Args(payload.Text("args_json")), safetyLevel: payload.IntOr("safety_level", 1), servedBy: servedBy,
	}
}

// verdict is a row of the decision table. Its risk never affects the decision.
type verdict struct {
	allowed bool
	reason  string
	risk    int
}

func allow(reason string, risk int) verdict {
	return verdict{allowed: true, reason: reason, risk: risk}
}
func deny(reason string, risk int) verdict { return verdict{reason: reason, risk: risk} }

// judge is the decision table. The first row that matches wins.
func judge(c check) verdict {
	if c.commandID == "" {
		return deny("missing command_id", 30)
	}
	if c.action == "" {
		return deny("missing action", 30)
	}
	if c.safetyLevel > 1 {
		return deny("safety_level requires human confirmation", 40)
	}
	switch c.servedBy {
	case wire.Sensor:
		if c.targetRole != wire.Sensor {
			return deny("sensor action must target sensor_agent", 25)
		}
		return allow("allowed low-risk sensor read", 5)
	case wire.Guardian:
		if c.targetRole != wire.Guardian {
			return deny("Guardian approval action must target guardian_agent", 35)
		}
		return allow("allowed Guardian approval queue action", 5)
	case wire.Control:
		return judgeControl(c)
	default:
		return deny("unsupported action", 40)
	}
}

func judgeControl(c check) verdict {
	whitelisted := allow("allowed whitelisted low/medium-risk control action", 30)
	if c.targetRole != wire.Control {
		return deny("control action must target control_agent", 60)
	}
	if c.args == "" {
		return whitelisted
	}
	if c.action == mesh.ControlState || c.action == mesh.EmergencyStop {
		return allow("allowed control-plane command", 30)
	}
	if !c.args.IsObject() {
		return deny("control args_json is not a JSON object", 60)
	}
	if c.durationMS() < 0 || c.durationMS() > maxDurationMS {
		return deny("duration_ms must be 0..30000", 60)
	}
	if c.action != "virtual_device_control" {
		return whitelisted
	}
	if c.args.Text("device") == "" {
		return deny("virtual_device_control requires device", 60)
	}
	if c.isRelay() && c.durationMS() == 0 && !c.args.True("confirmed") {
		return deny("persistent relay control requires confirmed=true or bounded duration_ms", 60)
	}
	return whitelisted
}

func (c check) durationMS() int { return c.args.IntOr("duration_ms", 0) }

func (c check) isRelay() bool { return strings.Contains(c.args.Text("device"), "relay") }

func riskScore(c check, v verdict) int {
	score := 20*c.safetyLevel + v.risk
	if c.servedBy == wire.Control && c.args.IsObject() {
		if c.durationMS() == 0 {
			score += 15
		}
		if c.isRelay() {
			score += 20
		}
		if c.args.True("confirmed") {
			score -= 10
		}
	}
	return min(max(score, 0), 100)
}
