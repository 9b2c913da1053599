package lua

import (
	"context"
	"time"

	glua "github.com/yuin/gopher-lua"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
)

const capabilityResultBytes = 1023

// bridge is the espagent module.
func (r *run) bridge() functions {
	return functions{
		"call_capability": r.callCapability,
		"delay_ms":        r.delay,
		"now_ms":          func(state *glua.LState) int { return push(state, glua.LNumber(r.System.UptimeMS())) },
		"runtime_info":    limitsTable,
	}
}

// fromScript marks the context of a tool that a script called.
type fromScript struct{}

func (r *run) callCapability(state *glua.LState) int {
	name, args := state.CheckString(1), tool.Args(state.OptString(2, "{}"))
	r.checkAbort()
	ctx := tool.WithResultLimit(context.WithValue(r.caller, fromScript{}, true), capabilityResultBytes)
	if !r.Release.ToolsOutliveDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, r.deadline, errTimeout)
		defer cancel()
		defer context.AfterFunc(r.stop, cancel)()
	}
	result := r.Executor.Execute(ctx, tool.FromLua, name, args)
	r.checkAbort()
	text := idf.Cut(result.Text, capabilityResultBytes)
	return push(state, glua.LBool(result.Status == idf.OK), glua.LString(text), glua.LNumber(result.Status))
}

func (r *run) delay(state *glua.LState) int {
	millis := state.CheckInt(1)
	if millis < 0 || millis > maxTimeoutMS {
		state.RaiseError("delay_ms must be 0..%d", maxTimeoutMS)
	}
	span := time.Duration(millis) * time.Millisecond
	if span > time.Until(r.deadline) {
		state.RaiseError("delay_ms exceeds remaining timeout")
	}
	idf.Delay(r.caller, span)
	return push(state, glua.LTrue)
}

func limitsTable(state *glua.LState) int {
	info := state.NewTable()
	info.RawSetString("available", glua.LTrue)
	info.RawSetString("status", glua.LString(available))
	info.RawSetString("max_script_bytes", glua.LNumber(maxScriptBytes))
	info.RawSetString("default_timeout_ms", glua.LNumber(defaultTimeoutMS))
	info.RawSetString("max_timeout_ms", glua.LNumber(maxTimeoutMS))
	return push(state, info)
}

// Clearance asks whether this board may act now: no stop is latched, and the
// Guardian allows it. Any status but idf.OK is a refusal.
type Clearance func(ctx context.Context, action string, args tool.Args) tool.Result

// Interlocked makes a tool that drives the board's own pins get clearance when
// a script calls it. Other callers pass.
func Interlocked(actuator tool.Tool, release profile.Lua, clearance Clearance) tool.Tool {
	if release.SkipsInterlock {
		return actuator
	}
	act := actuator.Run
	actuator.Run = func(ctx context.Context, args tool.Args) tool.Result {
		if ctx.Value(fromScript{}) == nil {
			return act(ctx, args)
		}
		if answer := clearance(ctx, actuator.Name, args); answer.Status != idf.OK {
			return answer
		}
		return act(ctx, args)
	}
	return actuator
}
