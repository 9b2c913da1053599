package registry

import (
	"fmt"
	"slices"
	"strings"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

const (
	minCronSeconds = 60
	maxTTLMillis   = 30000
	maxSafetyLevel = 1
	minRuleSeconds = 5
	maxRuleSeconds = 86400
	maxToneMillis  = 5000
	maxTonePercent = 80
)

// check applies the sandbox's rules in order. The reason is empty if all pass.
func (r *Registry) check(name string, args tool.Args) (status idf.Err, reason string) {
	access := accessTo(name)
	if access.runs&r.roles == 0 {
		return idf.ErrInvalidState, fmt.Sprintf("role is not allowed to use %s capability", access.risk)
	}
	if !args.IsObject() {
		return idf.ErrInvalidArg, "input must be a JSON object"
	}
	if reason := r.checkArguments(name, args); reason != "" {
		return idf.ErrInvalidState, reason
	}
	if (access.needsConfirmation() || controlsScripts(name)) && !args.True("confirmed") {
		return idf.ErrInvalidState, access.risk + " action requires explicit confirmed=true"
	}
	return idf.OK, ""
}

func (r *Registry) checkArguments(name string, args tool.Args) string {
	switch name {
	case "write_file", "edit_file":
		return checkWrite(args)
	case "cron_add":
		return checkCron(args)
	case "mesh_send_command":
		return r.checkCommand(args)
	case "automation_create_rule":
		return checkRule(args)
	case "max98357_play_tone":
		return checkTone(args)
	}
	return ""
}

func checkWrite(args tool.Args) string {
	const protected = "writing config or secrets paths is not allowed"
	path := args.Text("path")
	if strings.Contains(path, "/secrets") {
		return protected
	}
	if strings.Contains(path, "espagent_secrets") {
		return protected
	}
	if strings.Contains(path, "/config/") {
		return protected
	}
	if strings.Contains(path, "/skills/") && !args.True("confirmed") {
		return "skill changes require explicit confirmed=true"
	}
	return ""
}

func checkCron(args tool.Args) string {
	interval := args.IntOr("interval_s", 0)
	if args.Text("schedule_type") == "every" && interval > 0 && interval < minCronSeconds {
		return fmt.Sprintf("interval_s must be >= %d", minCronSeconds)
	}
	return ""
}

func (r *Registry) checkCommand(args tool.Args) string {
	if args.IntOr("ttl_ms", 0) > maxTTLMillis {
		return fmt.Sprintf("ttl_ms must be <= %d", maxTTLMillis)
	}
	if args.IntOr("safety_level", 0) > maxSafetyLevel && !r.config.DefersHighRisk {
		return "high-risk safety_level requires an explicit confirmation flow"
	}
	if action := args.Text("action"); action != "" && !slices.Contains(r.config.Actions, action) {
		return "unsupported action=" + action
	}
	return ""
}

func checkRule(args tool.Args) string {
	for _, key := range []string{"interval_s", "cooldown_s"} {
		if seconds := args.IntOr(key, minRuleSeconds); seconds < minRuleSeconds || seconds > maxRuleSeconds {
			return fmt.Sprintf("%s must be %d..%d", key, minRuleSeconds, maxRuleSeconds)
		}
	}
	return ""
}

func checkTone(args tool.Args) string {
	if args.IntOr("duration_ms", 0) > maxToneMillis {
		return fmt.Sprintf("duration_ms must be <= %d", maxToneMillis)
	}
	if args.IntOr("volume_pct", 0) > maxTonePercent {
		return fmt.Sprintf("volume_pct must be <= %d", maxTonePercent)
	}
	return ""
}
