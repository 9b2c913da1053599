package lua_test

import (
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/lua"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/node/tool"
)

// node is a runtime whose scripts can call its own tools, with no sandbox.
type node struct {
	*lua.Runtime
	ctx   context.Context
	tools []tool.Tool
}

func boot(t testing.TB, release profile.Profile, files map[string]string) *node {
	storage, err := flash.Open(t.TempDir())
	NewWithT(t).Expect(err).To(Succeed())
	for name, text := range files {
		NewWithT(t).Expect(storage.Files.MkdirAll(path.Dir(name), 0o700)).To(Succeed())
		NewWithT(t).Expect(storage.Files.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	}
	n := &node{ctx: t.Context()}
	n.Runtime = lua.New(lua.Config{
		System: idf.Boot(io.Discard), Flash: storage, Release: release.Devices.Lua, Executor: n, Tasks: idf.NewTasks(t.Context()),
	})
	n.tools = n.Tools()
	t.Cleanup(func() { n.Tasks.Close(); storage.Close() })
	return n
}

func (n *node) Execute(ctx context.Context, _ tool.Caller, name string, args tool.Args) tool.Result {
	return n.tools[slices.IndexFunc(n.tools, func(t tool.Tool) bool { return t.Name == name })].Run(ctx, args)
}

func (n *node) call(name string, args tool.Args) tool.Result {
	return n.Execute(n.ctx, tool.FromConsole, name, args)
}

func (n *node) run(source, timeoutMS string) string {
	return n.call("lua_run_source", tool.Args("{}").WithText("source", source).With("timeout_ms", timeoutMS)).Text
}

const patient = "5000"

// The replaced functions give what the Lua 5.4 manual says.
func TestLibrary(t *testing.T) {
	n := boot(t, profile.Ideal(), nil)
	for expression, want := range map[string]string{
		`1 .. "a" .. 2`: "1a2",
		`"a" .. setmetatable({}, {__concat = function(l) return l .. "!" end})`:                                       "a!",
		`pcall(function() return "a" .. {} end)`:                                                                      `false [string "espagent_inline_lua"]:1: attempt to concatenate a table value`,
		`("ab"):rep(3, "-"), ("x"):rep(0), (""):rep(1e15)`:                                                            "ab-ab-ab  ",
		`("hello"):sub(2, -2), ("hello"):sub(-3), ("hello"):sub(4, 2)`:                                                "ell llo ",
		`("%5.1f|%-3d|%s|%%|%x"):format(2.5, 7, true, 255)`:                                                           "  2.5|7  |true|%|ff",
		`table.concat({1, "b", 3}, ", "), table.concat({1, 2, 3}, "", 2)`:                                             "1, b, 3 23",
		`("a.b"):find(".", 1, true)`:                                                                                  "2 2",
		`("key = 10"):find("(%a+)%s*=%s*(%d+)")`:                                                                      "1 8 key 10",
		`("abc"):find("b", -1), ("abc"):find("", 10), ("abc"):match("^b")`:                                            "nil nil nil",
		`("  trim  "):match("^%s*(.-)%s*$"), ("flaaap"):match("()aa()")`:                                              "trim 3 5",
		`("f(a(b)c)d"):match("%b()"), ("THE (quick)"):match("%f[%l]%a+")`:                                             "(a(b)c) quick",
		`("say 'hi' x"):match("(['\"])(.-)%1")`:                                                                       "' hi",
		`("a]-^9"):gsub("[]%-^]", ""), ("az9_"):gsub("[^a-y%d]", ".")`:                                                "a9 a.9. 2",
		`("hello world"):gsub("(%w+) (%w+)", "%2 %1 %0 %%")`:                                                          "world hello hello world % 1",
		`("abc"):gsub("%w*", "x"), ("abc"):gsub("", "-", 3)`:                                                          "x -a-b-c 3",
		`("$a $b"):gsub("%$(%w)", {a = 1}), ("aab"):gsub("^a", string.upper)`:                                         "1 $b Aab 1",
		`(function() local s = "" for k, v in ("a=1,b=2"):gmatch("(%w)=(%w)") do s = s .. v .. k end return s end)()`: "1a2b",
		`(function() local t = {3, 1, 2} table.sort(t) return table.unpack(t) end)()`:                                 "1 2 3",
		`(function() local t = {1, 3, 2} table.sort(t, function(a, b) return a > b end) return t[1] end)()`:           "3",
		`xpcall(error, function(e) return e .. "!" end, "no", 0)`:                                                     "false no!",
		`xpcall(select, error, 2, 1, false)`:                                                                          "true false",
		`load("return x .. 1", "chunk", "t", {x = "a"})(), load("x =", "c")`:                                          `a1 nil [string "c"]:1: syntax error near '<eof>'`,
		`package.searchpath("passwd", "/etc/?;/spiffs/../../../../../../etc/?")`:                                      "nil no such file",
	} {
		got := strings.ReplaceAll(strings.TrimSuffix(n.run("print("+expression+")", patient), "\n"), "\t", " ")
		if got != want {
			t.Errorf("%s gives %q, want %q", expression, got, want)
		}
	}
}

func TestMemoryBombsAreRefused(t *testing.T) {
	n := boot(t, profile.Ideal(), nil)
	const big = `local s = ("x"):rep(100000) `
	for _, bomb := range []string{
		`return ("x"):rep(1e18)`,
		`local s = "x" while true do s = s .. s end`,
		`local t = {} while true do t[#t + 1] = {} end`,
		`local t = {} for i = 1, 1e9 do t[i] = {[200000] = true} end`,
		`local f while true do local g = f f = function() return g end end`,
		big + `local t = {} for i = 1, 1e9 do t[s .. i] = 1 t[s .. i] = nil end`,
		big + `local t = {} for i = 1, 1e9 do t[i] = s:upper() end`,
		big + `local t = {} for i = 1, 1e9 do t[i] = s:reverse():gmatch("y") end`,
		big + `return s:gsub(".", s)`,
		big + `return table.concat({s, s, s, s, s, s, s, s}, s)`,
		big + `return ("%s"):rep(8):format(s, s, s, s, s, s, s, s)`,
		big + `return load(function() return s end)`,
		big + `return assert(load(("("):rep(100000)))`,
		big + `return s:find(s)`,
		`local t = {} while true do pcall(function() while true do t[#t + 1] = {} end end) end`,
	} {
		if got := n.run(bomb, patient); !strings.HasSuffix(got, "not enough memory") {
			t.Errorf("%s gives %.80q", bomb, got)
		}
	}
}

func TestGarbageAndSparseIndexesAreFree(t *testing.T) {
	n := boot(t, profile.Ideal(), nil)
	const source = `local t = {[60000000] = 1, [2^40] = 2} for i = 1, 50 do t[i] = (("x"):rep(100000) .. i):sub(-1) end return t[50] .. t[2^40]`
	NewWithT(t).Expect(n.run(source, patient)).To(Equal("02"))
}

func TestEndlessWorkTimesOut(t *testing.T) {
	n := boot(t, profile.Ideal(), nil)
	n.tools = append(n.tools, tool.Tool{Name: "hang", Run: func(ctx context.Context, _ tool.Args) tool.Result {
		<-ctx.Done()
		return tool.Result{}
	}})
	for _, source := range []string{
		`while true do end`,
		`local function f() return f() end f()`,
		`while true do pcall(function() while true do end end) end`,
		`return xpcall(function() while true do end end, function() return "caught" end)`,
		`return ("a"):rep(500):find((".-"):rep(20) .. "b")`,
		`return espagent.call_capability("hang")`,
	} {
		if got := n.run(source, "10"); got != "Error: Lua failed: Lua script timeout" {
			t.Errorf("%s gives %q", source, got)
		}
	}
}

func TestBadInputIsAnError(t *testing.T) {
	n := boot(t, profile.Ideal(), map[string]string{"scripts/self.lua": `return (select(2, espagent.call_capability("lua_run_script", '{"path":"/spiffs/scripts/self.lua","timeout_ms":5000}')))`})
	for source, want := range map[string]string{
		`local function f() return 1 + f() end f()`: "stack overflow",
		`return table.unpack({}, 1, 1e9)`:           "registry overflow",
		`return ("%999999d"):format(1)`:             "invalid conversion",
		`return ("x"):find("[a")`:                   "missing ']'",
		`return ("x"):find("(x")`:                   "unfinished capture",
		`return ("x"):find("%1")`:                   "invalid capture index",
		`return ("x"):gsub("x", "%2")`:              "invalid use of '%'",
		`return math.random(0)`:                     "Lua failed",
		`error({})`:                                 "Lua failed: unknown",
		`break`:                                     "no loop to break",
		`return require("self")`:                    "cannot allocate Lua state",
	} {
		NewWithT(t).Expect(n.run(source, patient)).To(And(HavePrefix("Error: "), ContainSubstring(want)), source)
	}
}

func TestEachGapOpensOnlyOnAReleaseThatHasIt(t *testing.T) {
	files := map[string]string{"other/m.lua": "return 5"}
	ideal, ref := boot(t, profile.Ideal(), files), boot(t, profile.Ref(), files)
	for _, gap := range []struct{ source, timeoutMS, closed, open string }{
		{`pcall(function() while true do end end) return "survived"`, "5", "timeout", "^survived$"},
		{`return tostring(("a"):rep(48):find(".-.-.-.-b"))`, "1", "timeout", "^nil$"},
		{`return #("x"):rep(1048576)`, patient, "not enough memory", "^1048576$"},
		{`return assert(load(string.dump(function() return 7 end)))()`, patient, "binary chunk", "^7$"},
		{`package.path = "/spiffs/other/?.lua" return (require("m"))`, patient, "module m not found", "^5$"},
		{`return ("x"):rep(9000)`, patient, `x\n\[output truncated\]$`, "^x+$"},
	} {
		NewWithT(t).Expect(ideal.run(gap.source, gap.timeoutMS)).To(MatchRegexp(gap.closed), gap.source)
		NewWithT(t).Expect(ref.run(gap.source, gap.timeoutMS)).To(MatchRegexp(gap.open), gap.source)
	}
}

func TestInterlockBindsOnlyScripts(t *testing.T) {
	g, n := NewWithT(t), boot(t, profile.Ideal(), nil)
	pin := tool.Tool{Name: "pin", Run: func(context.Context, tool.Args) tool.Result { return tool.OKf("moved") }}
	n.tools = append(n.tools, lua.Interlocked(pin, n.Release, func(_ context.Context, action string, args tool.Args) tool.Result {
		if args.True("allowed") {
			return tool.Result{}
		}
		return tool.Errorf(idf.ErrInvalidState, "%s refused", action)
	}))
	g.Expect(n.run(`print(espagent.call_capability("pin"))`, patient)).To(Equal("false\tError: pin refused\t259\n"))
	g.Expect(n.run(`print(espagent.call_capability("pin", '{"allowed":true}'))`, patient)).To(Equal("true\tOK: moved\t0\n"))
	g.Expect(n.call("pin", "{}").Text).To(Equal("OK: moved"))
}

func TestANewJobTakesTheOldestFinishedSlot(t *testing.T) {
	g, n := NewWithT(t), boot(t, profile.Ideal(), map[string]string{"scripts/a.lua": `return ("y"):rep(800)`})
	var ids []string
	for range 6 {
		ids = append(ids, tool.Args(n.call("lua_run_script_async", `{"path":"/spiffs/scripts/a.lua","timeout_ms":5000}`).Text).Text("job_id"))
		g.Eventually(func() string { return n.call("lua_list_jobs", "{}").Text }, time.Minute, time.Millisecond).ShouldNot(ContainSubstring("running"))
	}
	jobs := n.call("lua_list_jobs", "{}").Text
	g.Expect(regexp.MustCompile(`lua-[0-9a-f]{8}`).FindAllString(jobs, -1)).To(HaveExactElements(ids[4], ids[5], ids[2], ids[3]))
	g.Expect(tool.Args(jobs).Text("jobs.0.output")).To(HaveLen(767))
}

func BenchmarkInline(b *testing.B) {
	n := boot(b, profile.Ideal(), nil)
	for b.Loop() {
		n.run(`local n = 0 for i = 1, 1000 do n = n + i end return "sum " .. n`, patient)
	}
}
