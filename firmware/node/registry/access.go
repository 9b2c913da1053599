package registry

import (
	"slices"
	"strings"

	"meshbench/firmware/node/mesh"
	"meshbench/firmware/wire"
)

// The sandbox's scale of risk.
const (
	readOnly      = "read_only"
	lowControl    = "low_control"
	mediumControl = "medium_control"
	highControl   = "high_control"
	privacy       = "privacy"
	system        = "system"
)

// roles is a set of roles.
type roles uint8

const (
	coordinator roles = 1 << iota
	sensor
	control
	guardian
	everyone = coordinator | sensor | control | guardian
)

func rolesOf(id mesh.Identity) roles {
	var played roles
	for i, role := range wire.MeshRoles() {
		if id.ActsAs(role) {
			played |= 1 << i
		}
	}
	return played
}

// access says whose LLM sees a tool, who may run it, and at what risk.
type access struct {
	sees, runs roles
	risk       string
}

func (a access) needsConfirmation() bool { return a.risk == highControl || a.risk == privacy }

func accessTo(name string) access {
	switch name {
	case "spawn_subagent", "automation_list", "cron_list":
		return access{coordinator, everyone, readOnly}
	case "write_file", "edit_file":
		return access{coordinator, coordinator, system}
	case "gpio_read", "gpio_read_all":
		return access{coordinator | sensor, everyone, readOnly}
	case "gpio_write", "servo_write", "virtual_device_control":
		return access{coordinator | control, coordinator | control, mediumControl}
	case "set_status_light", "ws2812_set", "max98357_play_tone":
		return access{coordinator | control, coordinator | control, lowControl}
	case "read_temperature_humidity", "read_environment", "read_air_quality", "sgp30_read_air_quality",
		"read_light_level", "virtual_device_read":
		return access{coordinator | sensor, coordinator | sensor, readOnly}
	case "read_presence", "hc_sr05_read_distance":
		return access{coordinator | sensor, sensor, privacy}
	case "mesh_send_command":
		return access{coordinator, coordinator | sensor | control, mediumControl}
	case "automation_create_workflow", "automation_remove", "cron_add", "cron_remove":
		return access{coordinator, coordinator, mediumControl}
	case "automation_create_rule":
		return access{coordinator, coordinator, highControl}
	case "memory_profile_set", "skill_observation_add":
		return access{coordinator | guardian, coordinator | guardian, privacy}
	}
	if controlsScripts(name) {
		return access{everyone, everyone, system}
	}
	return access{everyone, everyone, readOnly}
}

func controlsScripts(name string) bool {
	return strings.HasPrefix(name, "lua_run_") || name == "lua_stop_job"
}

func writesFile(name string) bool { return name == "write_file" || name == "edit_file" }

// IsForSubagents reports whether a subagent is offered the tool.
func IsForSubagents(name string) bool {
	return writesFile(name) || slices.Contains([]string{"get_current_time", "read_file", "list_dir"}, name)
}

// advertise is a tool's family and risk as the LLM is told them, on a scale of their own.
func advertise(name string) (family, risk string) {
	family, _, _ = strings.Cut(name, "_")
	switch a := accessTo(name); {
	case writesFile(name):
		return "file", "write_file"
	case a.risk == system || a.runs == coordinator|guardian:
		return family, a.risk
	case family == "automation" || family == "mesh" || a.runs == coordinator|control:
		return family, "control"
	}
	return family, readOnly
}
