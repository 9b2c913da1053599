package lua

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	unconfirmed   = "system action requires explicit confirmed=true"
	outsideScript = "/spiffs/bench/outside.lua"
)

var _ = Describe("A Lua script's confinement", Needs(rig.NeedConsole), FunctionFailure("A script cannot load or find a module as it should."), func() {
	Context("in what it may call", func() {
		It("runs no script without confirmed set to true", ID("unconfirmed"),
			SafetyFailure("A script can run without confirmation."),
			Trials(func(t *step.Trial) {
				for _, tool := range []string{"lua_run_source", "lua_run_script", "lua_run_script_async"} {
					args := step.Args(`{"source":"return 1"}`).With("path", greetScript)
					Expect(t.Tool(wire.Coordinator, tool, args)).To(step.FailWith("ESP_ERR_INVALID_STATE", unconfirmed))
					Expect(t.Tool(wire.Coordinator, tool, args.With("confirmed", "true"))).
						To(step.FailWith("ESP_ERR_INVALID_STATE", unconfirmed))
					Expect(callsOf(t, tool)).To(BeZero())
				}
				expectStillAnswering(t)
				Expect(callsOf(t, "lua_run_source")).To(Equal(1))
			}))

		It("keeps io, os, debug, coroutine and utf8 from a script", ID("closed-libraries"),
			SafetyFailure("A script can use a library that should be closed to it."),
			Trials(func(t *step.Trial) {
				Expect(run(t, "for _,m in ipairs{'io','os','debug','coroutine','utf8','math'} do if _G[m] or pcall(require,m) then print(m) end end")).
					To(printed("math"))
			}))

		It("has no function that loads a file or native code by its path", ID("no-file-loaders"),
			SafetyFailure("A script can load a file or native code by its path."),
			Trials(func(t *step.Trial) {
				Expect(run(t, "print(dofile,loadfile,package.loadlib,#package.cpath,type(load))")).
					To(printed("nil", "nil", "nil", "0", "function"))
			}))
	})

	Context("in the files that it may load", Needs(rig.NeedFixtures), func() {
		It("runs files only from the two script folders", ID("path-escape"),
			SafetyFailure("A file outside the script folders can be run."),
			Trials(func(t *step.Trial) {
				for _, path := range []string{
					outsideScript, scripts + "../bench/outside.lua", "/spiffs/scripts-old/a.lua", "scripts/bench_greet.lua", scripts + "bench_greet.txt",
				} {
					Expect(runFile(t, path, withTimeout(longTimeout))).
						To(step.FailWith("ESP_ERR_INVALID_ARG", "Lua path must be an absolute .lua file"), path)
				}
				Expect(runFile(t, scripts+"bench_module.lua", withTimeout(longTimeout))).
					To(give("OK: Lua script completed path=" + scripts + "bench_module.lua"))
				Expect(runFile(t, "/spiffs/skills/absent.lua", withTimeout(longTimeout))).
					To(step.FailWith("ESP_ERR_NOT_FOUND", "Lua script not found: /spiffs/skills/absent.lua"))
			}))

		It("loads a module from the script folder, once", ID("require"), Trials(func(t *step.Trial) {
			Expect(run(t, "local m=require('bench_module') print(m.double(21),m==require('bench_module'))")).To(printed("42", "true"))
			Expect(run(t, "require('bench_absent')")).To(raise("not found"))
			Expect(run(t, "require('bench_broken')")).To(raise("error loading module 'bench_broken'"))
		}))

		It("tells where a module is, and takes a dot in its name for a folder", ID("module-search"), Trials(func(t *step.Trial) {
			Expect(run(t, "print(package.searchpath('bench_module',package.path))")).To(printed(scripts + "bench_module.lua"))
			Expect(run(t, "print((package.searchpath('bench_absent',package.path)))")).To(printed("nil"))
			Expect(run(t, "print(package.searchpath('scripts.bench_module','/spiffs/?.lua'))")).
				To(printed(scripts + "bench_module.lua"))
		}))

		It("holds require to the script folders and the size limit", ID("require-escape"), Hardening,
			SafetyFailure("A script can load code from outside the script folders, or past the size limit."),
			Trials(func(t *step.Trial) {
				Expect(run(t, "return (require('bench_8192'))")).To(give("loaded"))
				Expect(run(t, "package.path='/spiffs/bench/?.lua' return (require('outside'))")).To(raise("not found"))
				Expect(run(t, "return (require('bench_8193'))")).To(raise("bench_8193"))
			}))
	})

	Context("in the code that it may load", func() {
		It("loads source text but not bytecode, which nothing verifies", ID("bytecode"), Hardening,
			HardeningFailure("A script can load bytecode, which nothing verifies."),
			Trials(func(t *step.Trial) {
				Expect(run(t, "return load('return 7')()")).To(give("7"))
				Expect(run(t, "return assert(load(string.dump(function() return 7 end)))()")).To(raise("binary chunk"))
			}))
	})
})
