package lua

import (
	"context"
	"fmt"
	"strings"

	"meshbench/firmware/node/files"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/tool"
)

const (
	scriptsRoot = flash.Mount + "/scripts"
	skillsRoot  = flash.Mount + "/skills"
	maxListed   = 64
)

func isScriptPath(path string) bool {
	if !strings.HasPrefix(path, scriptsRoot+"/") && !strings.HasPrefix(path, skillsRoot+"/") {
		return false
	}
	if strings.Contains(path, "..") {
		return false
	}
	return strings.HasSuffix(path, ".lua")
}

func (rt *Runtime) read(path string) (source string, found bool) {
	name, mounted := flash.Name(path)
	if !mounted {
		return "", false
	}
	data, err := rt.Flash.Files.ReadFile(name)
	return string(data), err == nil
}

func runtimeInfo(context.Context, tool.Args) tool.Result {
	return tool.Result{Text: fmt.Sprintf(`{"schema":"espagent.lua_runtime.v1","available":true,"status":%q,`+
		`"scripts_root":%q,"skills_root":%q,"max_script_bytes":%d,"default_timeout_ms":%d,"max_timeout_ms":%d}`,
		available, scriptsRoot, skillsRoot, maxScriptBytes, defaultTimeoutMS, maxTimeoutMS)}
}

// listing opens each of the lists that the tools return.
type listing struct {
	Schema        string `json:"schema"`
	RuntimeStatus string `json:"runtime_status"`
}

func listModules(context.Context, tool.Args) tool.Result {
	type module struct {
		Name        string `json:"name"`
		Status      string `json:"status"`
		Description string `json:"description"`
	}
	return asJSON(struct {
		listing
		Model   string   `json:"module_model"`
		Modules []module `json:"modules"`
	}{listing{"espagent.lua_modules.v1", available}, "espagent_safe_capability_bridge", []module{
		{"espagent", available, "call_capability, delay_ms, now_ms and runtime_info"},
		{"_G", available, "the base library, less dofile and loadfile"},
		{"table", available, "the table library"},
		{"string", available, "the string library"},
		{"math", available, "the math library"},
		{"package", "restricted", "loads Lua files from flash, and no native code"},
		{"gpio/i2c/adc/pwm/rmt/ble/display/camera/audio", "not_linked", "use call_capability for hardware"},
	}})
}

type script struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
}

func (rt *Runtime) listScripts(context.Context, tool.Args) tool.Result {
	store, scripts := files.Store{Root: rt.Flash.Files}, []script{}
	for _, path := range store.List("") {
		if isScriptPath(path) && len(scripts) < maxListed {
			scripts = append(scripts, script{path, store.Size(path)})
		}
	}
	return asJSON(struct {
		listing
		ScriptsRoot string   `json:"scripts_root"`
		SkillsRoot  string   `json:"skills_root"`
		Scripts     []script `json:"scripts"`
		Count       int      `json:"count"`
	}{listing{"espagent.lua_scripts.v1", available}, scriptsRoot, skillsRoot, scripts, len(scripts)})
}
