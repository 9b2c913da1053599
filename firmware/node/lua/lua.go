// Package lua is the node's script runtime: the nine lua_* tools, on an
// interpreter that is bounded in time and memory and reaches the board only
// through espagent.call_capability.
package lua

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
)

const (
	maxScriptBytes   = 8192
	defaultTimeoutMS = 1000
	maxTimeoutMS     = 5000
	// maxInterpreters ends a script that runs itself through call_capability.
	maxInterpreters = 8
	available       = "available"
)

// Config is what a Runtime is built from.
type Config struct {
	System   *idf.System
	Flash    *flash.Flash
	Release  profile.Lua
	Executor tool.Executor
	Tasks    *idf.Tasks
}

// Runtime runs scripts for one boot. It is safe for concurrent use.
type Runtime struct {
	Config
	interpreters *semaphore.Weighted

	mu        sync.Mutex
	jobs      []*job
	lastJobID int64
}

// New returns a runtime whose jobs end with its tasks.
func New(config Config) *Runtime {
	return &Runtime{Config: config, interpreters: semaphore.NewWeighted(maxInterpreters)}
}

// Tools returns the nine tools. Asking for confirmation is the sandbox's business.
func (rt *Runtime) Tools() []tool.Tool {
	const (
		rest = `"args":{"type":"object"},"args_json":{"type":"string"},"timeout_ms":{"type":"integer"},"confirmed":{"type":"boolean"}`

		bySource = `{"type":"object","properties":{"source":{"type":"string"},` + rest + `},"required":["source","confirmed"]}`
		byPath   = `{"type":"object","properties":{"path":{"type":"string"},` + rest + `},"required":["path","confirmed"]}`
		byJob    = `{"type":"object","properties":{"job_id":{"type":"string"}},"required":["job_id"]}`
	)
	return []tool.Tool{
		{Name: "lua_runtime_info", Description: "Show whether Lua is available, and its limits.", Schema: tool.NoArguments, Run: runtimeInfo},
		{Name: "lua_list_modules", Description: "List the modules that a Lua script may use.", Schema: tool.NoArguments, Run: listModules},
		{Name: "lua_list_scripts", Description: "List the Lua scripts in flash.", Schema: tool.NoArguments, Run: rt.listScripts},
		{Name: "lua_run_source", Description: "Run a short piece of Lua and return its output.", Schema: bySource, Run: rt.runSource},
		{Name: "lua_run_script", Description: "Run a Lua script from flash and return its output.", Schema: byPath, Run: rt.runScript},
		{Name: "lua_run_script_async", Description: "Start a Lua script from flash as a background job.", Schema: byPath, Run: rt.startJob},
		{Name: "lua_list_jobs", Description: "List the recent Lua jobs.", Schema: tool.NoArguments, Run: rt.listJobs},
		{Name: "lua_get_job", Description: "Show one Lua job's state and output.", Schema: byJob, Run: rt.getJob},
		{Name: "lua_stop_job", Description: "Ask a running Lua job to stop.", Schema: byJob, Run: rt.stopJob},
	}
}

// request is what a caller asks of one run.
type request struct {
	argsJSON    string
	timeoutMS   int
	outputBytes int
	// stop is done once a stop is requested.
	stop context.Context
}

func newRequest(ctx context.Context, args tool.Args) request {
	argsJSON := args.Text("args_json")
	if argsJSON == "" && args.Get("args").IsObject() {
		argsJSON = args.Get("args|@ugly").Raw
	}
	return request{
		argsJSON:    cmp.Or(argsJSON, "{}"),
		timeoutMS:   cmp.Or(args.IntOr("timeout_ms", 0), defaultTimeoutMS),
		outputBytes: tool.ResultLimit(ctx),
		stop:        context.Background(),
	}
}

func (q request) timeoutAllowed() bool { return q.timeoutMS > 0 && q.timeoutMS <= maxTimeoutMS }

func (q request) timeout() time.Duration { return time.Duration(q.timeoutMS) * time.Millisecond }

func (rt *Runtime) runSource(ctx context.Context, args tool.Args) tool.Result {
	source, q := args.Text("source"), newRequest(ctx, args)
	if source == "" {
		return required("source")
	}
	if len(source) > maxScriptBytes {
		return tool.Errorf(idf.ErrInvalidSize, "Lua source size must be 1..%d bytes", maxScriptBytes)
	}
	if !q.timeoutAllowed() {
		return timeoutTooLong()
	}
	result := rt.interpret(ctx, q, source, `[string "espagent_inline_lua"]`)
	if result.Status == idf.OK {
		rt.System.Log("lua_runtime").Infof("Lua source completed")
		result.Text = cmp.Or(result.Text, "OK: Lua source completed")
	}
	return result
}

func (rt *Runtime) runScript(ctx context.Context, args tool.Args) tool.Result {
	path, q := args.Text("path"), newRequest(ctx, args)
	if path == "" {
		return required("path")
	}
	if !isScriptPath(path) {
		return tool.Errorf(idf.ErrInvalidArg, "Lua path must be an absolute .lua file under %s/ or %s/ with no '..'", scriptsRoot, skillsRoot)
	}
	if !q.timeoutAllowed() {
		return timeoutTooLong()
	}
	return rt.runFile(ctx, q, path)
}

func (rt *Runtime) runFile(ctx context.Context, q request, path string) tool.Result {
	source, found := rt.read(path)
	if !found {
		return tool.Errorf(idf.ErrNotFound, "Lua script not found: %s", path)
	}
	if len(source) > maxScriptBytes {
		return tool.Errorf(idf.ErrInvalidSize, "Lua script too large: %d > %d", len(source), maxScriptBytes)
	}
	result := rt.interpret(ctx, q, source, path)
	if result.Status == idf.OK {
		rt.System.Log("lua_runtime").Infof("Lua script completed: %s", path)
		result.Text = cmp.Or(result.Text, "OK: Lua script completed path="+path)
	}
	return result
}

func required(argument string) tool.Result {
	return tool.Errorf(idf.ErrInvalidArg, "%s is required", argument)
}

func timeoutTooLong() tool.Result {
	return tool.Errorf(idf.ErrInvalidArg, "timeout_ms must be <= %d", maxTimeoutMS)
}

// asJSON prints a value as cJSON does, which leaves <, > and & alone.
func asJSON[T any](value T) tool.Result {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return tool.Errorf(idf.Fail, "%v", err)
	}
	return tool.Result{Text: strings.TrimSuffix(text.String(), "\n")}
}
