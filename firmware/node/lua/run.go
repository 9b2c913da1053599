package lua

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	glua "github.com/yuin/gopher-lua"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/tool"
)

const (
	maxArgsDepth    = 32
	truncatedMarker = "\n[output truncated]"
)

// run is one script on its own interpreter.
type run struct {
	*Runtime
	request
	// caller ends with the boot, or with the script that started this one.
	caller   context.Context
	deadline time.Time
	state    *glua.LState
	memory   memory

	steps int
	// abort is why the script may take no further step.
	abort error
	// unwatched is set where the release does not look at the clock.
	unwatched bool

	output strings.Builder
	// finalizable and dumped are tables in the registry, so that they count as the script's memory.
	finalizable, dumped *glua.LTable
}

// interpret returns what the script printed and returned, which may be nothing.
func (rt *Runtime) interpret(ctx context.Context, q request, source, chunkName string) tool.Result {
	if !rt.interpreters.TryAcquire(1) {
		return tool.Errorf(idf.ErrNoMem, "cannot allocate Lua state")
	}
	defer rt.interpreters.Release(1)

	state := glua.NewState(glua.Options{
		SkipOpenLibs: true, CallStackSize: 200,
		RegistrySize: 512, RegistryGrowStep: 512, RegistryMaxSize: 8192,
	})
	defer state.Close()
	r := &run{Runtime: rt, request: q, caller: ctx, state: state, memory: newMemory(state, rt.Release.MemoryBytes)}
	r.openLibraries()
	if !r.setArgs() {
		return tool.Errorf(idf.ErrInvalidSize, "invalid Lua args_json")
	}
	r.deadline = time.Now().Add(q.timeout())
	state.SetContext(stepper{Context: ctx, step: r.step})

	result := r.execute(source, chunkName)
	r.finalize()
	return result
}

func (r *run) execute(source, chunkName string) tool.Result {
	chunk, err := r.compile(source, chunkName)
	if err != nil {
		return r.failure(glua.LString(err.Error()))
	}
	r.state.Push(chunk)
	raised, ok := r.protectedCall(0)
	if r.abort != nil {
		return r.failure(glua.LString(r.abort.Error()))
	}
	if !ok {
		return r.failure(raised)
	}
	if last := r.state.Get(-1); glua.LVCanConvToString(last) {
		r.write(last.String())
	}
	return tool.Result{Text: r.fitted(r.output.String())}
}

func (r *run) failure(raised glua.LValue) tool.Result {
	reason := "unknown"
	if glua.LVCanConvToString(raised) {
		reason = raised.String()
	}
	result := tool.Errorf(idf.Fail, "Lua failed: %s", reason)
	result.Text = idf.Cut(result.Text, r.outputBytes)
	return result
}

// protectedCall calls the function that lies under its arguments on the stack,
// and leaves its results there.
func (r *run) protectedCall(arguments int) (raised glua.LValue, ok bool) {
	r.state.Insert(r.state.NewFunction(callUntraced), r.state.GetTop()-arguments)
	if failure, failed := errors.AsType[*glua.ApiError](r.state.PCall(arguments+1, glua.MultRet, nil)); failed {
		return failure.Object, false
	}
	return glua.LNil, true
}

// callUntraced keeps the library from making a traceback, which takes a line
// for each tail call of an endless loop.
func callUntraced(state *glua.LState) int {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *glua.ApiError:
			panic(&glua.ApiError{Object: failure.Object, StackTrace: "none"})
		default:
			panic(&glua.ApiError{Object: glua.LString(fmt.Sprint(failure)), StackTrace: "none"})
		}
	}()
	state.Call(state.GetTop()-1, glua.MultRet)
	return state.GetTop()
}

// finalize runs __gc, newest first, as closing the state does on a board.
func (r *run) finalize() {
	r.unwatched = r.Release.FinalizersOutliveDeadline
	for i := r.finalizable.Len(); i > 0; i-- {
		object := r.finalizable.RawGetInt(i)
		r.state.SetTop(0)
		r.state.Push(r.state.GetMetaField(object, "__gc"))
		r.state.Push(object)
		r.protectedCall(1) // Lua ignores a finalizer's errors.
	}
}

// write keeps one byte more than fits, which shows that the output was cut.
func (r *run) write(text string) {
	r.output.WriteString(idf.Cut(text, r.outputBytes+1-r.output.Len()))
}

func (r *run) fitted(text string) string {
	if len(text) <= r.outputBytes {
		return text
	}
	if r.Release.TruncatesSilently {
		return text[:r.outputBytes]
	}
	return text[:r.outputBytes-len(truncatedMarker)] + truncatedMarker
}

// setArgs reports false if the arguments nest too deep.
func (r *run) setArgs() bool {
	parsed := gjson.Parse("{}")
	if gjson.Valid(r.argsJSON) {
		parsed = gjson.Parse(r.argsJSON)
	}
	args, ok := r.fromJSON(parsed, 0)
	r.state.SetGlobal("args", args)
	r.state.SetGlobal("ESPAGENT_ARGS_JSON", glua.LString(r.argsJSON))
	return ok
}

func (r *run) fromJSON(value gjson.Result, depth int) (glua.LValue, bool) {
	if depth > maxArgsDepth {
		return glua.LNil, false
	}
	switch value.Type {
	case gjson.Null:
		return glua.LNil, true
	case gjson.True, gjson.False:
		return glua.LBool(value.Bool()), true
	case gjson.Number:
		return glua.LNumber(value.Num), true
	case gjson.String:
		return glua.LString(value.Str), true
	}
	table, ok := r.state.CreateTable(0, 0), true
	value.ForEach(func(key, item gjson.Result) bool {
		var converted glua.LValue
		converted, ok = r.fromJSON(item, depth+1)
		if value.IsArray() {
			table.RawSetInt(int(key.Num)+1, converted)
		} else {
			table.RawSetString(key.Str, converted)
		}
		return ok
	})
	return table, ok
}
