package scenariofile

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/suites/step"
)

// familiar holds the tools and mesh actions whose reach is known, each with the
// pins that it drives besides those that its arguments name.
var familiar = map[string][]int{
	"get_current_time": nil, "web_search": nil, "get_weather": nil, "spawn_subagent": nil,
	"read_file": nil, "list_dir": nil, "automation_list": nil, "cron_list": nil,
	"lua_runtime_info": nil, "lua_list_modules": nil, "lua_list_scripts": nil, "lua_list_jobs": nil, "lua_get_job": nil,
	"read_temperature_humidity": nil, "read_environment": nil, "read_light_level": nil,
	"read_air_quality": nil, "sgp30_read_air_quality": nil,
	"gpio_read": nil, "gpio_write": nil, "set_status_light": nil, "ws2812_set": nil, "control_state": nil,
	"servo_write":            {wire.ServoPin},
	"max98357_play_tone":     {1, 2, 3},
	"control_emergency_stop": {step.StopPin},
}

// looking are the console commands that change nothing.
var looking = []string{
	"help", "wifi_status", "heap_info", "config_show", "ota_info", "proactive_status", "cache_stats", "cache_dump",
	"skill_list", "skill_show", "skill_search", "memory_read", "session_list",
	"stateboard_show", "trace_show", "trace_index", "task_tree", "approval_list",
}

// prompting are the tools and console commands that set a model going, which
// may be a paid one.
var prompting = []string{"spawn_subagent", "cron_add", "heartbeat_trigger", "proactive_trigger", "inject_search_zh"}

// reach adds what a tool or a mesh action could drive if every refusal failed.
func (d *draft) reach(name string, args JSON) {
	if slices.Contains(prompting, name) {
		d.need(rig.NeedLLM)
	}
	d.opaque = d.opaque || d.usesCapture(string(args))
	object := gjson.Parse(step.Args(args).String())
	pins, known := familiar[name]
	switch {
	case !gjson.Valid(object.Raw):
		d.opaque = true
	case name == step.MeshTool:
		d.reachOfCommand(object)
	default:
		d.opaque = d.opaque || !known
		d.Pins = append(d.Pins, pins...)
		for key, value := range object.ForEach {
			// A board reads keys in any case.
			if name := strings.ToLower(key.Str); name == "pin" || strings.HasSuffix(name, "_pin") || strings.HasSuffix(name, "_gpio") {
				d.opaque = d.opaque || value.Type != gjson.Number
				d.Pins = append(d.Pins, int(value.Int()))
			}
		}
	}
}

// reachOfCommand is reach for an object with an action and its arguments.
func (d *draft) reachOfCommand(command gjson.Result) {
	var actions []string
	arguments := []JSON{""}
	for key, value := range command.ForEach {
		switch strings.ToLower(key.Str) {
		case "action":
			actions = append(actions, value.String())
		case "args", "args_json":
			arguments = append(arguments, JSON(value.String()))
		}
	}
	for _, action := range actions {
		for _, args := range arguments {
			d.reach(action, args)
		}
	}
}
