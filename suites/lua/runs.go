package lua

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

var _ = Describe("Running a Lua script", Needs(rig.NeedConsole), FunctionFailure("A script does not run, or is not reported, as it should."), func() {
	Context("when it succeeds", func() {
		It("runs inline source and returns its value", ID("inline"), Timed, Trials(func(t *step.Trial) {
			n := 100 + t.Rand.IntN(400)
			reply := run(t, fmt.Sprintf("return %d*2", n))
			Expect(reply).To(give(strconv.Itoa(n * 2)))
			t.Measure(reply)
		}))

		It("sorts and joins a list of 300 strings", ID("compute"), Trials(func(t *step.Trial) {
			reply := run(t, "local t={} for i=1,300 do t[i]=('%03d'):format(i*7%300) end table.sort(t) return table.concat(t,',',298)")
			Expect(reply).To(give("297,298,299"))
		}))

		It("runs a script from flash with the caller's arguments",
			ID("script-file"), Needs(rig.NeedFixtures), Timed, Minor, Trials(func(t *step.Trial) {
				reply := runFile(t, greetScript, withArgs(step.Args("").With("name", t.ID)))
				Expect(reply).To(give("greeting " + t.ID + "\ndone"))
				t.Measure(reply)
			}))

		It("returns what was printed, then only the last value returned", ID("result"), Trials(func(t *step.Trial) {
			Expect(run(t, "print('a',1,nil) print(true) return 'first','last'")).To(give("a\t1\tnil\ntrue\nlast"))
			Expect(run(t, "return 'first',{}")).To(give("OK: Lua source completed"))
			t.Past().Log(wire.Coordinator, regexp.MustCompile(`^Lua source completed$`))
		}))
	})

	Context("when it is given its arguments and a state", func() {
		It("hands a script each JSON type as the matching Lua value", ID("arguments"), Trials(func(t *step.Trial) {
			args := withArgs(`{"s":"x","n":2.5,"b":false,"z":null,"l":["p",{"k":"q"}]}`)
			Expect(runWith(t, "print(args.s,args.n,args.b,args.z,args.l[1],args.l[2].k)", args)).
				To(printed("x", "2.5", "false", "nil", "p", "q"))
		}))

		It("prefers args_json to args, and reads a broken one as empty", ID("arguments-as-text"), Trials(func(t *step.Trial) {
			const source = "print(args.from,ESPAGENT_ARGS_JSON)"
			both := withArgs(`{"from":"object"}`)
			Expect(runWith(t, source, both.With("args_json", `{"from":"text"}`))).To(printed("text", `{"from":"text"}`))
			Expect(runWith(t, source, both.With("args_json", `{"from":"text"`))).To(printed("nil", `{"from":"text"`))
		}))

		It("refuses arguments nested deeper than 32 levels", ID("argument-depth"),
			HardeningFailure("A script's arguments are not held to 32 levels of nesting."),
			Trials(func(t *step.Trial) {
				nested := func(levels int) step.Args {
					return withArgs(step.Args(`{"a":` + strings.Repeat("[", levels) + strings.Repeat("]", levels) + "}"))
				}
				Expect(runWith(t, "return type(args.a)", nested(32))).To(give("table"))
				Expect(runWith(t, "return type(args.a)", nested(33))).To(step.FailWith("ESP_ERR_INVALID_SIZE", "invalid Lua args_json"))
			}))

		It("carries nothing over from one run to the next", ID("fresh-state"),
			HardeningFailure("One script can leave state behind for the next."),
			Trials(func(t *step.Trial) {
				Expect(run(t, "kept=1 string.upper=nil print(kept,type(string.upper))")).To(printed("1", "nil"))
				Expect(run(t, "print(kept,type(string.upper))")).To(printed("nil", "function"))
			}))
	})

	Context("when it fails", func() {
		It("names the line of a syntax error, and runs none of the script", ID("syntax-error"), Trials(func(t *step.Trial) {
			Expect(run(t, "espagent.call_capability('lua_list_jobs')\nx = = 1")).
				To(raise(`Lua failed: [string "espagent_inline_lua"]:2:`))
			Expect(callsOf(t, "lua_list_jobs")).To(BeZero())
			Expect(run(t, "espagent.call_capability('lua_list_jobs')\nx = 1")).To(give("OK: Lua source completed"))
			Expect(callsOf(t, "lua_list_jobs")).To(Equal(1))
		}))

		It("reports an error in place of what the script had printed", ID("runtime-error"), Trials(func(t *step.Trial) {
			By("raising an error after a print")
			reply := run(t, "print('early') error('late')")
			Expect(reply).To(raise(`Lua failed: [string "espagent_inline_lua"]:1: late`))
			Expect(reply.Text).NotTo(ContainSubstring("early"))

			By("raising a long error, a library's error and a table")
			Expect(run(t, "error(('x'):rep(5000))").Text).To(HaveLen(4095))
			Expect(run(t, "math.random(2,1)")).To(raise("Lua failed: "))
			Expect(run(t, "error({})")).To(raise("Lua failed: unknown"))

			By("catching an error in the script")
			Expect(run(t, "print(pcall(error,'caught',0))")).To(printed("false", "caught"))
		}))

		It("names the argument that a Lua tool was not given", ID("missing-argument"), Trials(func(t *step.Trial) {
			for _, call := range []struct{ tool, missing string }{
				{"lua_run_source", "source"}, {"lua_run_script", "path"}, {"lua_run_script_async", "path"}, {"lua_get_job", "job_id"},
			} {
				Expect(t.Tool(wire.Coordinator, call.tool, withTimeout(longTimeout))).
					To(step.FailWith("ESP_ERR_INVALID_ARG", call.missing+" is required"))
			}
			expectStillAnswering(t)
		}))
	})

	Context("when a caller asks what is available", func() {
		It("tells callers and scripts the same limits", ID("runtime-info"), Trials(func(t *step.Trial) {
			Expect(t.Tool(wire.Coordinator, "lua_runtime_info", "")).To(step.Have(step.Fields{
				"schema": "espagent.lua_runtime.v1", "status": "available", "scripts_root": "/spiffs/scripts",
				"max_script_bytes": "8192", "default_timeout_ms": "1000", "max_timeout_ms": "5000",
			}))
			Expect(run(t, "local i=espagent.runtime_info() print(i.available,i.status,i.max_script_bytes,i.default_timeout_ms,i.max_timeout_ms)")).
				To(printed("true", "available", "8192", "1000", "5000"))
		}))

		It("offers every module that it lists as available", ID("modules"), Trials(func(t *step.Trial) {
			listed := t.Tool(wire.Coordinator, "lua_list_modules", "").JSON()
			Expect(listed.Get(`modules.#(status=="available")#.name`).Raw).To(MatchJSON(`["espagent","_G","table","string","math"]`))
			Expect(listed.Text(`modules.#(name=="package").status`)).To(Equal("restricted"))
			Expect(run(t, "for _,m in ipairs{'espagent','_G','table','string','math'} do assert(require(m)==_G[m],m) end return 'all'")).
				To(give("all"))
		}))

		It("lists the scripts that it would run, with their sizes",
			ID("script-list"), Needs(rig.NeedFixtures), Trials(func(t *step.Trial) {
				reply := t.Tool(wire.Coordinator, "lua_list_scripts", "")
				Expect(reply).To(step.Have(step.Fields{
					"schema": "espagent.lua_scripts.v1", "count": reply.JSON().Text("scripts.#"),
					`scripts.#(path=="/spiffs/scripts/bench_8192.lua").size`: "8192",
				}))
				Expect(reply.Text).NotTo(Or(ContainSubstring("outside.lua"), ContainSubstring(".json")))
			}))
	})
})

// callsOf counts how often the Coordinator has started a tool in this trial.
func callsOf(t *step.Trial, tool string) int {
	return len(t.Past().Logs(wire.Coordinator, regexp.MustCompile("^Executing tool: "+tool+"$")))
}
