package lua

import (
	"fmt"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

const (
	modulePath = scriptsRoot + "/?.lua;" + scriptsRoot + "/?/init.lua;" + skillsRoot + "/?.lua;" + skillsRoot + "/?/init.lua"
	// bytecodeSignature opens a dumped function. gopher-lua has no bytecode
	// format, so what follows is the function's place in run.dumped.
	bytecodeSignature = "\x1bLua"
)

type functions = map[string]glua.LGFunction

// openLibraries gives a script what it has on a board, with a bounded version
// of each function that could outrun the limits or reach the host.
func (r *run) openLibraries() {
	state := r.state
	for _, open := range []glua.LGFunction{glua.OpenPackage, glua.OpenBase, glua.OpenTable, glua.OpenString, glua.OpenMath} {
		call(state, state.NewFunction(open))
	}
	r.finalizable, r.dumped = state.NewTypeMetatable("finalizable"), state.NewTypeMetatable("dumped")

	globals, packages := state.G.Global, r.library("package")
	state.SetFuncs(globals, functions{
		"print": r.print, "pcall": r.pcall, "xpcall": r.xpcall, "load": r.load,
		"setmetatable": r.setMetatable, "collectgarbage": r.collectGarbage,
	})
	state.SetFuncs(r.library("string"), functions{
		"rep": r.rep, "sub": sub, "format": r.format(r.original("string", "format")), "dump": r.dump,
		"find": r.find, "match": r.match, "gmatch": r.gmatch, "gsub": r.gsub,
	})
	state.SetFuncs(r.library("table"), functions{
		"concat": r.join, "sort": r.sort(r.original("table", "sort")), "unpack": r.original("_G", "unpack"),
	})
	state.RegisterModule("espagent", r.bridge())

	searchers := packages.RawGetString("loaders")
	state.SetTable(searchers, glua.LNumber(2), state.NewFunction(r.searchFlash))
	packages.RawSetString("searchers", searchers)
	packages.RawSetString("searchpath", state.NewFunction(r.searchPath))
	packages.RawSetString("path", glua.LString(modulePath))

	remove(globals, "dofile", "loadfile")
	remove(packages, "loadlib")
	// A board's Lua does not have these.
	remove(globals, "loadstring", "getfenv", "setfenv", "module", "newproxy", "unpack", "_printregs", "_GOPHER_LUA_VERSION")
	remove(packages, "loaders", "seeall")
	remove(r.library("string"), "gfind")
}

func (r *run) library(name string) *glua.LTable { return r.state.GetGlobal(name).(*glua.LTable) }

func (r *run) original(library, name string) glua.LGFunction {
	return r.library(library).RawGetString(name).(*glua.LFunction).GFunction
}

func remove(library *glua.LTable, names ...string) {
	for _, name := range names {
		library.RawSetString(name, glua.LNil)
	}
}

// push ends a library function with its results.
func push(state *glua.LState, values ...glua.LValue) int {
	for _, value := range values {
		state.Push(value)
	}
	return len(values)
}

// call returns a function's first result.
func call(state *glua.LState, function glua.LValue, arguments ...glua.LValue) glua.LValue {
	state.Push(function)
	state.Call(push(state, arguments...), 1)
	defer state.Pop(1)
	return state.Get(-1)
}

func (r *run) print(state *glua.LState) int {
	for i := 1; i <= state.GetTop(); i++ {
		if i > 1 {
			r.write("\t")
		}
		r.write(state.ToStringMeta(state.Get(i)).String())
	}
	r.write("\n")
	return 0
}

func (r *run) pcall(state *glua.LState) int {
	state.CheckAny(1)
	if raised, ok := r.protectedCall(state.GetTop() - 1); !ok {
		return push(state, glua.LFalse, raised)
	}
	state.Insert(glua.LTrue, 1)
	return state.GetTop()
}

func (r *run) xpcall(state *glua.LState) int {
	handler := state.CheckFunction(2)
	state.Remove(2)
	results := r.pcall(state)
	if state.Get(-results) == glua.LFalse {
		return push(state, glua.LFalse, call(state, handler, state.Get(-1)))
	}
	return results
}

func (r *run) setMetatable(state *glua.LState) int {
	table := state.CheckTable(1)
	state.CheckTypes(2, glua.LTNil, glua.LTTable)
	if state.GetMetaField(table, "__metatable") != glua.LNil {
		state.RaiseError("cannot change a protected metatable")
	}
	table.Metatable = state.Get(2)
	if state.GetMetaField(table, "__gc") != glua.LNil {
		r.finalizable.Append(table)
	}
	return push(state, table)
}

// collectGarbage leaves the node's own collector alone.
func (r *run) collectGarbage(state *glua.LState) int {
	if state.OptString(1, "collect") != "count" {
		return push(state, glua.LNumber(0))
	}
	return push(state, glua.LNumber(r.memory.measure())/1024)
}

func (r *run) dump(state *glua.LState) int {
	r.dumped.Append(state.CheckFunction(1))
	return push(state, glua.LString(bytecodeSignature+strconv.Itoa(r.dumped.Len())))
}

func (r *run) load(state *glua.LState) int {
	source := r.chunkText(state)
	if place, binary := strings.CutPrefix(source, bytecodeSignature); binary {
		if !r.Release.LoadsBytecode {
			return push(state, glua.LNil, glua.LString("attempt to load a binary chunk (mode is 't')"))
		}
		index, _ := strconv.Atoi(place) // anything else finds nil
		return push(state, r.dumped.RawGetInt(index))
	}
	chunk, err := r.compile(source, fmt.Sprintf(`[string "%.40s"]`, state.OptString(2, source)))
	if err != nil {
		return push(state, glua.LNil, glua.LString(err.Error()))
	}
	if env, ok := state.Get(4).(*glua.LTable); ok {
		chunk.Env = env
	}
	return push(state, chunk)
}

// chunkText is load's first argument: a string, or a function that returns pieces.
func (r *run) chunkText(state *glua.LState) string {
	reader, ok := state.Get(1).(*glua.LFunction)
	if !ok {
		return state.CheckString(1)
	}
	return r.build(func(add func(string)) {
		next := func() string { return glua.LVAsString(call(state, reader)) }
		for piece := next(); piece != ""; piece = next() {
			add(piece)
		}
	})
}

// searchFlash is require's way to files.
func (r *run) searchFlash(state *glua.LState) int {
	name := state.CheckString(1)
	path, source := r.findModule(name, glua.LVAsString(state.GetField(state.GetGlobal("package"), "path")))
	if path == "" {
		return push(state, glua.LString("no such file on package.path"))
	}
	chunk, err := r.compile(source, path)
	if err != nil {
		state.RaiseError("error loading module '%s' from file '%s': %v", name, path, err)
	}
	return push(state, chunk)
}

func (r *run) searchPath(state *glua.LState) int {
	if path, _ := r.findModule(state.CheckString(1), state.CheckString(2)); path != "" {
		return push(state, glua.LString(path))
	}
	return push(state, glua.LNil, glua.LString("no such file"))
}

func (r *run) findModule(name, templates string) (path, source string) {
	name = strings.ReplaceAll(name, ".", "/")
	for template := range strings.SplitSeq(templates, ";") {
		r.reserve(len(name) * strings.Count(template, "?"))
		path := strings.ReplaceAll(template, "?", name)
		source, found := r.read(path)
		if found && (r.Release.RequiresAnyFile || isScriptPath(path) && len(source) <= maxScriptBytes) {
			return path, source
		}
	}
	return "", ""
}

// sort counts each comparison as a step.
func (r *run) sort(original glua.LGFunction) glua.LGFunction {
	return func(state *glua.LState) int {
		less := state.OptFunction(2, nil)
		state.SetTop(1)
		state.Push(state.NewFunction(func(state *glua.LState) int {
			r.step()
			if less == nil {
				return push(state, glua.LBool(state.LessThan(state.Get(1), state.Get(2))))
			}
			return push(state, call(state, less, state.Get(1), state.Get(2)))
		}))
		return original(state)
	}
}
